/* SPDX-License-Identifier: MIT */
/* Context sharing in libfabric's opx provider. It fills one context with a set
 * number of endpoints before it takes the next, and ignores PSM2_*. */
#include "hfi.h"

#define SHARING "FI_OPX_CONTEXT_SHARING"
#define PER_CONTEXT "FI_OPX_ENDPOINTS_PER_HFI_CONTEXT"

enum { FIRST_ABI_WITH_SHARING = 28 /* libfabric 2.2 */, DRIVER_MAX_GROUP = 8 };

static enum maybe sharing_switch(const struct planner *p)
{
    const char *value = env_value(p, SHARING);

    if (!value)
        return MAYBE_UNKNOWN;
    return number_parse(value) > 0 || field_parse_bool(value) > 0 ? MAYBE_YES
                                                                  : MAYBE_NO;
}

static struct choices choices(struct planner *p, const struct demand *d,
                              int64_t contexts)
{
    const int64_t most = p->settings->omnipath.max_ranks_per_context;
    const int64_t own = smaller(env_number(p, PER_CONTEXT), DRIVER_MAX_GROUP);
    const int64_t abi = p->stack->libfabric_abi;
    struct choices c = {.as_is = {hfi_endpoints(p, d), 0, 0},
                        .as_is_works = true};

    (void)contexts;
    c.least = (struct usage){c.as_is.endpoints, 0, larger(own, 2)};
    if (abi >= 0 && abi < FIRST_ABI_WITH_SHARING) {
        c.blocker = "a libfabric older than 2.2";
    } else if (sharing_switch(p) == MAYBE_NO || !env_can_set(p, SHARING)) {
        c.blocker = env_show(p, SHARING);
        c.blocker_is_variable = true;
    } else if (own >= 0) {
        c.blocker = env_show(p, PER_CONTEXT);
        c.blocker_is_variable = true;
        c.levels = own > 1 && own <= most;
        if (own > 1 && sharing_switch(p) == MAYBE_YES) {
            c.as_is = c.least;
            c.as_is_works = own <= most;
        }
    } else {
        c.levels = most - 1;
    }
    return c;
}

/* The count is always set: its default is CPUs / contexts, which is often 1. */
static void apply(struct planner *p, const struct demand *d,
                  const struct choices *c, const struct usage *usage,
                  const char *reason)
{
    const struct cause cause = {EDIT_COSTLY, "omnipath.sharing",
                                "shared contexts", reason};

    (void)d;
    if (usage_equal(usage, &c->as_is))
        return;
    env_default(p, SHARING, "1", cause);
    env_default(p, PER_CONTEXT, number_text(p->arena, usage->per_context),
                cause);
    if (p->stack->libfabric_abi < 0)
        plan_warn(p, "OPX shares contexts only from libfabric 2.2, and this "
                     "job's release is not known");
}

/* Its own fallback is the job id, on which concurrent steps collide. */
static void set_key(struct planner *p)
{
    job_key_default(p, "FI_OPX_UUID", KEY_HEX, "omnipath.job_key");
}

const struct provider_ops opx_ops = {"FI_OPX_HFI_SELECT", choices, apply,
                                     set_key};
