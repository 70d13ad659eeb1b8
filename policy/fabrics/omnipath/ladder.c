/* SPDX-License-Identifier: MIT */
/* Omni-Path: make the step's endpoints fit the cards' contexts, changing as
 * little as will do. The rungs are: leave it alone; drop the ofi BTL; spill to
 * another card; share contexts; keep a one-node step off the card; refuse. */
#include "hfi.h"

struct fitting fitting_survey(struct planner *p)
{
    struct fitting f = {.demand = hfi_demand(p)};

    f.ops = f.demand.provider == PROVIDER_OPX ? &opx_ops : &psm2_ops;
    f.pool = pool_open(p, &f.demand, f.ops);
    f.choices =
        f.ops->choices(p, &f.demand, f.pool.cards.count ? f.pool.smallest : 0);
    return f;
}

static struct usage sharing_level(const struct choices *c, int64_t level)
{
    struct usage usage = c->least;

    if (usage.groups)
        usage.groups -= level;
    else
        usage.per_context += level;
    return usage;
}

static bool fits_within(const struct planner *p, struct fitting *f,
                        const struct usage *usage, int64_t limit)
{
    const int64_t taken = pool_place(p, &f->pool, usage);

    return taken >= 0 && taken <= limit;
}

static bool may_share(const struct planner *p, const struct fitting *f)
{
    return f->choices.levels > 0 && p->may_trade
           && p->confidence != STACK_GUESSED;
}

/* The least sharing that takes at most `limit` contexts. */
static bool share_within(const struct planner *p, struct fitting *f,
                         int64_t limit, struct usage *usage)
{
    int64_t low = 0;
    int64_t high = f->choices.levels;

    while (low < high) {
        const int64_t middle = low + (high - low) / 2;

        *usage = sharing_level(&f->choices, middle);
        if (fits_within(p, f, usage, limit))
            high = middle;
        else
            low = middle + 1;
    }
    if (low == f->choices.levels)
        return false;
    *usage = sharing_level(&f->choices, low);
    return fits_within(p, f, usage, limit);
}

/* Choose a usage and seat the ranks. Return the contexts taken, or UNKNOWN.
 * The step exceeds `aim` only if it must, and then by as little as it can. */
static int64_t climb(const struct planner *p, struct fitting *f, int64_t aim,
                     struct usage *usage)
{
    const struct choices *c = &f->choices;

    *usage = (struct usage){1, 0, 0};
    if (c->as_is.groups && c->as_is.groups < p->step->local_ranks
        && f->pool.pinnable && !c->blocker && fits_within(p, f, usage, aim))
        return pool_place(p, &f->pool, usage);
    *usage = c->as_is;
    if ((c->as_is_works && fits_within(p, f, usage, aim))
        || (may_share(p, f) && share_within(p, f, aim, usage)))
        return pool_place(p, &f->pool, usage);
    if (may_share(p, f)) {
        *usage = sharing_level(c, c->levels - 1);
        return pool_pack(p, &f->pool, usage);
    }
    *usage = c->as_is;
    return c->as_is_works ? pool_place(p, &f->pool, usage) : UNKNOWN;
}

/* The last rung, since a job that spawns or connects needs the card. Intel MPI
 * hangs on a PSM2 without one, and has a switch of its own. */
static bool keep_off_the_card(struct planner *p, const struct fitting *f)
{
    const bool intel = p->stack->family == STACK_INTELMPI;

    if (p->step->layout.nodes > 1 || !p->may_trade
        || p->confidence == STACK_GUESSED || f->demand.provider != PROVIDER_PSM2
        || f->choices.as_is.endpoints != 1 || f->demand.btl
        || p->settings->stack.endpoints > 0)
        return false;
    return env_default(
        p, intel ? "I_MPI_FABRICS" : "PSM2_DEVICES", intel ? "shm" : "self,shm",
        (struct cause){EDIT_COSTLY, "omnipath.one_node", "shared memory only",
                       "the ranks do not fit the card, and on one node they "
                       "can do without it"});
}

static void pin_cards(struct planner *p, struct fitting *f,
                      const struct usage *usage)
{
    struct cause cause =
        by_default("omnipath.card", "the nearest active card with room");
    const bool pinned = f->pool.pinnable && usage->endpoints
                        && tasks_are_ranks(p) && p->confidence != STACK_GUESSED;
    const bool shared =
        usage->per_context
        || (usage->groups && usage->groups < p->step->local_ranks);

    for (size_t i = 0; i < f->pool.cards.count; i++)
        if (!f->choices.btl_dropped && usage_equal(usage, &f->choices.as_is)
            && f->pool.cards.at[i].untouched > f->pool.supply[i])
            cause = (struct cause){
                EDIT_FIT, cause.rule, "spread over cards",
                "the nearest card is full, and would not pass ranks on"};
    if (pinned && !shared)
        cards_limit_to_share(p, f->pool.cards);
    else
        FOR_EACH (card, f->pool.cards)
            card->quota = card->ranks;
    if (pinned)
        p->plan->seats_decide =
            env_per_rank(p, f->ops->unit_variable, "${unit}", cause);
}

static const char *sharing_reason(const struct planner *p, int64_t taken)
{
    return say(p,
               "%ld ranks share %ld hfi1 context%s, which is slower and leaves "
               "no room for a second endpoint",
               p->step->local_ranks, taken, plural(taken));
}

int64_t fitting_least_need(const struct planner *p, const struct fitting *f)
{
    const struct choices *c = &f->choices;
    const struct usage usage =
        may_share(p, f) ? sharing_level(c, c->levels - 1) : c->as_is;

    return usage_contexts(&usage, p->step->local_ranks);
}

/* On one node Open MPI can do without an ofi component that finds no context.
 * But if only some ranks have the BTL, whatever uses it aborts. */
static bool survives_shortage(const struct planner *p, const struct fitting *f)
{
    const struct demand *d = &f->demand;
    const bool ob1 = mca_admits(p, MCA_PML, "ob1");
    int64_t supply = 0;

    if (p->step->layout.nodes > 1 || p->settings->stack.endpoints >= 0)
        return false;
    for (size_t i = 0; i < f->pool.cards.count; i++)
        supply += f->pool.supply[i];
    if (d->main)
        return d->has_mtl && d->via_libfabric && ob1
               && (supply == 0 || p->step->layout.ranks == 1);
    return d->has_mtl || !ob1 || supply == 0;
}

/* Return how the ranks use the cards, as far as that is settled. */
static struct usage fit_ranks(struct planner *p, struct fitting *f)
{
    const int64_t job_share = pool_share(p, p->step->job_cores);
    const bool capped = p->settings->omnipath.enforce_share
                        && p->step->job_cores < p->node->cores;
    /* Sharing breaks a program that opens a second endpoint, so it is not
     * forced on one that was not recognised merely to spare its neighbours. */
    const int64_t aim = p->confidence == STACK_SURE
                            ? pool_share(p, cpuset_count(&p->step->cores))
                            : UNLIMITED;
    struct usage usage;
    const int64_t taken = climb(p, f, aim, &usage);

    if (taken >= 0 && (!capped || taken <= job_share)) {
        f->ops->apply(p, &f->demand, &f->choices, &usage,
                      sharing_reason(p, taken));
        pin_cards(p, f, &usage);
        return usage;
    }
    pool_place_freely(p, &f->pool);
    if (keep_off_the_card(p, f))
        return (struct usage){0};
    if (capped && larger(taken, fitting_least_need(p, f)) > job_share)
        explain_over_share(p, larger(taken, fitting_least_need(p, f)),
                           job_share);
    else if (survives_shortage(p, f))
        explain_errors(p, f);
    else
        explain_unfit(p, f);
    return (struct usage){f->choices.as_is.endpoints, 0, 0};
}

/* A daemon's ranks inherit its environment, and are at most the job's CPUs. A
 * cap is safe there, though not in the batch step, whose values reach larger
 * nodes. */
static struct usage cap_daemon(struct planner *p, struct fitting *f)
{
    const int64_t ranks = p->step->local_ranks;
    const struct usage usage = {
        1,
        larger(pool_share(p, p->step->job_cores) / (int64_t)f->pool.cards.count,
               divide_up(ranks, p->settings->omnipath.max_ranks_per_context)),
        0};

    if (f->ops != &psm2_ops || !p->may_trade
        || usage.groups >= smaller(ranks, f->pool.smallest)
        || psm2_job_sets_sharing(p) || env_value(p, "SLURM_OVERCOMMIT"))
        return f->choices.as_is;
    env_default(
        p, "PSM2_MAX_CONTEXTS_PER_JOB", number_text(p->arena, usage.groups),
        (struct cause){EDIT_FIT, "omnipath.sharing", "capped to its share",
                       "the job's share of this node's contexts"});
    return f->choices.as_is.groups ? usage : f->choices.as_is;
}

/* A script that knows its MPI may turn sharing on, but only where the job would
 * fail without it: `mpirun --mca btl` could bring the BTL back. */
static struct usage prepare_script(struct planner *p, struct fitting *f)
{
    const int64_t ranks = p->step->layout.most_ranks;

    if (!p->step->mpi_is_loaded || f->ops != &psm2_ops
        || f->choices.as_is.groups || !may_share(p, f)
        || ranks <= pool_share(p, p->node->cores))
        return f->choices.as_is;
    env_default(p, "PSM2_MULTI_EP", "0",
                (struct cause){EDIT_COSTLY, "omnipath.sharing",
                               "shared contexts",
                               sharing_reason(p, f->pool.smallest)});
    return (struct usage){1, f->pool.smallest, 0};
}

static void record(struct planner *p, struct fitting *f,
                   const struct usage *usage)
{
    for (size_t i = 0; i < f->pool.cards.count; i++) {
        struct card *card = &f->pool.cards.at[i];

        plan_budget(p, (struct budget){"hfi1_contexts", card->device->name,
                                       f->pool.supply[i], card->untouched,
                                       usage_contexts(usage, card->ranks)});
        card->untouched = smaller(card->untouched, f->pool.supply[i]);
    }
    p->plan->cards = f->pool.cards;
    p->plan->usage = *usage;
    p->plan->claims_contexts =
        p->step->kind == STEP_SRUN && p->confidence == STACK_SURE;
}

void ladder_plan(struct planner *p)
{
    struct fitting f = fitting_survey(p);
    const struct cards cards = f.pool.cards;
    struct usage usage =
        f.choices.as_is_works ? f.choices.as_is : (struct usage){1, 0, 0};
    const char *conflict;

    pool_place_freely(p, &f.pool);
    FOR_EACH (card, cards)
        card->untouched = usage_contexts(&usage, card->ranks);
    if (btl_settle(p, &f)) {
        f = fitting_survey(p);
        f.choices.btl_dropped = true;
        for (size_t i = 0; i < f.pool.cards.count && i < cards.count; i++)
            f.pool.cards.at[i].untouched = cards.at[i].untouched;
    }
    if ((conflict = btl_conflict(p, &f.demand)))
        explain_conflict(p, &f, conflict);
    pool_place_freely(p, &f.pool);
    if (step_starts_ranks(p->step))
        usage = fit_ranks(p, &f);
    else if (p->step->kind == STEP_LAUNCHER && f.pool.cards.count)
        usage = cap_daemon(p, &f);
    else
        usage = prepare_script(p, &f);
    if (f.demand.main || f.demand.has_mtl || f.demand.btl)
        f.ops->set_key(p);
    record(p, &f, &usage);
}
