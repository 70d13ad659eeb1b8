/* SPDX-License-Identifier: MIT */
/* Telling the user why an Omni-Path step does not fit. */
#include <string.h>

#include "hfi.h"

static const char *describe_supply(const struct planner *p,
                                   const struct pool *pool)
{
    struct text out = {.arena = p->arena};

    for (size_t i = 0; i < pool->cards.count; i++) {
        const struct device *device = pool->cards.at[i].device;

        text_join(&out, ", ",
                  say(p, "%s has %ld", device->name, pool->supply[i]));
        if (pool->supply[i] < device->contexts)
            text_addf(&out, " to give out of %ld", device->contexts);
    }
    return text_str(&out);
}

static const char *describe_obstacle(const struct planner *p,
                                     const struct fitting *f)
{
    const int64_t most = p->settings->omnipath.max_ranks_per_context;
    const struct choices *c = &f->choices;

    if (c->blocker)
        return say(p, "%s %s", c->blocker,
                   c->least.endpoints && c->blocker_is_variable
                       ? "fixes how they are shared"
                       : "rules out sharing");
    if (!p->may_trade && c->levels)
        return "strict mode rules out sharing";
    if (f->demand.provider == PROVIDER_PSM2 && c->as_is.endpoints > 1)
        return "ranks with several endpoints cannot share";
    if (most == 1)
        return "the site's policy rules out sharing";
    if (f->demand.provider == PROVIDER_PSM2 && f->pool.cards.count > 1
        && !f->pool.rails)
        return say(p,
                   "at most %ld ranks may share one, over no more contexts "
                   "than one card has",
                   most);
    return say(p, "at most %ld %s may share one", most,
               f->demand.provider == PROVIDER_OPX ? "endpoints" : "ranks");
}

/* Whether the step would fit an idle node if the job asked for
 * nothing special. */
static bool fits_plainly(const struct planner *p, const struct fitting *f)
{
    const int64_t endpoints = larger(p->settings->stack.endpoints, 1);
    const int64_t sharing = endpoints > 1 && f->demand.provider == PROVIDER_PSM2
                                ? 1
                                : p->settings->omnipath.max_ranks_per_context;
    const int64_t contexts = f->pool.smallest - p->settings->omnipath.reserve;

    return product(p->step->local_ranks, endpoints)
           <= larger(product(contexts, sharing), pool_share(p, p->node->cores));
}

/* The job's own variable that stands in the way, or NULL. */
static const char *culprit(const struct planner *p, const struct fitting *f,
                           const char *keeper)
{
    if (!fits_plainly(p, f))
        return NULL;
    if (f->demand.multiplier)
        return f->demand.multiplier;
    if (keeper)
        return text_starts(keeper, "OMPI_MCA_") ? keeper : NULL;
    if (f->choices.blocker_is_variable)
        return f->choices.blocker;
    return hfi_cards(p).count > 1 ? f->pool.restriction : NULL;
}

static const char *describe_shortage(const struct planner *p,
                                     const struct fitting *f,
                                     const char *keeper)
{
    const int64_t ranks = p->step->local_ranks;
    const int64_t endpoints = f->choices.as_is.endpoints;
    struct text out = {.arena = p->arena};

    text_addf(&out, "%ld rank%s x %ld endpoint%s need%s %ld hfi1 context%s",
              ranks, plural(ranks), endpoints, plural(endpoints),
              ranks == 1 ? "s" : "", product(ranks, endpoints),
              plural(product(ranks, endpoints)));
    if (f->pool.rails)
        text_addf(&out, " on each card, as %s has every rank open them all",
                  f->pool.restriction);
    else if (f->pool.restriction)
        text_addf(&out, " on the card that %s names", f->pool.restriction);
    text_addf(&out, "; %s, and %s", describe_supply(p, &f->pool),
              describe_obstacle(p, f));
    if (f->demand.multiplier)
        text_addf(&out, "; %s adds endpoints", f->demand.multiplier);
    if (keeper)
        text_addf(&out, "; %s keeps the ofi BTL", keeper);
    return text_str(&out);
}

void explain_unfit(struct planner *p, const struct fitting *f)
{
    const char *keeper = f->demand.btl
                             ? ofi_btl_keeper(p, "omnipath.ofi_btl",
                                              p->settings->omnipath.ofi_btl)
                             : NULL;
    const char *variable =
        f->pool.cards.count ? culprit(p, f, keeper) : f->pool.restriction;
    struct refusal refusal = {.code =
                                  variable ? REFUSAL_USER_ENV : REFUSAL_LAYOUT,
                              .rule = "omnipath.contexts"};

    refusal.message = f->pool.cards.count
                          ? describe_shortage(p, f, keeper)
                          : say(p, "%s names no active hfi1 card", variable);
    if (variable == f->pool.restriction && f->pool.way_out)
        refusal.way_out = f->pool.way_out;
    else if (variable)
        refusal.way_out = say(p, "Change or unset %.*s.",
                              (int)strcspn(variable, "="), variable);
    else if (!p->may_trade)
        refusal.way_out = "Try --fabric-policy=adjust.";
    plan_unfit(p, refusal);
}

void explain_over_share(struct planner *p, int64_t need, int64_t share)
{
    const struct refusal refusal = {
        .code = REFUSAL_POLICY,
        .rule = "omnipath.enforce_share",
        .message = say(p,
                       "%ld ranks need %ld hfi1 contexts, but the "
                       "job's share of this node, for %ld of its "
                       "%ld cores, is %ld (omnipath.enforce_share)",
                       p->step->local_ranks, need, p->step->job_cores,
                       p->node->cores, share),
        .way_out = "Ask for more cores with --cpus-per-task, or for "
                   "whole nodes with --exclusive.",
    };

    plan_unfit(p, refusal);
}

/* Without osc/pt2pt, windows are left to osc/rdma, which uses the BTL. */
void explain_errors(struct planner *p, const struct fitting *f)
{
    const bool pt2pt =
        stack_has(p->stack, HAS_OSC_PT2PT) && mca_admits(p, MCA_OSC, "pt2pt");

    plan_warn(p,
              "the ofi %s will find no hfi1 context for some ranks and print "
              "errors; on one node the job runs without it%s",
              f->demand.main ? "MTL" : "BTL",
              f->demand.main || pt2pt
                  ? ""
                  : ", but one-sided calls that use it will fail");
}

/* The ofi MTL merely gives way to pml/ob1, so that job still runs. */
void explain_conflict(struct planner *p, const struct fitting *f,
                      const char *conflict)
{
    const char *keeper =
        ofi_btl_keeper(p, "omnipath.ofi_btl", p->settings->omnipath.ofi_btl);
    const char *message =
        say(p, "%s; %s keeps that BTL", conflict, text_or(keeper, "the job"));

    if (!f->demand.via_libfabric)
        plan_unfit(p, (struct refusal){.code = REFUSAL_USER_ENV,
                                       .rule = "omnipath.ofi_btl",
                                       .message = message,
                                       .way_out = "Unset PSM2_MULTI_EP."});
    else if (step_starts_ranks(p->step))
        plan_warn(p, "%s", message);
}
