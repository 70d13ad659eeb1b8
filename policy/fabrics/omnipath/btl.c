/* SPDX-License-Identifier: MIT */
/* Whether the ofi BTL stays. If only some nodes have it the job can hang, and
 * nodes cannot talk to each other, so with several nodes the answer must come
 * from what they all know: the whole layout, and never a live count. */
#include "hfi.h"

#define RULE "omnipath.ofi_btl"

/* What whole ranks can use on an idle node. */
static int64_t usable_contexts(const struct planner *p, const struct pool *pool,
                               int64_t per_rank)
{
    int64_t total = 0;
    int64_t least = UNLIMITED;

    FOR_EACH (card, pool->cards) {
        const int64_t contexts =
            larger(card->device->contexts - p->settings->omnipath.reserve, 0);

        total += contexts - contexts % per_rank;
        least = smaller(least, contexts);
    }
    return pool->rails && !pool->near_rails ? least : total;
}

/* `cpus` is UNKNOWN for a whole node. */
static bool within_ratio(const struct planner *p, int64_t contexts,
                         int64_t need, int64_t cpus)
{
    const int64_t thousandths = p->settings->omnipath.contexts_per_cpu;
    const int64_t node_cpus = p->node->cpus;

    if (cpus < 0)
        cpus = node_cpus;
    if (thousandths > 0 && cpus > 0)
        return product(need, 1000) <= product(cpus, thousandths);
    if (cpus < 0 || node_cpus < 0)
        return need <= contexts;
    return product(need, node_cpus) <= product(cpus, contexts);
}

/* What the step's fullest node would take if its ranks shared all they may. */
static int64_t least_need_of_fullest(const struct planner *p,
                                     const struct fitting *f)
{
    struct step fullest = *p->step;
    struct planner there = *p;
    struct fitting fitting = *f;

    fullest.local_ranks = fullest.layout.most_ranks;
    there.step = &fullest;
    fitting.choices = f->ops->choices(&there, &f->demand, fullest.local_ranks);
    return fitting_least_need(&there, &fitting);
}

/* A job that relies on the BTL may go beyond its share, to the largest node. */
static bool fits_every_node(const struct planner *p, const struct fitting *f,
                            int64_t per_rank, int64_t contexts)
{
    const struct layout *layout = &p->step->layout;
    const bool sized =
        p->node->cpus > 0 || p->settings->omnipath.contexts_per_cpu > 0;
    int64_t need = product(per_rank, layout->most_ranks);

    if (!ofi_btl_dependent(p))
        return within_ratio(
            p, contexts,
            product(per_rank,
                    sized ? layout->dense_ranks
                          : larger(layout->most_ranks, layout->dense_ranks)),
            layout->dense_cpus);
    if (per_rank == 1 && step_starts_ranks(p->step))
        need = least_need_of_fullest(p, f);
    return within_ratio(p, contexts, need,
                        larger(layout->most_cpus, p->node->cpus));
}

static void warn_if_cards_differ(struct planner *p, const struct fitting *f,
                                 int64_t per_rank)
{
    const int64_t active = usable_contexts(p, &f->pool, per_rank);
    const int64_t installed = (int64_t)hfi_count_installed(p);
    const int64_t cards = (int64_t)f->pool.cards.count;

    if (installed > cards && cards > 0 && !f->pool.restriction
        && fits_every_node(p, f, per_rank, active / cards * installed))
        plan_warn(p, "a card is down here, so this node drops the ofi BTL "
                     "where a node with all its cards would keep it; the admin "
                     "can set omnipath.contexts_per_cpu so that all agree");
}

/* The reason to drop it, or NULL if there is room. */
static const char *shortage(struct planner *p, struct fitting *f)
{
    const struct layout *layout = &p->step->layout;
    const int64_t declared = p->settings->stack.endpoints;
    const struct usage usage = {
        larger(declared, f->demand.main) + f->demand.btl, 0, 0};
    const int64_t share = pool_share(p, cpuset_count(&p->step->cores));
    const int64_t contexts = usable_contexts(p, &f->pool, usage.endpoints);
    int64_t taken;

    if (layout->nodes == 1 && step_starts_ranks(p->step)) {
        if ((taken = pool_place(p, &f->pool, &usage)) >= 0 && taken <= share)
            return NULL;
    } else if (fits_every_node(p, f, usage.endpoints, contexts)) {
        return NULL;
    } else if (layout->nodes > 1) {
        warn_if_cards_differ(p, f, usage.endpoints);
    }
    if (p->step->kind == STEP_EXEC && layout->dense_ranks > layout->most_ranks)
        return say(p,
                   "a rank cannot see how the others are spread, and with the "
                   "ofi BTL the %ld that one node may have would not fit",
                   layout->dense_ranks);
    return say(p,
               "with the ofi BTL, %ld rank%s on a node would take %ld "
               "contexts, more than the step can count on",
               layout->most_ranks, plural(layout->most_ranks),
               product(layout->most_ranks, usage.endpoints));
}

/* Whether the BTL would start in the same libpsm2 as an MTL. */
static bool btl_joins_psm2_mtl(const struct planner *p, const struct demand *d)
{
    return d->has_mtl && d->provider == PROVIDER_PSM2 && d->multi_ep_by_default
           && ofi_btl_is_on(p);
}

/* With one endpoint to a rank, 4.1 gives it to the BTL and strands the MTL; 5.0
 * opens the MTL first. */
const char *btl_conflict(const struct planner *p, const struct demand *d)
{
    if (!btl_joins_psm2_mtl(p, d))
        return NULL;
    if (psm2_multi_ep_is_off(p)
        && stack_is_openmpi(p->stack, VERSION(5, 0, 0), UNLIMITED))
        return NULL;
    if (psm2_multi_ep_is_off(p) && (d->btl || !psm2_uses_cards(p)))
        return say(
            p, "%s allows a rank one endpoint, and the ofi BTL would take it",
            env_show(p, "PSM2_MULTI_EP"));
    if (d->via_libfabric && !psm2_uses_cards(p))
        return say(p, "with %s, a second libfabric endpoint in a rank hangs",
                   env_show(p, "PSM2_DEVICES"));
    return NULL;
}

static const char *reason_to_drop(struct planner *p, struct fitting *f)
{
    const struct demand *d = &f->demand;
    const char *conflict = btl_conflict(p, d);

    if (conflict)
        return conflict;
    if (btl_joins_psm2_mtl(p, d) && !psm2_uses_cards(p)
        && ofi_btl_carries_windows(p))
        return say(p, "with %s, one-sided calls through the ofi BTL hang",
                   env_show(p, "PSM2_DEVICES"));
    return d->btl ? shortage(p, f) : NULL;
}

bool btl_settle(struct planner *p, struct fitting *f)
{
    const enum ofi_btl setting = p->settings->omnipath.ofi_btl;
    const char *reason;

    if (!ofi_btl_is_on(p) || p->step->kind == STEP_LAUNCHER || agent_is_used(p))
        return false;
    if (setting == OFI_BTL_DROP)
        return ofi_btl_drop(
            p, by_default(RULE, "the site's policy drops the ofi BTL"));
    if (ofi_btl_keeper(p, RULE, setting) || !(reason = reason_to_drop(p, f)))
        return false;
    return ofi_btl_drop(p,
                        (struct cause){EDIT_FIT, RULE, "no ofi BTL", reason});
}
