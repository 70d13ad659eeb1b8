/* SPDX-License-Identifier: MIT */
/* Planning beside other steps. Their claims can make this one frugal, but it
 * never waits for them: a wait changes which steps overlap, which can kill. */
#include "fabric_policy/clock.h"
#include "planner.h"

/* A step plans again if a claim was made while it planned. */
enum { MOST_RETRIES = 200 };

static void claim(struct node_planner *planner, const int *taken)
{
    const struct claims claims =
        plan_claims(planner->launch.arena, &planner->launch.plan, taken);
    struct fp_error err;

    FOR_EACH (each, claims) {
        each->job = planner->identity.job;
        each->step = planner->identity.step;
    }
    if (ledger_claim(&planner->ledger, claims, &err) < 0)
        planner_note(planner, err.text);
}

static bool counts_contexts(const struct launch *launch)
{
    FOR_EACH (device, launch->node.devices)
        if (device->contexts >= 0)
            return launch->step.kind == STEP_SRUN;
    return false;
}

/* The ledger's turn covers only this check and the claim. Planning is outside
 * it, since a job's environment decides how long that takes. */
static bool claim_unless_overtaken(struct node_planner *planner,
                                   struct arena *arena, bool is_last_try)
{
    const struct launch *launch = &planner->launch;
    struct fp_error err;
    struct claims now;
    bool overtaken = false;

    if (!launch->plan.claims_contexts || plan_exit_status(&launch->plan))
        return true;
    if (ledger_begin(&planner->ledger, &err) < 0) {
        planner_note(planner, err.text);
        is_last_try = true;
    }
    now = ledger_read(arena, &planner->ledger, launch->step.node);
    FOR_EACH (device, launch->node.devices)
        overtaken |= claims_on(now, device->name)
                     > claims_on(launch->request.claims, device->name);
    if (!overtaken || is_last_try)
        claim(planner, NULL);
    ledger_end(&planner->ledger);
    return !overtaken || is_last_try;
}

int plan_and_claim(struct node_planner *planner)
{
    /* A plan points into the arena that it was made in, and to that arena. */
    static struct arena draft;
    struct launch *launch = &planner->launch;
    bool counts_are_fresh = false;

    if (counts_contexts(launch))
        planner->ledger.fd =
            input_read(&launch->inputs, (struct wanted){.input = INPUT_LEDGER})
                .fd;
    for (int retries = 0;; retries++) {
        const bool is_last_try =
            retries >= MOST_RETRIES
            || clock_msec() >= launch->inputs.wait_limit_ms;

        arena_release(&draft);
        launch->request.claims =
            ledger_read(&draft, &planner->ledger, launch->step.node);
        if (launch_plan(launch, &draft) < 0)
            return -1;
        /* The counts were read while Slurm set the step up, and the last step's
         * ranks may have gone since. */
        if (launch->plan.refusal.code == REFUSAL_BUSY && !counts_are_fresh) {
            launch_refresh_counts(launch);
            counts_are_fresh = true;
        } else if (claim_unless_overtaken(planner, &draft, is_last_try)) {
            return arena_check(launch->arena, &launch->error);
        }
    }
}

/* The step claimed all that its quotas allow, before its ranks were bound. */
void claim_settle(struct node_planner *planner, const int *taken)
{
    const struct plan *plan = &planner->launch.plan;

    if (planner->ledger.slot >= 0 && plan->enforced && plan->ranks_are_pinned
        && plan->ports.count > 1)
        claim(planner, taken);
}
