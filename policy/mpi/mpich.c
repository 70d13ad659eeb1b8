/* SPDX-License-Identifier: MIT */
/* What a rank of MPICH, or of MVAPICH, opens. Its ofi netmod has an endpoint
 * for each virtual communication interface (VCI) on each NIC that it uses.
 * Sources are below src/mpid/ch4. */
#include <strings.h>

#include "family.h"

/* The variable that sets a control variable. Each has three spellings, of which
 * the first here wins (MPICH's maint/extractcvars). */
static const char *cvar(const struct planner *p, const char *name)
{
    static const char *const prefixes[] = {"MPIR_CVAR_", "MPIR_PARAM_",
                                           "MPICH_"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *variable = say(p, "%s%s", prefixes[i], name);

        if (env_value(p, variable))
            return variable;
    }
    return say(p, "%s%s", prefixes[0], name);
}

/* Whether it is MPICH `version` or later. MVAPICH has numbers of its own. */
static enum maybe is_at_least(const struct planner *p, int64_t version)
{
    if (p->stack->family != STACK_MPICH || !p->stack->release[0])
        return MAYBE_UNKNOWN;
    if (version_parse(p->stack->release, 0) >= version)
        return MAYBE_YES;
    return MAYBE_NO;
}

/* The default is all NICs in 4.x, and one before and after
 * (netmod/ofi/ofi_init.c). */
static void count_nics(const struct planner *p, struct mpi_use *use)
{
    const char *variable = cvar(p, "CH4_OFI_MAX_NICS");
    const char *most = env_value(p, variable);
    const enum maybe can = is_at_least(p, VERSION(4, 0, 0));

    if (can == MAYBE_NO)
        return;
    if (most) {
        if (text_equal(most, "-1") || number_parse(most) > 1)
            use->opens_all_nics = MAYBE_YES;
        use->all_nics_by = obstacle_variable(p, variable);
    } else if (is_at_least(p, VERSION(5, 0, 0)) != MAYBE_YES) {
        use->opens_all_nics = can;
        use->all_nics_by = (struct obstacle){OBSTACLE_JOB, "MPICH 4's default",
                                             say(p, "Set %s=1.", variable)};
    }
}

/* On one node it ranks cxi last from 4.2, to spare the NIC,
 * (netmod/ofi/init_provider.c, provider_preference). So does Cray's, whatever
 * its base. */
static bool avoids_provider(const struct planner *p, const char *provider)
{
    const char *single_host = env_value(p, cvar(p, "SINGLE_HOST_ENABLED"));
    const bool is_the_only_one = text_equal(env_value(p, "FI_PROVIDER"), "cxi");
    const bool spares_nic = stack_has(p->stack, HAS_CRAY_PATCHES)
                            || is_at_least(p, VERSION(4, 2, 0)) != MAYBE_NO;

    return text_equal(provider, "cxi") && p->step->layout.nodes == 1
           && !is_the_only_one && spares_nic
           && (!single_host || text_is_true(single_host));
}

/* ch4 ignores MPIR_CVAR_OFI_USE_PROVIDER (netmod/ofi/init_provider.c). */
static struct channel ofi_netmod(const struct planner *p,
                                 const struct access *access)
{
    const char *provider =
        libfabric_choose(p, env_value(p, "FI_PROVIDER"), access);
    struct obstacle raised_by = {0};
    int64_t vcis = channel_count(p, cvar(p, "CH4_NUM_VCIS"), 1, &raised_by);
    struct channel netmod;

    if (avoids_provider(p, provider))
        provider = NULL;
    vcis += channel_count(p, cvar(p, "CH4_RESERVE_VCIS"), 0, &raised_by);
    netmod = channel_ofi(p, provider, vcis);
    netmod.raised_by = raised_by;
    /* From 4.2 it opens the VCIs that it can get, once every rank has its first
     * (netmod/ofi/ofi_init.c, setup_additional_vcis). */
    if (netmod.endpoints < 2 || is_at_least(p, VERSION(4, 2, 0)) == MAYBE_NO)
        return netmod;
    if (text_equal(provider, "psm2") && psm2_multi_ep_is_off(p))
        return channel_ofi(p, provider, 1);
    netmod.spare = netmod.endpoints - 1;
    return netmod;
}

enum netmod { NETMOD_NONE, NETMOD_OFI, NETMOD_UCX, NETMOD_EITHER };

static enum netmod find_netmod(const struct planner *p)
{
    const char *named = text_or(env_value(p, cvar(p, "CH4_NETMOD")), "");
    const bool has_ofi =
        stack_has(p->stack, HAS_LIBFABRIC) && strcasecmp(named, "ucx") != 0;
    const bool has_ucx =
        stack_has(p->stack, HAS_UCX) && strcasecmp(named, "ofi") != 0;

    if (has_ucx && stack_has(p->stack, HAS_DEFAULT_UCX))
        return NETMOD_UCX;
    if (has_ofi && has_ucx && !stack_has(p->stack, HAS_DEFAULT_OFI))
        return NETMOD_EITHER;
    if (has_ofi)
        return NETMOD_OFI;
    if (has_ucx)
        return NETMOD_UCX;
    return NETMOD_NONE;
}

static void use_mpich(const struct planner *p, const struct access *access,
                      struct mpi_use *use)
{
    const enum netmod netmod = find_netmod(p);
    /* One that is only named is taken to be built for the fabric at hand. */
    const bool is_in_doubt =
        netmod == NETMOD_EITHER && p->stack->source == SOURCE_PROGRAM;

    use->numbers_local_ranks = true;
    /* MVAPICH2's ch3:psm channel. */
    if (access->native == LIB_PSM2 && stack_has(p->stack, HAS_PSM2)) {
        use->messages = channel_native(p, LIB_PSM2);
        return;
    }
    if (access->native == LIB_UCX
        && (netmod == NETMOD_UCX || netmod == NETMOD_EITHER)) {
        use->messages = channel_native(p, LIB_UCX);
        if (is_in_doubt)
            use->doubt = "if MPICH uses its ucx netmod";
        return;
    }
    if (netmod == NETMOD_NONE || netmod == NETMOD_UCX)
        return;
    if (is_in_doubt)
        use->doubt = "if MPICH uses its ofi netmod (MPIR_CVAR_CH4_NETMOD names "
                     "the one to use)";
    use->messages = ofi_netmod(p, access);
    if (text_equal(use->messages.provider, "psm2"))
        count_nics(p, use);
    use->psm2_multi_ep = true;
    use->numbers_local_ranks = false;
}

static void check_netmod(struct planner *p)
{
    const char *variable = cvar(p, "CH4_NETMOD");

    if (stack_has(p->stack, HAS_DEFAULT_UCX) && !env_value(p, variable))
        plan_warn_of_tcp(
            p,
            "this build of MPICH prefers UCX, so traffic between nodes will "
            "take a far slower way than %s's own; set %s=ofi",
            fabric_names[p->plan->fabric], variable);
}

static const char *const reads[] = {"MPI*_CH4_*_VCIS", "MPI*_CH4_NETMOD",
                                    "MPI*_CH4_OFI_MAX_NICS",
                                    "MPI*_SINGLE_HOST_ENABLED", NULL};

const struct mpi_ops mpich_ops = {
    .title = "MPICH",
    .use = use_mpich,
    .reads = reads,
    .check_default = check_netmod,
    .scalable_endpoints = MPICH_SCALABLE_ENDPOINTS,
};
