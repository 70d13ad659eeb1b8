/* SPDX-License-Identifier: MIT */
/* Whether Open MPI can do without its ofi BTL, and dropping it. From 4.1 it
 * opens an endpoint in every rank whichever PML is chosen, though only
 * one-sided calls and pml/ob1 use it. A peer that lacks it is fatal
 * (opal/mca/btl/ofi/btl_ofi_module.c), so all nodes must decide alike. */
#include "mpi.h"

/* What would lose its fast way between nodes, and the setting to blame. */
struct reliance {
    enum { FOR_NOTHING, FOR_MESSAGES, FOR_WINDOWS, FOR_WINDOWS_OF_5 } use;
    enum mca_param param;
};

bool ofi_btl_is_on(const struct planner *p)
{
    return may_have(p, HAS_BTL_OFI) && mca_admits(p, MCA_BTL, "ofi");
}

/* Without an RDMA BTL, 4.x needs osc/pt2pt or osc/ucx between nodes. */
static bool osc_has_fallback(const struct planner *p, const char *osc)
{
    return (may_have(p, HAS_OSC_PT2PT) && list_admits(osc, "pt2pt"))
           || (stack_has(p->stack, HAS_OSC_UCX) && list_admits(osc, "ucx"));
}

static bool carries_windows(const struct planner *p)
{
    return !osc_has_fallback(p, mca_get(p, MCA_OSC).value);
}

bool ofi_btl_leaves_pt2pt(const struct planner *p)
{
    return stack_has(p->stack, HAS_OSC_PT2PT)
           && mca_admits(p, MCA_OSC, "pt2pt");
}

static struct reliance find_reliance(const struct planner *p)
{
    const struct mca_value osc = mca_get(p, MCA_OSC);
    const struct reliance none = {FOR_NOTHING, MCA_BTL};

    if (p->step->layout.nodes == 1)
        return none;
    if (!mca_admits(p, MCA_PML, "cm") && mca_admits(p, MCA_PML, "ob1"))
        return (struct reliance){FOR_MESSAGES, MCA_PML};
    if (!list_admits(osc.value, "rdma"))
        return none;
    if (openmpi_has(p->stack, OMPI_OSC_OVER_TCP)) {
        if (mca_admits(p, MCA_BTL, "tcp"))
            return none;
        return (struct reliance){FOR_WINDOWS, MCA_BTL};
    }
    /* A parameter file's list is no obstacle: admit_pt2pt() extends it. */
    if (osc.origin >= MCA_ENVIRONMENT && carries_windows(p))
        return (struct reliance){FOR_WINDOWS, MCA_OSC};
    /* An MPI that was not seen may be Open MPI 5, whatever the hints say. */
    if (p->confidence != STACK_SURE && !mca_admits(p, MCA_BTL, "tcp"))
        return (struct reliance){FOR_WINDOWS_OF_5, MCA_BTL};
    return none;
}

bool ofi_btl_is_relied_on(const struct planner *p)
{
    return find_reliance(p).use != FOR_NOTHING;
}

/* Beside mtl/psm2, 4.x's osc/rdma yields to any other component
 * (osc_rdma_component.c, ompi_osc_rdma_component_query). */
static bool windows_pass_it_by(const struct planner *p,
                               const struct mpi_use *use)
{
    return p->confidence == STACK_SURE && use->messages.library == LIB_PSM2
           && !openmpi_has(p->stack, OMPI_OSC_OVER_TCP) && !carries_windows(p)
           && !env_value(p, "OMPI_MCA_osc_rdma_mtls");
}

bool ofi_btl_may_carry_windows(const struct planner *p,
                               const struct mpi_use *use)
{
    /* The shared-memory BTL serves, but does not start for a lone rank. */
    if (p->step->layout.nodes == 1 && p->step->layout.ranks > 1)
        return false;
    /* A rank's files say nothing of the other ranks' programs. */
    if (stack_has(p->stack, HAS_NO_WINDOWS)
        && step_gets(p->step, GETS_ONE_PLAN))
        return false;
    return mca_admits(p, MCA_OSC, "rdma") && !windows_pass_it_by(p, use);
}

/* Whether the BTL starts in the same libpsm2 as an MTL. */
static bool joins_psm2_mtl(const struct planner *p, const struct mpi_use *use)
{
    const bool mtl_on_psm2 = use->messages.library == LIB_PSM2
                             || text_equal(use->messages.provider, "psm2");

    return ofi_btl_is_on(p) && mtl_on_psm2 && use->psm2_multi_ep;
}

const char *ofi_btl_conflict(const struct planner *p, const struct mpi_use *use)
{
    if (!joins_psm2_mtl(p, use))
        return NULL;
    if (psm2_multi_ep_is_off(p)) {
        /* The one endpoint goes to whichever starts first. */
        if (openmpi_has(p->stack, OMPI_MTL_BEFORE_BTL))
            return NULL;
        if (use->btl.endpoints > 0 || !psm2_uses_cards(p))
            return say(p,
                       "%s allows a rank one endpoint, and the ofi BTL would "
                       "take it",
                       env_show(p, "PSM2_MULTI_EP"));
    }
    /* Without a card, an endpoint's address is made from the pid alone (PSM2's
     * psm_ep.c, psmi_ep_open_device). */
    if (use->messages.library == LIB_OFI && !psm2_uses_cards(p))
        return say(p, "with %s, a second libfabric endpoint in a rank hangs",
                   env_show(p, "PSM2_DEVICES"));
    return NULL;
}

const char *ofi_btl_hazard(const struct planner *p, const struct mpi_use *use)
{
    const char *conflict = ofi_btl_conflict(p, use);

    if (conflict)
        return conflict;
    if (joins_psm2_mtl(p, use) && !psm2_uses_cards(p) && carries_windows(p))
        return say(p, "with %s, one-sided calls through the ofi BTL hang",
                   env_show(p, "PSM2_DEVICES"));
    return NULL;
}

static void admit_pt2pt(struct planner *p, const char *rule)
{
    const struct mca_value osc = mca_get(p, MCA_OSC);

    /* The shared-memory BTL serves, but does not start for a lone rank. */
    if (p->step->layout.nodes == 1 && p->step->layout.ranks > 1)
        return;
    if (osc.origin >= MCA_ENVIRONMENT || !may_have(p, HAS_OSC_PT2PT)
        || osc_has_fallback(p, osc.base))
        return;
    /* To include a component that this MPI turns out to lack is fatal. */
    if (p->confidence == STACK_GUESSED && !list_is_exclusion(osc.base))
        return;
    if (!mca_set(p, MCA_OSC, list_with(p->arena, osc.base, "pt2pt"),
                 by_default(rule,
                            "without the ofi BTL one-sided calls need pt2pt, "
                            "which a parameter file excludes")))
        return;
    /* Beside mtl/psm2, osc/rdma would now yield even the windows that it can
     * serve, and pt2pt fails under MPI_THREAD_MULTIPLE (osc_rdma_component.c,
     * ompi_osc_rdma_component_query). */
    if (may_have(p, HAS_MTL_PSM2))
        env_default(
            p, "OMPI_MCA_osc_rdma_mtls", "none",
            by_default(rule, "windows within a node stay with osc/rdma"));
}

void ofi_btl_cover_absence(struct planner *p, const char *rule)
{
    /* A script's MPI is not known, but the files that it would read now are. */
    const bool is_excluded = !list_admits(mca_get(p, MCA_BTL).base, "ofi");
    const bool is_absent = is_excluded || !may_have(p, HAS_BTL_OFI);
    /* The shared-memory BTL does not start for a lone rank either. */
    const bool is_alone = p->step->layout.ranks == 1 && tasks_are_ranks(p);

    if (is_absent && may_be_openmpi(p)
        && (p->step->layout.nodes > 1 || is_alone) && !agent_is_used(p))
        admit_pt2pt(p, rule);
}

/* Exclude it, leaving one-sided calls a component if that can be done. */
static bool drop(struct planner *p, struct cause cause)
{
    static const char *const losses[] = {
        [FOR_MESSAGES] = "traffic between nodes will use TCP",
        [FOR_WINDOWS] = "one-sided calls between nodes will fail",
        [FOR_WINDOWS_OF_5] =
            "under Open MPI 5, one-sided calls between nodes will fail",
    };
    const struct reliance reliance = find_reliance(p);
    const char *setting = mca_show(p, reliance.param);

    if (reliance.use != FOR_NOTHING && cause.kind == EDIT_FIT)
        cause.kind = EDIT_COSTLY;
    if (!mca_exclude(p, MCA_BTL, "ofi", cause))
        return false;
    admit_pt2pt(p, cause.rule);
    if (reliance.use != FOR_NOTHING)
        plan_warn(p, "the ofi BTL is dropped although %s relies on it: %s",
                  setting, losses[reliance.use]);
    return true;
}

struct obstacle ofi_btl_obstacle(const struct planner *p,
                                 struct btl_policy policy)
{
    const struct mca_value btl = mca_get(p, MCA_BTL);

    if (policy.setting == OFI_BTL_KEEP)
        return (struct obstacle){.kind = OBSTACLE_SITE,
                                 .setting =
                                     say(p, "the policy's %s", policy.key)};
    if (!p->enforcement.may_trade)
        return (struct obstacle){.kind = OBSTACLE_STRICT,
                                 .setting = "strict mode"};
    if (btl.origin == MCA_OVERRIDE_FILE || !mca_can_exclude(p, MCA_BTL, "ofi"))
        return obstacle_mca(p, MCA_BTL);
    return (struct obstacle){0};
}

bool ofi_btl_settle(struct planner *p, struct btl_policy policy,
                    const char *reason)
{
    if (!ofi_btl_is_on(p) || !step_gets(p->step, GETS_TRANSPORTS)
        || agent_is_used(p))
        return false;
    if (policy.setting == OFI_BTL_DROP)
        return drop(
            p, by_default(policy.key, "the site's policy drops the ofi BTL"));
    if (!reason || is_obstacle(ofi_btl_obstacle(p, policy)))
        return false;
    return drop(p, to_fit(policy.key, "no ofi BTL", reason));
}
