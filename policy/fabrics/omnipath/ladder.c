/* SPDX-License-Identifier: MIT */
/* Make the step's endpoints fit the cards' contexts, changing as little as will
 * do. climb() has the rungs, in order. */
#include <string.h>

#include "hfi.h"

/* One way to run the step. */
struct fit {
    struct sharing sharing;
    struct placement placement;
};

struct ladder {
    struct hfi_budget budget;
    /* The contexts that the step takes on each card if it is left alone. */
    int64_t untouched[PLAN_MAX_PORTS];
    /* The most that it should take, and the most that the site lets it. */
    int64_t aim;
    int64_t limit;
};

static struct fit try_sharing(const struct planner *p,
                              const struct ladder *ladder,
                              struct sharing sharing)
{
    return (struct fit){sharing,
                        hfi_place(p, &ladder->budget.supply, &sharing)};
}

static bool is_within(const struct fit *fit, int64_t contexts)
{
    return fit->placement.fits && fit->placement.contexts <= contexts;
}

/* The ranks where they would go by themselves, whether that fits or not. */
static struct fit unplaced(const struct planner *p, const struct ladder *ladder,
                           struct sharing sharing)
{
    return (struct fit){sharing, hfi_place_freely(p, &ladder->budget.supply)};
}

/* As the job's settings have it, each rank on the nearest card with room. */
static struct fit leave_alone(const struct planner *p,
                              const struct ladder *ladder)
{
    const struct sharing_options *options = &ladder->budget.options;

    if (!options->as_is_works)
        return unplaced(p, ladder, options->as_is);
    return try_sharing(p, ladder, options->as_is);
}

/* PSM2 shares once the ranks outnumber one card's contexts, even where the
 * cards together have enough. Ranks that are pinned need not. */
static bool shares_needlessly(const struct planner *p,
                              const struct ladder *ladder)
{
    const struct hfi_budget *budget = &ladder->budget;
    const struct sharing *as_is = &budget->options.as_is;

    return as_is->kind == SHARING_BY_RANK
           && is_shared(as_is, p->step->local_ranks) && budget->supply.pinnable
           && !is_obstacle(budget->options.obstacle);
}

/* A context for each endpoint, or as much sharing as the job does by itself. */
static struct fit place_ranks(const struct planner *p,
                              const struct ladder *ladder)
{
    if (shares_needlessly(p, ladder)) {
        const struct fit apart = try_sharing(p, ladder, unshared(1));

        if (is_within(&apart, ladder->aim))
            return apart;
    }
    return leave_alone(p, ladder);
}

/* For an MPI that opens every card. Giving a rank a card hides the others. */
static bool cut_other_cards(const struct planner *p, struct hfi_budget *budget)
{
    struct hfi_cuts cuts = budget->cuts;
    struct hfi_budget narrowed;

    if (budget->use.opens_all_nics != MAYBE_YES
        || budget->supply.rails != RAILS_ALL || !p->enforcement.may_trade
        || !tasks_are_ranks(p))
        return false;
    cuts.other_cards = true;
    narrowed = hfi_survey(p, cuts);
    if (!narrowed.supply.pinnable)
        return false;
    *budget = narrowed;
    return true;
}

/* For an MPI that goes on with the endpoints that it can get. It then takes all
 * that is free, so under an enforced share PSM2's sharing must stop it. */
static bool cut_spare_endpoints(const struct planner *p, struct ladder *ladder)
{
    struct hfi_cuts cuts = ladder->budget.cuts;
    struct hfi_budget lean;

    if (ladder->budget.use.messages.spare == 0
        || p->settings->stack.endpoints >= 0)
        return false;
    cuts.spare_endpoints = true;
    lean = hfi_survey(p, cuts);
    if (ladder->limit != UNLIMITED
        && (lean.ops != &psm2_ops || !hfi_may_share(p, &lean.options)))
        return false;
    ladder->budget = lean;
    return true;
}

/* Whether ranks whose spare endpoints were cut will still open those that they
 * can. Only PSM2's sharing stops them. */
static bool takes_what_is_left(const struct hfi_budget *budget,
                               const struct fit *fit)
{
    return budget->cuts.spare_endpoints && fit->sharing.endpoints > 0
           && fit->sharing.kind != SHARING_BY_RANK;
}

/* The least sharing that keeps to the aim. Failing that, the most that there
 * is, so that the step exceeds its aim by as little as it can. */
static struct fit share_contexts(const struct planner *p,
                                 const struct ladder *ladder)
{
    const struct sharing_options *options = &ladder->budget.options;
    const struct sharing most = hfi_sharing_level(options, options->levels - 1);
    struct fit best = {most, hfi_pack(p, &ladder->budget.supply, &most)};
    int64_t low = 0;
    int64_t high = options->levels;

    while (low < high) {
        const int64_t middle = low + (high - low) / 2;
        const struct fit fit =
            try_sharing(p, ladder, hfi_sharing_level(options, middle));

        if (is_within(&fit, ladder->aim)) {
            best = fit;
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return best;
}

/* `best` is the nearest that the step came to fitting. */
static struct fit give_up(struct planner *p, const struct ladder *ladder,
                          const struct fit *best)
{
    const struct hfi_budget *budget = &ladder->budget;
    int64_t need = hfi_least_need(p, &budget->options, p->step->local_ranks);

    if (best->placement.fits)
        need = larger(need, best->placement.contexts);
    if (need > ladder->limit)
        explain_over_share(p, budget, need, ladder->limit);
    else if (hfi_survives_shortage(p, budget))
        explain_errors(p, budget);
    else
        explain_unfit(p, budget);
    return unplaced(p, ladder, unshared(budget->endpoints));
}

/* Whether choosing the ranks' cards is all that makes the step fit. */
static bool fits_by_spilling(const struct ladder *ladder, const struct fit *fit)
{
    const struct hfi_budget *budget = &ladder->budget;

    if (budget->cuts.endpoints || budget->cuts.spare_endpoints
        || !sharing_equal(&fit->sharing, &budget->options.as_is))
        return false;
    for (size_t i = 0; i < budget->supply.cards.count; i++)
        if (ladder->untouched[i] > budget->supply.contexts[i])
            return true;
    return false;
}

static bool may_pin_ranks(const struct planner *p, const struct ladder *ladder,
                          const struct fit *fit)
{
    const struct hfi_budget *budget = &ladder->budget;

    return budget->supply.pinnable
           && (fit->sharing.endpoints > 0 || budget->cuts.other_cards)
           && tasks_are_ranks(p) && p->confidence != STACK_GUESSED;
}

static bool cards_are_equally_near(const struct hfi_supply *supply)
{
    FOR_EACH (card, supply->cards)
        if (memcmp(&card->device->cores, &supply->cards.at[0].device->cores,
                   sizeof(struct cpuset))
            != 0)
            return false;
    return true;
}

/* Give each rank its card, where the node has several. False if the step needs
 * that and cannot have it. */
static bool pin_ranks(struct planner *p, const struct ladder *ladder,
                      const struct fit *fit)
{
    const struct hfi_budget *budget = &ladder->budget;
    const bool spills = fits_by_spilling(ladder, fit);
    struct cause cause =
        by_default(CARD_RULE, "the nearest active card with room");

    if (!may_pin_ranks(p, ladder, fit))
        return true;
    if (budget->cuts.other_cards) {
        cause = at_a_cost(CARD_RULE, "one card for each rank",
                          "each rank gets one card, as there is no room for it "
                          "to open them all");
    } else if (spills) {
        cause = to_fit(CARD_RULE, "spread over cards",
                       "the nearest card is full, and would not pass ranks on");
        cause.costs_nothing = cards_are_equally_near(&budget->supply);
    }
    p->plan->ranks_are_pinned = env_per_rank(
        p, budget->supply.pin.variable, budget->supply.pin.template, cause);
    if (p->plan->ranks_are_pinned || !spills)
        return true;
    explain_full_card(p, budget);
    return false;
}

/* Set the variables for a way that fits. */
static struct fit adopt(struct planner *p, const struct ladder *ladder,
                        struct fit fit)
{
    const struct hfi_budget *budget = &ladder->budget;
    struct placement *placement = &fit.placement;

    budget->ops->apply(p, budget, &fit.sharing,
                       hfi_sharing_cause(p, placement->contexts));
    if (!pin_ranks(p, ladder, &fit))
        return unplaced(p, ladder, fit.sharing);
    if (takes_what_is_left(budget, &fit))
        explain_fewer_endpoints(p, budget);
    /* Ranks choose a card by their real CPUs, which may not be the expected
     * ones. That leeway is only for ranks with contexts of their own. */
    for (size_t i = 0; i < budget->supply.cards.count; i++) {
        int64_t leeway = 0;

        if (p->plan->ranks_are_pinned
            && !is_shared(&fit.sharing, p->step->local_ranks))
            leeway = port_share(p, budget->supply.cards.at[i].device,
                                placement->quota[i]);
        placement->quota[i] = larger(placement->ranks[i], leeway);
    }
    return fit;
}

/* This comes last, since a job that spawns or connects needs the card. In
 * shared memory a second endpoint hangs, so a rank must be sure to have only
 * one. */
static bool keep_off_the_card(struct planner *p, const struct ladder *ladder,
                              const struct fit *off)
{
    const struct hfi_budget *budget = &ladder->budget;
    const struct cause cause =
        at_a_cost(ONE_NODE_RULE, "shared memory only",
                  "the ranks do not fit the card, and on one node they can do "
                  "without it");
    /* One that is declared may be another library's. */
    const bool has_one_endpoint = budget->endpoints == 1
                                  && budget->use.btl.endpoints == 0
                                  && p->settings->stack.endpoints <= 0;

    if (p->step->layout.nodes > 1 || p->confidence == STACK_GUESSED
        || budget->ops != &psm2_ops || !has_one_endpoint
        || !mpi_stay_on_node(p, cause))
        return false;
    if (budget->cuts.spare_endpoints)
        env_default(p, "PSM2_MULTI_EP", "0", cause);
    pin_ranks(p, ladder, off);
    return true;
}

/* Sharing breaks a program that opens a second endpoint. So it is used merely
 * to spare the step's neighbours only where that is known not to happen: the
 * program's files show it, its stack was declared, or it could not anyway. */
static bool may_aim_for_share(const struct planner *p,
                              const struct hfi_budget *budget)
{
    const bool is_declared =
        p->stack->source == SOURCE_OPTION || p->stack->source == SOURCE_POLICY;

    if (p->confidence != STACK_SURE)
        return false;
    return stack_has(p->stack, HAS_NO_OWN_ENDPOINTS) || is_declared
           || !budget->use.psm2_multi_ep || psm2_multi_ep_is_off(p)
           || p->settings->omnipath.enforce_share;
}

static struct fit climb(struct planner *p, struct ladder *ladder)
{
    struct hfi_budget *budget = &ladder->budget;
    struct fit fit;
    struct fit off;

    /* 1. On all nodes alike, drop the ofi BTL or all endpoints but one. */
    if (hfi_settle_btl(p, budget) || hfi_keep_to_one_endpoint(p, budget))
        *budget = hfi_survey(p, (struct hfi_cuts){.endpoints = true});
    explain_conflict(p, budget);
    if (!step_gets(p->step, GETS_RANK_VALUES))
        return unplaced(p, ladder, hfi_prepare_for_mpirun(p, budget));
    if (may_aim_for_share(p, budget))
        ladder->aim = hfi_share(p, share_cores(p));

    /* 2. Give each rank the nearest card with room, and no other. */
    fit = place_ranks(p, ladder);
    if (!is_within(&fit, ladder->aim) && cut_other_cards(p, budget))
        fit = place_ranks(p, ladder);

    /* 3. Do without spare endpoints. That alone needs no setting. */
    if (!is_within(&fit, ladder->limit) && cut_spare_endpoints(p, ladder)) {
        const struct fit lean = place_ranks(p, ladder);

        if (lean.placement.fits && ladder->limit == UNLIMITED)
            return adopt(p, ladder, lean);
    }

    /* 4. Share contexts. */
    if (!is_within(&fit, ladder->aim) && hfi_may_share(p, &budget->options))
        fit = share_contexts(p, ladder);
    if (is_within(&fit, ladder->limit))
        return adopt(p, ladder, fit);

    /* 5. Keep a one-node step off the card. */
    off = unplaced(p, ladder, unshared(0));
    if (keep_off_the_card(p, ladder, &off))
        return off;

    /* 6. Refuse. */
    return give_up(p, ladder, &fit);
}

static void start(const struct planner *p, struct ladder *ladder)
{
    const struct step *step = p->step;
    struct fit fit;

    *ladder = (struct ladder){.budget = hfi_survey(p, (struct hfi_cuts){0}),
                              .aim = UNLIMITED,
                              .limit = UNLIMITED};
    fit = unplaced(p, ladder, ladder->budget.options.as_is);
    if (!ladder->budget.options.as_is_works)
        fit.sharing = unshared(1);
    for (size_t i = 0; i < ladder->budget.supply.cards.count; i++)
        ladder->untouched[i] =
            sharing_contexts(&fit.sharing, fit.placement.ranks[i]);

    if (p->settings->omnipath.enforce_share && step->job_cores < p->node->cores)
        ladder->limit = hfi_share(p, step->job_cores);
}

/* The contexts that the ranks take on card `i`. */
static int64_t taken_after(const struct hfi_budget *budget,
                           const struct fit *fit, size_t i)
{
    const int64_t ranks = fit->placement.ranks[i];
    const int64_t needed = sharing_contexts(&fit->sharing, ranks);
    struct sharing greedy = fit->sharing;

    if (!takes_what_is_left(budget, fit))
        return needed;
    greedy.endpoints += budget->use.messages.spare;
    return larger(needed, smaller(sharing_contexts(&greedy, ranks),
                                  budget->supply.contexts[i]));
}

static void record(struct planner *p, const struct ladder *ladder,
                   const struct fit *fit)
{
    const struct hfi_supply *supply = &ladder->budget.supply;

    p->plan->ports = supply->cards;
    for (size_t i = 0; i < supply->cards.count; i++) {
        struct port *card = &p->plan->ports.at[i];
        const int64_t after = taken_after(&ladder->budget, fit, i);

        card->ranks = fit->placement.ranks[i];
        card->quota = fit->placement.quota[i];
        card->untouched = smaller(ladder->untouched[i], supply->contexts[i]);
        explain_tight_ports(p, card->device, after, supply->contexts[i]);
        plan_budget(p, (struct budget){
                           .resource = "hfi1_contexts",
                           .device = card->device->name,
                           .supply = supply->contexts[i],
                           .before = ladder->untouched[i],
                           .after = after,
                       });
    }
    p->plan->sharing = fit->sharing;
    p->plan->claims_contexts =
        step_gets(p->step, GETS_LIVE_COUNTS) && p->confidence == STACK_SURE;
}

/* Open MPI wants a key even where it keeps to shared memory. */
static bool needs_key(const struct planner *p, const struct mpi_use *use)
{
    return use->messages.endpoints > 0 || use->btl.endpoints > 0
           || (use->messages.library != LIB_NONE && may_be_openmpi(p));
}

/* Nodes must agree on the key, so with several it cannot follow from sharing
 * that only this node's free count has called for. */
static bool key_is_for_sharing(const struct planner *p,
                               const struct ladder *ladder,
                               const struct fit *fit)
{
    if (p->step->layout.nodes > 1 && step_gets(p->step, GETS_PRIVATE_KEY))
        return hfi_exceeds_some_share(p, &ladder->budget);
    return is_shared(&fit->sharing, p->step->local_ranks);
}

void ladder_plan(struct planner *p)
{
    struct ladder ladder;
    struct fit fit;

    start(p, &ladder);
    fit = climb(p, &ladder);
    if (needs_key(p, &ladder.budget.use))
        ladder.budget.ops->set_key(p, key_is_for_sharing(p, &ladder, &fit));
    record(p, &ladder, &fit);
}
