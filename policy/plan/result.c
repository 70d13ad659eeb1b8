/* SPDX-License-Identifier: MIT */
/* What a finished plan asks of its caller. */
#include "fabric_policy/plan.h"

const char *const verdict_names[] = {"allow", "adjust", "refuse", NULL};
const char *const refusal_code_names[] = {"none",   "layout",   "busy",
                                          "policy", "user_env", NULL};

int plan_exit_status(const struct plan *plan)
{
    if (!plan->enforced || plan->verdict != VERDICT_REFUSE)
        return 0;
    if (plan->refusal.code == REFUSAL_BUSY)
        return EXIT_BUSY;
    return EXIT_REFUSED;
}

bool plan_changes_step(const struct plan *plan)
{
    FOR_EACH (edit, plan->edits)
        if (edit->cause.kind != EDIT_RESTORE)
            return true;
    return plan->verdict != VERDICT_ALLOW || plan->may_fail
           || plan->raise_memlock;
}

struct edits plan_edits(const struct plan *plan)
{
    if (plan->enforced)
        return plan->edits;
    return plan->restores;
}
