/* SPDX-License-Identifier: MIT */
#include "fabrics.h"

/* In order: a concern sees the environment that those before it have left. */
static const struct concern *const concerns[] = {
    &links_concern, &omnipath_concern, &truescale_concern, &ib_ports_concern,
    &ucx_concern,   &ib_mpi_concern,   &mtt_concern,       &gni_concern,
    &cxi_concern,   &efa_concern,      &fork_concern,      &memlock_concern,
    &agent_concern,
};

/* On a fabric with no link, only the warning about that is of any use. */
void fabrics_plan(struct planner *p)
{
    const enum fabric fabric = p->plan->fabric;
    const size_t count =
        node_has_link(p->node, fabric) ? COUNT_OF(concerns) : 1;

    if (p->settings->mpirun == MPIRUN_OFF && !stack_is_final(p)) {
        if (fabric != FABRIC_NONE)
            memlock_concern.plan(p);
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (concerns[i]->fabrics & ON(fabric))
            concerns[i]->plan(p);
}

bool fabrics_read(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(concerns); i++)
        if (names_match(concerns[i]->reads, name))
            return true;
    return false;
}

void health_add(struct health *health, enum severity severity,
                const char *check, const char *cure, const char *fmt, ...)
{
    struct finding finding = {severity, check, NULL,
                              severity == HEALTH_OK ? NULL : cure};
    va_list ap;

    va_start(ap, fmt);
    finding.text = arena_vprintf(health->arena, fmt, ap);
    va_end(ap);
    LIST_ADD(health->arena, health->findings, finding);
}

void health_check_fabrics(struct health *health)
{
    const enum fabric fabric =
        node_fabric(health->node, health->settings->fabric);

    if (fabric == FABRIC_NONE)
        health_add(health, HEALTH_OK, "fabric", NULL,
                   "this node has no fabric");
    health->fabric = fabric;
    for (size_t i = 0; i < COUNT_OF(concerns); i++)
        if (concerns[i]->check && (concerns[i]->fabrics & ON(fabric)))
            concerns[i]->check(health);
}
