/* SPDX-License-Identifier: MIT */
/* How many endpoints each rank of an MPI opens on an hfi1 card. */
#include "hfi.h"

enum { MAX_ENDPOINTS = 65536 };

static int64_t at_least_one(int64_t count)
{
    return larger(smaller(count, MAX_ENDPOINTS), 1);
}

/* PSM2 cannot drive a CN5000. */
enum provider hfi_site_provider(const struct planner *p)
{
    if (p->settings->omnipath.provider != PROVIDER_AUTO)
        return p->settings->omnipath.provider;
    FOR_EACH (device, p->node->devices)
        if (device->pci_id == PCI_ID_CN5000)
            return PROVIDER_OPX;
    return PROVIDER_PSM2;
}

static bool libfabric_offers(const struct planner *p, const char *provider,
                             unsigned feature)
{
    const char *intel = p->stack->family == STACK_INTELMPI
                            ? env_value(p, "I_MPI_OFI_PROVIDER")
                            : NULL;

    return may_have(p, feature)
           && list_admits(text_or(intel, env_value(p, "FI_PROVIDER")),
                          provider);
}

/* Open MPI has a filter of its own, in which the include list wins. */
static bool open_mpi_accepts(const struct planner *p, const char *provider)
{
    const char *include = mca_get(p, MCA_OFI_INCLUDE).value;
    const char *exclude = mca_get(p, MCA_OFI_EXCLUDE).value;

    if (p->stack->family > STACK_OPENMPI)
        return true;
    if (include && *include)
        return list_admits(include, provider);
    return !exclude || !*exclude || !list_admits(exclude, provider);
}

/* The hfi1 provider that libfabric will choose, or PROVIDER_AUTO for none. */
static enum provider libfabric_provider(const struct planner *p)
{
    if (libfabric_offers(p, "psm2", HAS_PROVIDER_PSM2)
        && open_mpi_accepts(p, "psm2"))
        return PROVIDER_PSM2;
    if (libfabric_offers(p, "opx", HAS_PROVIDER_OPX)
        && open_mpi_accepts(p, "opx"))
        return PROVIDER_OPX;
    return PROVIDER_AUTO;
}

static int64_t endpoints_on(const struct planner *p, enum provider provider,
                            int64_t count)
{
    return provider == PROVIDER_AUTO
                   || (provider == PROVIDER_PSM2 && !psm2_uses_cards(p))
               ? 0
               : count;
}

static void use_libfabric(const struct planner *p, int64_t endpoints,
                          struct demand *d)
{
    const enum provider provider = libfabric_provider(p);

    d->provider = provider == PROVIDER_OPX ? PROVIDER_OPX : PROVIDER_PSM2;
    d->main = endpoints_on(p, provider, endpoints);
    d->via_libfabric = d->multi_ep_by_default = true;
}

static int64_t mca_count(const struct planner *p, enum mca_param param,
                         struct demand *d)
{
    const struct mca_value setting = mca_get(p, param);
    const int64_t count = at_least_one(number_parse(setting.value));

    if (count > 1)
        d->multiplier = say(p, "%s=%ld", setting.variable, count);
    return count;
}

static void add_mtl(const struct planner *p, struct demand *d)
{
    const struct layout *layout = &p->step->layout;
    const char *sep = mca_get(p, MCA_MTL_OFI_SEP).value;

    if (!mca_admits(p, MCA_PML, "cm"))
        return;
    if (may_have(p, HAS_MTL_PSM2) && mca_admits(p, MCA_MTL, "psm2")) {
        /* It keeps a job of several ranks on one node to shared
         * memory itself. */
        const bool local = layout->nodes == 1 && layout->ranks > 1
                           && !env_value(p, "PSM2_DEVICES");

        d->main = local ? 0 : endpoints_on(p, PROVIDER_PSM2, 1);
        d->has_mtl = true;
    } else if (may_have(p, HAS_MTL_OFI) && mca_admits(p, MCA_MTL, "ofi")
               && libfabric_provider(p) != PROVIDER_AUTO) {
        const bool scalable =
            number_parse(sep) > 0 || (sep && field_parse_bool(sep) > 0);

        use_libfabric(p, scalable ? mca_count(p, MCA_MTL_OFI_CONTEXTS, d) : 1,
                      d);
        d->has_mtl = true;
    }
}

/* In 4.1 the BTLs start before the MTL, so libfabric has turned multi-endpoint
 * mode on by then, even if Open MPI goes on to reject its provider. In 5.0 the
 * BTL comes second, and takes a context if it can. */
static void add_btl(const struct planner *p, struct demand *d)
{
    const enum provider provider = libfabric_provider(p);
    const bool one_endpoint_for_both = d->via_libfabric
                                       && provider == PROVIDER_PSM2
                                       && psm2_multi_ep_is_off(p);

    if (!ofi_btl_is_on(p))
        return;
    if (!stack_is_openmpi(p->stack, VERSION(5, 0, 0), UNLIMITED) || !d->has_mtl)
        d->multi_ep_by_default |=
            libfabric_offers(p, "psm2", HAS_PROVIDER_PSM2);
    else if (one_endpoint_for_both)
        return; /* the MTL has the only endpoint */
    d->btl = endpoints_on(p, provider, mca_count(p, MCA_BTL_OFI_CONTEXTS, d));
    if (d->btl && one_endpoint_for_both)
        d->main = 0; /* the BTL has the only endpoint */
    if (!d->has_mtl && provider != PROVIDER_AUTO) {
        d->provider = provider;
        d->via_libfabric = true;
    }
}

static int64_t count_in(const struct planner *p, const char *name,
                        int64_t fallback, struct demand *d)
{
    const int64_t count = env_number(p, name);

    if (count > fallback)
        d->multiplier = env_show(p, name);
    return count >= 0 ? smaller(count, MAX_ENDPOINTS) : fallback;
}

static void add_intel(const struct planner *p, struct demand *d)
{
    const char *split = text_or(env_value(p, "I_MPI_THREAD_SPLIT"), "0");
    int64_t threads = 1;

    if (text_equal(env_value(p, "I_MPI_FABRICS"), "shm"))
        return;
    if (number_parse(split) > 0 || field_parse_bool(split) > 0) {
        if (text_equal(env_value(p, "I_MPI_THREAD_RUNTIME"), "openmp"))
            threads = count_in(p, "OMP_NUM_THREADS", 1, d);
        threads = count_in(p, "I_MPI_THREAD_MAX", threads, d);
    }
    use_libfabric(p, at_least_one(threads), d);
    d->multi_ep_by_default = threads > 1;
}

static void add_mpich(struct planner *p, struct demand *d)
{
    const char *netmod = env_value(p, "MPIR_CVAR_CH4_NETMOD");
    const char *nics = env_value(p, "MPIR_CVAR_CH4_OFI_MAX_NICS");
    const int64_t version = version_parse(p->stack->release, 0);

    if (stack_has(p->stack, HAS_PSM2)) {
        d->main = endpoints_on(p, PROVIDER_PSM2, 1);
        return;
    }
    if (!stack_has(p->stack, HAS_LIBFABRIC) || text_equal(netmod, "ucx"))
        return;
    /* Built with both netmods: its files do not say which is the default. */
    if (!netmod && p->stack->source == SOURCE_PROGRAM
        && stack_has(p->stack, HAS_UCX))
        p->confidence = STACK_HINTED;
    use_libfabric(
        p,
        at_least_one(count_in(p, "MPIR_CVAR_CH4_NUM_VCIS", 1, d)
                     + count_in(p, "MPIR_CVAR_CH4_RESERVE_VCIS", 0, d)),
        d);
    d->all_cards =
        nics ? !text_equal(nics, "1")
             : version >= VERSION(4, 0, 0) && version < VERSION(4, 3, 0);
}

/* An unknown MPI is taken for the hungriest common one, Open MPI 4.1. */
struct demand hfi_demand(struct planner *p)
{
    struct demand d = {.provider = PROVIDER_PSM2};

    switch (p->stack->family) {
    case STACK_INTELMPI:
        add_intel(p, &d);
        break;
    case STACK_MPICH:
    case STACK_MVAPICH:
        add_mpich(p, &d);
        break;
    default:
        add_mtl(p, &d);
        add_btl(p, &d);
    }
    return d;
}

/* Where shares are enforced, a declaration cannot lower the count. */
int64_t hfi_endpoints(const struct planner *p, const struct demand *demand)
{
    const int64_t declared = p->settings->stack.endpoints;
    const int64_t computed = demand->main + demand->btl;

    if (declared < 0
        || (declared < computed && p->settings->omnipath.enforce_share))
        return computed;
    return declared;
}
