/* SPDX-License-Identifier: MIT */
/* The supply of hfi1 contexts, card by card. */
#include "hfi.h"

struct cards hfi_cards(const struct planner *p)
{
    const struct cards ports = cards_active(p);
    struct cards cards = {0};

    FOR_EACH (port, ports) {
        struct card *last = cards.count ? &cards.at[cards.count - 1] : NULL;

        if (!last || !text_equal(last->device->name, port->device->name))
            LIST_ADD(p->arena, cards, *port);
        else if (port->device->contexts > last->device->contexts)
            *last = *port;
    }
    return cards;
}

/* Only srun's tasks see live counts. Ranks that plan for themselves start at
 * different times, and must all reach the same answer. */
int64_t contexts_supply(const struct planner *p, const struct device *device)
{
    int64_t supply = device->contexts;

    if (p->step->kind == STEP_SRUN) {
        supply -= claims_on(p->request->claims, device->name);
        if (device->free_contexts >= 0)
            supply = smaller(supply, device->free_contexts);
    }
    return larger(supply - p->settings->omnipath.reserve, 0);
}

/* Keep the cards whose unit is in `units`, a list of "UNIT" or "UNIT:PORT". */
static struct cards select_units(const struct planner *p, struct cards cards,
                                 const char *units)
{
    const struct strings entries = text_split(p->arena, units, ",");
    struct cards kept = {0};

    FOR_EACH (card, cards) {
        bool wanted = device_unit(card->device) < 0;

        FOR_EACH (entry, entries) {
            const char *unit = *entry;

            wanted |= number_scan(&unit) == device_unit(card->device);
        }
        if (wanted)
            LIST_ADD(p->arena, kept, *card);
    }
    return kept;
}

size_t hfi_count_installed(const struct planner *p)
{
    const char *previous = NULL;
    size_t count = 0;

    FOR_EACH (device, p->node->devices) {
        if (device_is(device, "hfi1") && !text_equal(device->name, previous))
            count++;
        previous = device->name;
    }
    return count;
}

static void apply_job_choice(struct planner *p, const struct demand *demand,
                             const struct provider_ops *ops, struct pool *pool)
{
    const bool psm2 = demand->provider == PROVIDER_PSM2;
    const char *unit = env_value(p, ops->unit_variable);

    if (psm2 && env_number(p, "PSM2_MULTIRAIL") > 0) {
        const char *map = env_value(p, "PSM2_MULTIRAIL_MAP");

        pool->rails = true;
        pool->near_rails = !map && env_number(p, "PSM2_MULTIRAIL") == 2;
        pool->restriction = env_show(p, "PSM2_MULTIRAIL");
        if (map)
            pool->cards = select_units(p, pool->cards, map);
    } else if (number_parse(unit) >= 0) {
        pool->restriction = env_show(p, ops->unit_variable);
        pool->cards = select_units(p, pool->cards, unit);
    } else if (demand->all_cards && pool->cards.count > 1) {
        pool->rails = true;
        pool->restriction = "MPIR_CVAR_CH4_OFI_MAX_NICS";
        pool->way_out = "Set MPIR_CVAR_CH4_OFI_MAX_NICS=1.";
    } else {
        pool->pinnable = hfi_count_installed(p) > 1 && !unit
                         && env_can_set(p, ops->unit_variable)
                         && !(psm2 && env_value(p, "HFI_SELECTION_ALG"));
    }
}

struct pool pool_open(struct planner *p, const struct demand *demand,
                      const struct provider_ops *ops)
{
    struct pool pool = {.cards = hfi_cards(p), .smallest = UNLIMITED};

    apply_job_choice(p, demand, ops, &pool);
    for (size_t i = 0; i < pool.cards.count; i++) {
        const struct device *device = pool.cards.at[i].device;

        pool.supply[i] = contexts_supply(p, device);
        pool.smallest = smaller(pool.smallest, device->contexts);
        pool.pinnable &= device_unit(device) >= 0;
    }
    return pool;
}

static int64_t capacity(const struct planner *p, const struct usage *usage,
                        int64_t supply)
{
    if (usage->groups)
        return supply >= usage->groups ? p->step->local_ranks : supply;
    if (usage->endpoints == 0)
        return p->step->local_ranks;
    return supply * larger(usage->per_context, 1) / usage->endpoints;
}

/* PSM2_MULTIRAIL=2 opens the cards near a rank, or all if none is. */
static int64_t ranks_on_rail(const struct planner *p, const struct pool *pool,
                             const struct card *rail)
{
    const struct step *step = p->step;
    int64_t cores = 0;

    if (!pool->near_rails)
        return step->local_ranks;
    for (int64_t core = UNKNOWN;
         (core = cpuset_next(&step->cores, core)) >= 0;) {
        bool near_any = false;

        FOR_EACH (card, pool->cards)
            near_any |= cpuset_has(&card->device->cores, core);
        cores += !near_any || cpuset_has(&rail->device->cores, core);
    }
    return divide_up(step->local_ranks * cores, cpuset_count(&step->cores));
}

void pool_place_freely(const struct planner *p, struct pool *pool)
{
    FOR_EACH (card, pool->cards)
        card->ranks = card->quota =
            pool->rails ? ranks_on_rail(p, pool, card) : p->step->local_ranks;
    if (!pool->rails)
        cards_spread(p, pool->cards);
}

static int64_t contexts_taken(const struct pool *pool,
                              const struct usage *usage)
{
    int64_t total = 0;

    for (size_t i = 0; i < pool->cards.count; i++) {
        const int64_t taken = usage_contexts(usage, pool->cards.at[i].ranks);

        if (taken > pool->supply[i])
            return UNKNOWN;
        total += taken;
    }
    return pool->cards.count || !usage->endpoints ? total : UNKNOWN;
}

int64_t pool_place(const struct planner *p, struct pool *pool,
                   const struct usage *usage)
{
    if (pool->rails || !usage->endpoints) {
        pool_place_freely(p, pool);
        return contexts_taken(pool, usage);
    }
    for (size_t i = 0; i < pool->cards.count; i++)
        pool->cards.at[i].quota = capacity(p, usage, pool->supply[i]);
    return cards_spread(p, pool->cards) ? contexts_taken(pool, usage) : UNKNOWN;
}

int64_t pool_pack(const struct planner *p, struct pool *pool,
                  const struct usage *usage)
{
    size_t best = 0;

    if (pool_place(p, pool, usage) < 0 || pool->rails || !pool->pinnable)
        return pool_place(p, pool, usage);
    for (size_t i = 0; i < pool->cards.count; i++)
        if (pool->cards.at[i].quota >= p->step->local_ranks
            && (pool->cards.at[best].quota < p->step->local_ranks
                || pool->cards.at[i].ranks > pool->cards.at[best].ranks))
            best = i;
    if (pool->cards.at[best].quota >= p->step->local_ranks)
        for (size_t i = 0; i < pool->cards.count; i++)
            pool->cards.at[i].ranks = i == best ? p->step->local_ranks : 0;
    return contexts_taken(pool, usage);
}

/* A share is of all the node's cards, whichever of them the job chooses. */
int64_t pool_share(const struct planner *p, int64_t cores)
{
    const struct cards cards = hfi_cards(p);
    int64_t total = 0;

    FOR_EACH (card, cards)
        total +=
            larger(card->device->contexts - p->settings->omnipath.reserve, 0);
    return share_of(p, total, cores);
}
