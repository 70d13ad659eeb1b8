/* SPDX-License-Identifier: MIT */
/* Context sharing in libpsm2. Rank r of N joins group r mod A, where A is the
 * card's total (not its free count), capped by PSM2_MAX_CONTEXTS_PER_JOB. It
 * needs one endpoint per rank, multi-endpoint mode off, and r and N in
 * MPI_LOCALRANKID and MPI_LOCALNRANKS. */
#include <string.h>

#include "hfi.h"

#define SHARING_RULE "omnipath.sharing"

enum { DRIVER_MAX_GROUP = 8 };

/* The first letter or a number counts. "on", "off", "true" and "false" are
 * ignored, but still keep libfabric from setting the variable. */
enum maybe psm2_switch(const struct planner *p, const char *name)
{
    const char *value = text_or(env_value(p, name), "");
    const char *digits = value;
    const int64_t number = number_scan(&digits);

    if (*value == 'Y' || *value == 'y' || number > 0)
        return MAYBE_YES;
    return *value == 'N' || *value == 'n' || number == 0 ? MAYBE_NO
                                                         : MAYBE_UNKNOWN;
}

bool psm2_multi_ep_is_off(const struct planner *p)
{
    return env_value(p, "PSM2_MULTI_EP")
           && psm2_switch(p, "PSM2_MULTI_EP") != MAYBE_YES;
}

bool psm2_uses_cards(const struct planner *p)
{
    const char *devices = env_value(p, "PSM2_DEVICES");

    return !devices || !*devices || strcasestr(devices, "hfi")
           || strcasestr(devices, "ips");
}

/* The variable in which the job caps its own contexts, or NULL. */
static const char *own_cap(const struct planner *p)
{
    if (env_number(p, "PSM2_MAX_CONTEXTS_PER_JOB") >= 0)
        return "PSM2_MAX_CONTEXTS_PER_JOB";
    return env_number(p, "PSM2_SHAREDCONTEXTS_MAX") >= 0
               ? "PSM2_SHAREDCONTEXTS_MAX"
               : NULL;
}

bool psm2_job_sets_sharing(const struct planner *p)
{
    return own_cap(p) || env_number(p, "PSM2_RANKS_PER_CONTEXT") >= 0;
}

/* A, as the job's own variables have it; 0 if PSM2 would reject them. */
static int64_t groups_as_is(const struct planner *p, int64_t contexts)
{
    const int64_t per_context = env_number(p, "PSM2_RANKS_PER_CONTEXT");
    int64_t groups = contexts;
    int64_t need;

    if (own_cap(p))
        groups = smaller(groups, larger(env_number(p, own_cap(p)), 1));
    if (per_context < 0)
        return groups;
    need =
        divide_up(p->step->local_ranks, smaller(per_context, DRIVER_MAX_GROUP));
    return need <= groups ? need : 0;
}

static const char *variable_against_sharing(const struct planner *p)
{
    if (psm2_switch(p, "PSM2_MULTI_EP") == MAYBE_YES)
        return "PSM2_MULTI_EP";
    return psm2_switch(p, "PSM2_SHAREDCONTEXTS") == MAYBE_NO
               ? "PSM2_SHAREDCONTEXTS"
               : NULL;
}

/* Open MPI's psm2 MTL, Intel MPI, MVAPICH2 and every mpirun supply r and N. */
static bool shares_unaided(const struct planner *p, const struct demand *d)
{
    return (!d->multi_ep_by_default || env_value(p, "PSM2_MULTI_EP"))
           && (!d->via_libfabric || p->stack->family == STACK_INTELMPI
               || p->step->kind != STEP_SRUN
               || env_value(p, "MPI_LOCALRANKID"));
}

static struct choices choices(struct planner *p, const struct demand *d,
                              int64_t contexts)
{
    const int64_t ranks = p->step->local_ranks;
    const int64_t fewest =
        divide_up(ranks, p->settings->omnipath.max_ranks_per_context);
    const int64_t groups = groups_as_is(p, contexts);
    struct choices c = {.as_is = {hfi_endpoints(p, d), 0, 0},
                        .as_is_works = true};

    if (variable_against_sharing(p)) {
        c.blocker = env_show(p, variable_against_sharing(p));
        c.blocker_is_variable = true;
    }
    if (c.blocker || c.as_is.endpoints != 1 || (d->btl && d->has_mtl))
        return c;
    if (shares_unaided(p, d)) {
        c.as_is.groups = larger(groups, 1);
        c.as_is_works = groups >= fewest;
    }
    if (psm2_job_sets_sharing(p)) {
        c.blocker = env_show(p, env_value(p, "PSM2_RANKS_PER_CONTEXT")
                                    ? "PSM2_RANKS_PER_CONTEXT"
                                    : own_cap(p));
        c.blocker_is_variable = true;
        c.least = (struct usage){1, groups, 0};
        c.levels = groups >= fewest;
    } else if (env_can_set(p, "PSM2_MAX_CONTEXTS_PER_JOB")) {
        c.least = (struct usage){1, smaller(contexts, ranks - 1), 0};
        c.levels = larger(c.least.groups - fewest + 1, 0);
    }
    return c;
}

static void impose_sharing(struct planner *p, const struct usage *usage,
                           struct cause cause)
{
    env_default(
        p, "PSM2_MULTI_EP", "0",
        (struct cause){
            EDIT_FIT, cause.rule, cause.brief,
            "contexts can be shared only with one endpoint in each rank"});
    env_default(p, "PSM2_SHAREDCONTEXTS", "1",
                by_default(cause.rule, "turns sharing on"));
    if (!psm2_job_sets_sharing(p))
        env_default(p, "PSM2_MAX_CONTEXTS_PER_JOB",
                    number_text(p->arena, usage->groups), cause);
}

static bool may_be_mpich(const struct planner *p)
{
    return p->stack->family != STACK_OPENMPI
           && p->stack->family != STACK_INTELMPI;
}

static void let_libfabric_share(struct planner *p)
{
    env_default(
        p, "PSM2_MULTI_EP", "0",
        by_default(SHARING_RULE, "libfabric would otherwise turn sharing off"));
    if (may_be_mpich(p))
        env_default(p, "MPIR_CVAR_CH4_OFI_ENABLE_SCALABLE_ENDPOINTS", "0",
                    by_default(SHARING_RULE,
                               "scalable endpoints need multi-endpoint mode"));
}

static void apply(struct planner *p, const struct demand *d,
                  const struct choices *c, const struct usage *usage,
                  const char *reason)
{
    const struct cause sharing = {EDIT_COSTLY, SHARING_RULE, "shared contexts",
                                  reason};
    const struct cause numbering = by_default(
        SHARING_RULE, "PSM2 forms its groups from the local rank and count");
    const bool shared = usage->groups && usage->groups < p->step->local_ranks;
    const bool imposed =
        !usage_equal(usage, &c->as_is) || (shared && c->btl_dropped);

    if (imposed && usage->groups)
        impose_sharing(p, usage, sharing);
    else if (imposed)
        env_default(p, "PSM2_SHAREDCONTEXTS", "0",
                    by_default(SHARING_RULE,
                               "PSM2 would share although the cards "
                               "together have a context for each rank"));
    if (shared && d->via_libfabric)
        let_libfabric_share(p);
    /* Where the job has set the cap itself, the numbering turns sharing on. */
    if (shared && imposed)
        env_local_ranks(p, psm2_job_sets_sharing(p) ? sharing : numbering);
    else if ((shared && d->via_libfabric) || env_value(p, "MPI_LOCALRANKID"))
        env_local_ranks(p, numbering);
}

/* libfabric falls back to Open MPI's key, and then to one constant for all
 * jobs. */
static void set_key(struct planner *p)
{
    if (p->stack->family == STACK_OPENMPI)
        job_key_default(p, "OMPI_MCA_orte_precondition_transports",
                        KEY_OPEN_MPI, "omnipath.job_key");
    else if (stack_has(p->stack, HAS_LIBFABRIC))
        job_key_default(p, "FI_PSM2_UUID", KEY_UUID, "omnipath.job_key");
}

const struct provider_ops psm2_ops = {"HFI_UNIT", choices, apply, set_key};
