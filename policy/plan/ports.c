/* SPDX-License-Identifier: MIT */
/* Which port each rank uses. A plan is made before ranks are bound, so it gives
 * each port a quota; the ranks then choose by their real CPUs. */
#include "planner.h"

struct ports ports_active(const struct planner *p)
{
    struct ports ports = {0};

    FOR_EACH (device, p->node->devices)
        if (device->state == PORT_ACTIVE
            && settings_give_port(p->settings, p->plan->fabric, device)
            && ports.count < PLAN_MAX_PORTS)
            LIST_ADD(
                p->arena, ports,
                (struct port){.device = device, .quota = p->step->local_ranks});
    return ports;
}

struct quotas ports_quotas(struct ports ports)
{
    struct quotas quotas = {0};

    FOR_EACH (port, ports)
        quotas.of_port[quotas.count++] = port->quota;
    return quotas;
}

static uint32_t near_core(struct ports ports, int64_t core)
{
    uint32_t near = 0;

    for (size_t i = 0; i < ports.count; i++)
        near |= (uint32_t)cpuset_has(&ports.at[i].device->cores, core) << i;
    return near;
}

static uint32_t near_cpus(struct ports ports, const struct cpuset *cpus)
{
    uint32_t near = 0;

    for (size_t i = 0; i < ports.count; i++)
        near |= (uint32_t)(cpuset_overlap(&ports.at[i].device->cpus, cpus) > 0)
                << i;
    return near;
}

/* Place the first `count` ranks as if they lay evenly, in order, over the
 * step's cores. Return the last one's port, or -1 if it found no room. */
static int place_in_order(const struct step *step, struct ports ports,
                          int64_t count, int *taken)
{
    const struct quotas quotas = ports_quotas(ports);
    const int64_t cores = cpuset_count(&step->cores);
    int64_t core = UNKNOWN;
    int64_t passed = 0;
    int port = -1;

    for (int64_t rank = 0; rank < count; rank++) {
        for (; passed <= rank * cores / step->local_ranks; passed++)
            core = cpuset_next(&step->cores, core);
        if ((port = balance_choose(&quotas, taken, near_core(ports, core))) < 0)
            break;
        taken[port]++;
    }
    return port;
}

bool ports_spread(const struct planner *p, struct ports ports)
{
    const int64_t ranks = p->step->local_ranks;
    int taken[PLAN_MAX_PORTS] = {0};
    int64_t room = 0;

    FOR_EACH (port, ports)
        room = sum(room, port->quota);
    if (room < ranks)
        return false;
    if (ports.count == 1)
        taken[0] = (int)ranks;
    else
        place_in_order(p->step, ports, ranks, taken);
    for (size_t i = 0; i < ports.count; i++)
        ports.at[i].ranks = taken[i];
    return true;
}

struct ports ports_named(const struct planner *p, const char *list)
{
    const struct ports active = ports_active(p);
    struct ports named = {0};

    FOR_EACH (port, active)
        if (list_admits(list, port->device->name))
            LIST_ADD(p->arena, named, *port);
    if (named.count == 0)
        return active;
    return named;
}

bool ports_adopt(struct planner *p, struct ports ports)
{
    p->plan->ports = ports;
    if (ports_spread(p, ports))
        return true;
    FOR_EACH (port, ports)
        port->quota = divide_up(p->step->local_ranks, (int64_t)ports.count);
    ports_spread(p, ports);
    return false;
}

int64_t port_share(const struct planner *p, const struct device *device,
                   int64_t room)
{
    const struct step *step = p->step;
    const int64_t near = cpuset_count(&device->cores);
    int64_t share = share_of(p, room, cpuset_count(&step->cores));

    if (near > 0)
        share = room * cpuset_overlap(&device->cores, &step->cores) / near;
    return smaller(share, step->local_ranks);
}

/* Ranks that share near ports take turns by their place among the near CPUs: a
 * launcher may hand out rank numbers socket by socket. */
static const struct port *pick_near(struct ports ports, uint32_t near,
                                    int64_t local_rank,
                                    const struct cpuset *cpus)
{
    const int64_t width = larger(cpuset_count(cpus), 1);
    const struct cpuset *around = &ports.at[__builtin_ctz(near)].device->cpus;
    struct cpuset below = {0};
    int64_t turn = local_rank;

    cpuset_add_range(&below, 0, cpuset_next(cpus, UNKNOWN));
    if (width < cpuset_count(around))
        turn = cpuset_overlap(around, &below) / width;
    for (turn %= __builtin_popcount(near); turn > 0; turn--)
        near &= near - 1;
    return &ports.at[__builtin_ctz(near)];
}

static bool any_choice_fits(const struct plan *plan)
{
    FOR_EACH (port, plan->ports)
        if (port->quota < plan->step->local_ranks)
            return false;
    return true;
}

const struct port *plan_pick_port(const struct plan *plan, int64_t local_rank,
                                  const struct cpuset *cpus)
{
    int taken[PLAN_MAX_PORTS] = {0};
    uint32_t near = 0;
    int port;

    if (cpus && any_choice_fits(plan))
        near = near_cpus(plan->ports, cpus);
    /* Where all ports are near, the CPUs say nothing: ranks that are not bound
     * have the same ones. */
    if (near && (size_t)__builtin_popcount(near) < plan->ports.count)
        return pick_near(plan->ports, near, local_rank, cpus);
    port = place_in_order(plan->step, plan->ports, local_rank + 1, taken);
    if (port < 0)
        return NULL;
    return &plan->ports.at[port];
}

int64_t sharing_contexts(const struct sharing *sharing, int64_t ranks)
{
    if (sharing->kind == SHARING_BY_RANK)
        return smaller(ranks, sharing->groups);
    return divide_up(product(ranks, sharing->endpoints), sharing->per_context);
}

struct claims plan_claims(struct arena *arena, const struct plan *plan,
                          const int *taken)
{
    struct claims claims = {0};

    if (!plan->claims_contexts || plan_exit_status(plan))
        return claims;
    for (size_t i = 0; i < plan->ports.count; i++) {
        const struct port *port = &plan->ports.at[i];
        int64_t ranks = port->quota;
        int64_t contexts = port->untouched;

        if (taken && plan->ranks_are_pinned)
            ranks = taken[i];
        if (plan->enforced)
            contexts = sharing_contexts(&plan->sharing, ranks);
        if (contexts > 0)
            LIST_ADD(arena, claims,
                     (struct claim){.node = plan->step->node,
                                    .device = port->device->name,
                                    .contexts = contexts});
    }
    return claims;
}
