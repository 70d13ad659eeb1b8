/* SPDX-License-Identifier: MIT */
#include "launch.h"

#include "config.h"

void launch_init(struct launch *launch, struct arena *arena, int monitor_fd)
{
    *launch = (struct launch){.arena = arena,
                              .request = {&launch->policy, &launch->node,
                                          &launch->step, &launch->stack}};
    inputs_init(&launch->inputs, arena, monitor_fd);
    policy_init(arena, &launch->policy);
    node_init(arena, &launch->node);
    step_init(arena, &launch->step);
    launch->step.slurm_release = SLURM_RELEASE;
    stack_init(&launch->stack, STACK_UNKNOWN, "");
}

static int compute(struct launch *launch, struct arena *arena)
{
    launch->request.max_mode = launch->setup.max_mode;
    launch->request.notices = launch->inputs.notices;
    return plan_compute(arena, &launch->request, &launch->plan, &launch->error);
}

int launch_plan(struct launch *launch, struct arena *arena)
{
    unsigned queries;

    if (compute(launch, arena) < 0)
        return -1;
    queries = launch->plan.verbs_wanted & ~launch->verbs_asked;
    if (!queries)
        return 0;
    launch->verbs_asked |= queries;
    launch_read_verbs(launch, queries);
    return compute(launch, arena);
}
