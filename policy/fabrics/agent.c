/* SPDX-License-Identifier: MIT */
/* mpirun: agent. Open MPI can start each rank through another program; 4.x and
 * 5.x name it in different variables, and each ignores the other's. */
#include "fabrics.h"

static const char *const variables[] = {"OMPI_MCA_orte_fork_agent",
                                        "PRTE_MCA_odls_base_exec_agent"};

bool agent_is_used(const struct planner *p)
{
    const struct step *step = p->step;

    if (p->settings->mpirun != MPIRUN_AGENT || !step->agent
        || (step->kind != STEP_BATCH && step->kind != STEP_INTERACTIVE))
        return false;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        if (step_getenv(step, variables[i]))
            return false;
    return true;
}

static void plan(struct planner *p)
{
    const struct step *step = p->step;

    if (p->settings->mpirun == MPIRUN_AGENT && step->kind == STEP_BATCH
        && !step->agent)
        plan_warn(p, "mpirun: agent needs the fabric-policy command on this "
                     "node, at a path without blanks; using batch_env instead");
    if (!agent_is_used(p))
        return;
    for (size_t i = 0; i < COUNT_OF(variables); i++)
        env_default(
            p, variables[i], step->agent,
            by_default(
                "mpirun",
                "has Open MPI's mpirun plan for each rank as it starts"));
}

const struct concern agent_concern = {ON_ANY, plan, NULL, NULL};
