/* SPDX-License-Identifier: MIT */
/* One rank's view of a plan. */
#include "stages.h"

void facts_of_step(struct arena *arena, const struct step *step,
                   const char *facts[FACT_COUNT])
{
    facts[FACT_NODE] = text_or(step->node, "");
    facts[FACT_NODES] = number_text(arena, step->layout.nodes);
    facts[FACT_RANKS] = number_text(arena, step->layout.ranks);
    facts[FACT_RANKS_PER_NODE] = number_text(arena, step->local_ranks);
    facts[FACT_CORES] = number_text(arena, cpuset_count(&step->cores));
}

int64_t plan_slots(const struct plan *plan)
{
    int64_t slots = 0;

    FOR_EACH (port, plan->ports)
        slots += __builtin_popcountll(port->slots);
    return slots;
}

/* The ranks go round the site's table, if there is one. NULL if the rank has no
 * port. */
static const struct device *device_of_rank(const struct plan *plan,
                                           const struct rank *rank)
{
    const int64_t slots = plan_slots(plan);

    FOR_EACH (port, plan->ports)
        if (slots > 0 && (port->slots >> rank->local % slots & 1))
            return port->device;
    if (!rank->port)
        return NULL;
    return rank->port->device;
}

static void facts_of_rank(struct arena *arena, const struct plan *plan,
                          const struct rank *rank,
                          const char *facts[FACT_COUNT])
{
    const struct device *device = device_of_rank(plan, rank);

    facts[FACT_LOCAL_RANK] =
        text_or(rank->local_text, number_text(arena, rank->local));
    facts[FACT_RANK] =
        text_or(rank->global_text, number_text(arena, rank->global));
    if (!device)
        return;
    facts[FACT_DEVICE] = device->name;
    facts[FACT_PORT] = number_text(arena, device->port);
    if (device_unit(device) >= 0)
        facts[FACT_UNIT] = number_text(arena, device_unit(device));
}

/* A value that needs a device is left out on a node that has none. */
struct edits plan_for_rank(struct arena *arena, const struct plan *plan,
                           struct edits edits, const struct rank *rank)
{
    const char *facts[FACT_COUNT] = {0};
    struct edits filled = {0};

    facts_of_step(arena, plan->step, facts);
    facts_of_rank(arena, plan, rank, facts);
    FOR_EACH (original, edits) {
        struct edit edit = *original;

        if (edit.per_rank) {
            edit.value = template_expand(arena, edit.value, facts);
            edit.per_rank = false;
            if (!edit.value
                || (text_equal(edit.value, edit.was)
                    && !edits_find(plan->restores, edit.name)))
                continue;
        }
        edits_add(arena, &filled, edit);
    }
    return filled;
}
