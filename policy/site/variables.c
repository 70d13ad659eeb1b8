/* SPDX-License-Identifier: MIT */
/* What is known about fabric variables: their names, and values that
 * do harm. */
#include "fabrics/fabrics.h"
#include "site.h"

/* Common names only. One that is far from all of them is taken on trust. */
static const char *const known_names[] = {
    "CXI_FORK_SAFE",
    "CXI_FORK_SAFE_HP",
    "FI_CXI_DEFAULT_CQ_SIZE",
    "FI_CXI_DEFAULT_RX_SIZE",
    "FI_CXI_DEFAULT_TX_SIZE",
    "FI_CXI_DEVICE_NAME",
    "FI_CXI_OFLOW_BUF_SIZE",
    "FI_CXI_REQ_BUF_SIZE",
    "FI_CXI_RX_MATCH_MODE",
    "FI_EFA_FORK_SAFE",
    "FI_EFA_IFACE",
    "FI_EFA_USE_DEVICE_RDMA",
    "FI_EFA_USE_HUGE_PAGE",
    "FI_LOG_LEVEL",
    "FI_MR_CACHE_MAX_COUNT",
    "FI_MR_CACHE_MAX_SIZE",
    "FI_MR_CACHE_MONITOR",
    "FI_OPX_CONTEXT_SHARING",
    "FI_OPX_ENDPOINTS_PER_HFI_CONTEXT",
    "FI_OPX_HFI_SELECT",
    "FI_OPX_UUID",
    "FI_PROVIDER",
    "FI_PROVIDER_PATH",
    "FI_PSM2_CONN_TIMEOUT",
    "FI_PSM2_UUID",
    "FI_PSM3_CONN_TIMEOUT",
    "FI_PSM3_UUID",
    "HFI_SELECTION_ALG",
    "HFI_UNIT",
    "I_MPI_FABRICS",
    "I_MPI_OFI_PROVIDER",
    "I_MPI_THREAD_MAX",
    "I_MPI_THREAD_SPLIT",
    "IBV_FORK_SAFE",
    "MPI_IBV_NO_FORK_SAFE",
    "MPI_LOCALNRANKS",
    "MPI_LOCALRANKID",
    "MPI_PAGE_ALIGN_MEM",
    "MPICH_OFI_NIC_POLICY",
    "MPIR_CVAR_CH4_NETMOD",
    "MPIR_CVAR_CH4_NUM_VCIS",
    "MPIR_CVAR_CH4_OFI_MAX_NICS",
    "MPIR_CVAR_CH4_RESERVE_VCIS",
    "NCCL_CROSS_NIC",
    "NCCL_IB_HCA",
    "NCCL_IB_SL",
    "NCCL_IB_TC",
    "NCCL_SOCKET_IFNAME",
    "OMPI_MCA_bml",
    "OMPI_MCA_btl",
    "OMPI_MCA_btl_openib_allow_ib",
    "OMPI_MCA_btl_tcp_if_exclude",
    "OMPI_MCA_btl_tcp_if_include",
    "OMPI_MCA_coll",
    "OMPI_MCA_coll_hcoll_enable",
    "OMPI_MCA_ess",
    "OMPI_MCA_fbtl",
    "OMPI_MCA_fcoll",
    "OMPI_MCA_fs",
    "OMPI_MCA_io",
    "OMPI_MCA_mpi_leave_pinned",
    "OMPI_MCA_mpi_warn_on_fork",
    "OMPI_MCA_mtl",
    "OMPI_MCA_oob",
    "OMPI_MCA_oob_tcp_if_exclude",
    "OMPI_MCA_oob_tcp_if_include",
    "OMPI_MCA_op",
    "OMPI_MCA_orte_precondition_transports",
    "OMPI_MCA_osc",
    "OMPI_MCA_plm",
    "OMPI_MCA_pmix",
    "OMPI_MCA_pml",
    "OMPI_MCA_ras",
    "OMPI_MCA_rml",
    "OMPI_MCA_smsc",
    "OMPI_MCA_spml",
    "PSM2_CUDA",
    "PSM2_DEVICES",
    "PSM2_MAX_CONTEXTS_PER_JOB",
    "PSM2_MULTI_EP",
    "PSM2_MULTIRAIL",
    "PSM2_MULTIRAIL_MAP",
    "PSM2_RANKS_PER_CONTEXT",
    "PSM2_SHAREDCONTEXTS",
    "PSM2_SHAREDCONTEXTS_MAX",
    "PSM3_CUDA",
    "PSM3_DEVICES",
    "PSM3_MULTI_EP",
    "PSM3_MULTIRAIL",
    "PSM3_MULTIRAIL_MAP",
    "PSM3_NIC",
    "PSM3_RDMA",
    "PSM_DEVICES",
    "PSM_RANKS_PER_CONTEXT",
    "PSM_SHAREDCONTEXTS",
    "PSM_SHAREDCONTEXTS_MAX",
    "RDMAV_FORK_SAFE",
    "RDMAV_HUGEPAGES_SAFE",
    "UCC_TLS",
    "UCX_IB_FORK_INIT",
    "UCX_IB_REG_METHODS",
    "UCX_LOG_LEVEL",
    "UCX_MAX_RMA_RAILS",
    "UCX_MAX_RNDV_RAILS",
    "UCX_NET_DEVICES",
    "UCX_NUM_EPS",
    "UCX_NUM_PPN",
    "UCX_RCACHE_ENABLE",
    "UCX_RCACHE_MAX_REGIONS",
    "UCX_RCACHE_MAX_SIZE",
    "UCX_RNDV_SCHEME",
    "UCX_RNDV_THRESH",
    "UCX_TLS",
    "UCX_WARN_UNUSED_ENV_VARS",
    "UCX_ZCOPY_THRESH",
    NULL,
};

/* Both columns are globs. The first row that matches is reported. */
static const struct {
    const char *name;
    const char *value;
    const char *harm;
} harmful[] = {
    {"FI_GNI_*", "*",
     "libfabric's gni provider reads no such variable; use gni.mr_mode"},
    {"RDMAV_HUGEPAGES_SAFE", "*",
     "any value, 0 too, makes registration far slower, and it breaks EFA"},
    {"IBV_FORK_SAFE", "*",
     "it crashes forked children that work without it; use fork_safety"},
    {"RDMAV_FORK_SAFE", "*",
     "it crashes forked children that work without it; use fork_safety"},
    {"PSM2_MULTI_EP", "[0Nn]*",
     "alone it breaks Open MPI 4.1 at any size; the budget sets it when that "
     "is safe"},
    {"PSM2_MULTI_EP", "[1-9Yy]*",
     "it rules out context sharing for every job it reaches"},
    {"PSM2_MULTI_EP", "*",
     "PSM2 ignores on, off, true and false; write 0 or 1"},
    {"PSM2_SHAREDCONTEXTS", "[OoTtFf]*",
     "PSM2 ignores on, off, true and false; write 0 or 1"},
    {"PSM2_RANKS_PER_CONTEXT", "*",
     "jobs fail where it cannot be met, and share when there is no need"},
    {"PSM2_MAX_CONTEXTS_PER_JOB", "0", "0 means one context, not no limit"},
    {"PSM2_DEVICES", "self,shm", "no job can then leave its node"},
    {"OMPI_MCA_[bmp][tm]l", "*,^*",
     "a ^ is allowed only at the start; MPI_Init fails"},
    {"OMPI_MCA_[bmp][tm]l", "* *", "blanks are not trimmed; MPI_Init fails"},
    {"OMPI_MCA_[bmp][tm]l", "^*",
     "it replaces the list in Open MPI's parameter files; use exclude"},
    {"OMPI_MCA_pml", "ucx",
     "MPI_Init fails on a node without an active adapter; it is set where it "
     "works"},
    {"OMPI_MCA_btl_tcp_if_exclude", "[!1l]*",
     "it replaces the default, so list 127.0.0.1/8 first"},
    {"OMPI_MCA_mpi_warn_on_fork", "0",
     "it hides the warning and fixes nothing"},
    {"OMPI_MCA_btl_openib_allow_max_memory_registration", "0",
     "Open MPI 2.0 to 4.1 then misread the table's size"},
    {"OMPI_MCA_btl_ofi_disable_sep", "*", "it saves no context"},
    {"OMPI_MCA_btl_ugni_cdm_flags", "*",
     "it turns off the automatic choice of FMA sharing"},
    {"UCX_TLS", "*,^*", "a ^ is allowed only at the start"},
    {"UCX_TLS", "[!^]*",
     "a positive list drops the transports it omits, GPU copies too, and can "
     "defeat UCX's own switch at scale"},
    {"UCX_RCACHE_MAX_*", "*[.i]*[GMKB]",
     "UCX rejects this form; give a plain number"},
    {"UCX_IB_RCACHE_MAX_*", "*", "UCX 1.16 and later ignore it; drop the IB_"},
    {"FI_EFA_USE_DEVICE_RDMA", "1", "it aborts jobs on devices without RDMA"},
    {"FI_MR_CACHE_MONITOR", "memhooks",
     "it can deadlock; prefer kdreg2 or userfaultfd"},
    {"*", "*$[A-Za-z_]*",
     "no shell reads the value; facts are written like ${local_rank}"},
    {"NCCL_IB_HCA", "[!=^]*",
     "without a leading = the names are prefixes: mlx5_1 matches mlx5_10"},
};

static const char *harm_of(const struct action *action)
{
    if (action->verb != ACTION_DEFAULT && action->verb != ACTION_FORCE)
        return NULL;
    if (fork_switch_misleads(action->name, action->value))
        return "some readers take any value as on; unset it instead";
    for (size_t i = 0; i < COUNT_OF(harmful); i++)
        if (text_matches(action->name, harmful[i].name)
            && text_matches(action->value, harmful[i].value))
            return harmful[i].harm;
    return NULL;
}

void variable_lint(const struct action *action, struct problems *problems)
{
    const char *nearest = text_nearest(action->name, names_list(known_names));
    const char *harm = harm_of(action);

    if (harm)
        problem_warn(problems, action->place, "%s=%s: %s", action->name,
                     text_brief(problems->arena, action->value), harm);
    else if (nearest && !text_equal(nearest, action->name))
        problem_warn(problems, action->place,
                     "%s is not a known variable (did you mean %s?)",
                     action->name, nearest);
}
