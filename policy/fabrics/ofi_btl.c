/* SPDX-License-Identifier: MIT */
/* Open MPI's ofi BTL. From 4.1 it opens an endpoint in every rank whichever PML
 * is chosen, though only one-sided calls and pml/ob1 use it. */
#include "fabrics.h"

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

bool ofi_btl_carries_windows(const struct planner *p)
{
    return !osc_has_fallback(p, mca_get(p, MCA_OSC).value);
}

static const char *show(const struct planner *p, enum mca_param param)
{
    return say(p, "%s=%s", mca_param_name(param),
               text_brief(p->arena, text_or(mca_get(p, param).value, "")));
}

const char *ofi_btl_dependent(const struct planner *p)
{
    const struct mca_value osc = mca_get(p, MCA_OSC);

    if (p->step->layout.nodes == 1)
        return NULL;
    if (!mca_admits(p, MCA_PML, "cm") && mca_admits(p, MCA_PML, "ob1"))
        return show(p, MCA_PML);
    if (!list_admits(osc.value, "rdma"))
        return NULL;
    /* 5.0 has no pt2pt, but its osc/rdma can run over the tcp BTL. */
    if (stack_is_openmpi(p->stack, VERSION(5, 0, 0), UNLIMITED))
        return mca_admits(p, MCA_BTL, "tcp") ? NULL : show(p, MCA_BTL);
    if (osc.origin >= MCA_ENVIRONMENT && ofi_btl_carries_windows(p))
        return show(p, MCA_OSC);
    return NULL;
}

static void admit_pt2pt(struct planner *p, const char *rule)
{
    const struct mca_value osc = mca_get(p, MCA_OSC);
    /* The shared-memory BTL serves, but does not start for a lone rank. */
    const bool local = p->step->layout.nodes == 1 && p->step->layout.ranks > 1;

    /* A list that is not certain to be this MPI's must not become an include
     * list. */
    if (local || osc.origin >= MCA_ENVIRONMENT || !may_have(p, HAS_OSC_PT2PT)
        || osc_has_fallback(p, osc.base)
        || (p->confidence == STACK_GUESSED && !list_is_exclusion(osc.base)))
        return;
    mca_set(p, MCA_OSC, list_with(p->arena, osc.base, "pt2pt"),
            by_default(rule, "without the ofi BTL one-sided calls need pt2pt, "
                             "which a parameter file excludes"));
}

bool ofi_btl_drop(struct planner *p, struct cause cause)
{
    const char *dependent = ofi_btl_dependent(p);

    if (dependent)
        cause.kind = EDIT_COSTLY;
    if (!mca_exclude(p, MCA_BTL, "ofi", cause))
        return false;
    admit_pt2pt(p, cause.rule);
    if (dependent)
        plan_warn(p, "the ofi BTL is dropped although %s relies on it: %s",
                  dependent,
                  text_starts(dependent, "pml")
                      ? "traffic between nodes will use TCP"
                      : "one-sided calls between nodes will fail");
    return true;
}

const char *ofi_btl_keeper(const struct planner *p, const char *key,
                           enum ofi_btl setting)
{
    const struct mca_value btl = mca_get(p, MCA_BTL);

    if (setting == OFI_BTL_KEEP)
        return say(p, "the policy's %s", key);
    if (!p->may_trade)
        return "strict mode";
    if (btl.origin == MCA_OVERRIDE_FILE)
        return "openmpi-mca-params-override.conf";
    return mca_can_exclude(p, MCA_BTL, "ofi") ? NULL
                                              : env_show(p, btl.variable);
}
