/* SPDX-License-Identifier: MIT */
#include "symptoms.h"

#include "fabric_policy/arena.h"

#define MEMLOCK_CURE                                                        \
    "Run \"ulimit -l\" inside the step. If it is small, the admin can set " \
    "LimitMEMLOCK=infinity for slurmd."

/* clang-format off */
#define NO_MEMLOCK(text, also) \
    {"memlock", CAUSE, text, also, NULL, \
     "The limit on locked memory is too low for the fabric's queues.", MEMLOCK_CURE}
#define NO_QUEUE_PAIRS(text) \
    {"rc-at-scale", CAUSE, text, NULL, NULL, \
     "The adapter ran out of queue pairs, probably because RC takes one for each peer.", \
     "Unset UCX_TLS, or add dc or ud to it."}
#define NO_DOORBELLS(text, also) \
    {"mlx5-doorbells", CAUSE, text, also, NULL, \
     "The adapter ran out of doorbell (UAR) pages, of which each rank takes some.", \
     "Run fewer ranks on a node, or have the admin raise the firmware's PF_LOG_BAR_SIZE."}
#define TRUE_SCALE(text) \
    {"psm-contexts-or-link", CAUSE, text, NULL, NULL, \
     "The True Scale card has no free context, or its link is down.", \
     "Check the port's state first, then look for other launches on the node."}
#define PSM2_OPEN(text) \
    {"psm2-open", VAGUE, text, NULL, NULL, \
     "PSM2 could not open an endpoint. Its advice about the link is often wrong: a shortage of contexts gives the same text.", \
     "Look for an assign_context line, and run with --fabric-policy=explain."}
#define FORKED(text, strength) \
    {"fork", strength, text, NULL, NULL, \
     "The program forked after it had registered memory, which can crash the child.", \
     "Start children with spawn or forkserver, or before MPI_Init. Silencing the warning fixes nothing."}
#define CXI_MATCHING(text) \
    {"cxi-matching", CAUSE, text, NULL, NULL, \
     "The Slingshot NIC's list for matching messages is full.", \
     "Set FI_CXI_RX_MATCH_MODE=hybrid or software."}
#define CXI_QUEUE(text) \
    {"cxi-queue", CAUSE, text, NULL, NULL, \
     "A Slingshot completion queue is too small.", "Raise FI_CXI_DEFAULT_CQ_SIZE."}
#define FOLLOWS(text) {"consequence", CONSEQUENCE, text, NULL, NULL, NULL, NULL}

const struct symptom symptoms[] = {
    {"refused", CAUSE, "fabric-policy: ", ": refused: ", NULL,
     "fabric-policy refused the step before its program started.",
     "Follow the line below that message."},
    {"hfi1-signal", CAUSE, "assign_context command failed: Interrupted system call", NULL, NULL,
     "A signal, usually a profiler's timer, interrupted the opening of a context. Contexts are not short.",
     "Build without -pg, or start the profiler after MPI_Init."},
    {"hfi1-contexts", CAUSE, "assign_context command failed: Device or resource busy", NULL, NULL,
     "The Omni-Path card had no free context: ranks x endpoints exceeded what was free.",
     "Run with --fabric-policy=on,explain. By hand: exclude Open MPI's ofi BTL, use fewer VCIs or ranks on a node, or add --exclusive."},
    TRUE_SCALE("assign_context command failed: Network is down"),
    TRUE_SCALE("can't open /dev/ipath"),
    {"hfi1-no-link", CAUSE, "no hfi units are active", NULL, NULL,
     "No Omni-Path port has a link.", "Have the admin check the cable and the fabric manager."},
    {"hfi1-not-found", CAUSE, "no PSM2 device is active", NULL, NULL,
     "PSM2 finds no active card: it is absent, down, or renamed by udev (opap...).",
     "Run fabric-policy doctor on the node."},
    {"psm2-one-endpoint", CAUSE, "Exceeded supported amount of endpoints", NULL, NULL,
     "A rank opened a second PSM2 endpoint while multi-endpoint mode was off.",
     "With Open MPI 4.1, exclude the ofi BTL whenever PSM2_MULTI_EP=0. If a second library needs the endpoint, use --fabric-policy=endpoints=2."},
    {"psm2-one-endpoint", CAUSE, "number of Tx/Rx contexts exceeds limit (1)", NULL, NULL,
     "A second library asked for an endpoint while multi-endpoint mode was off.",
     "Set PSM2_MULTI_EP=1, and declare the count with --fabric-policy=endpoints=N."},
    {"psm2-many-endpoints", CAUSE, "number of Tx/Rx contexts exceeds limit (", NULL, NULL,
     "One process opened more endpoints than the card has contexts.",
     "No launch setting helps; the application must open fewer."},
    PSM2_OPEN("PSM2 can't open hfi unit"),
    PSM2_OPEN("PSM2 was unable to open an endpoint"),
    {"psm2-job-key", CAUSE, "Error obtaining unique transport key", NULL, NULL,
     "Nothing gave PSM2 a job key.",
     "Run with --fabric-policy=on, or set OMPI_MCA_orte_precondition_transports to two 16-digit hexadecimal numbers joined by a hyphen."},
    {"psm-same-key", CAUSE, "Delete stale shared memory files", NULL, NULL,
     "Two steps used the same job key, or an earlier job left files in /dev/shm.",
     "Give each step its own key: do not export one for the whole job."},
    {"psm-shared-memory", VAGUE, "PSM could not set up shared memory segment", NULL, NULL,
     "PSM could not make its shared memory. The cause is not known, but it is not a shortage of contexts.",
     "Check the free space in /dev/shm."},
    {"psm3-foreign-nic", CAUSE, "PSM3 can't open nic unit", NULL, NULL,
     "libfabric's psm3 provider tried an adapter that it cannot drive. This is not about Omni-Path.",
     "Set FI_PROVIDER=^psm3, and check the limit on locked memory."},
    {"fork-huge-pages", CAUSE, "Application is using HUGE pages", NULL, NULL,
     "Fork safety is on, and cannot protect huge pages as it is.",
     "Use --fabric-policy=fork=off, or set RDMAV_HUGEPAGES_SAFE=1, which is slow and not always enough."},
    NO_MEMLOCK("ibv_create_cq", "Cannot allocate memory"),
    NO_MEMLOCK("cannot create cq", NULL),
    NO_MEMLOCK("Failure to post internal receive buffers", NULL),
    NO_DOORBELLS("ibv_open_device", "Cannot allocate memory"),
    NO_DOORBELLS("ALLOC_UAR", NULL),
    {"mlx5-memory-keys", CAUSE, "CREATE_MKEY", "limits exceeded", NULL,
     "The adapter ran out of memory keys: ranks cached too many registered regions.",
     "Use Open MPI 4.1 or later, or have the admin set infiniband.regions. UCX_IB_REG_METHODS=direct turns the cache off."},
    {"registration", CAUSE, "ibv_reg_mr", "Cannot allocate memory", NULL,
     "Memory could not be registered: the limit on locked memory if that is finite, and otherwise the adapter's keys.",
     MEMLOCK_CURE " If it is unlimited, look for CREATE_MKEY in the kernel log."},
    {"mlx4-mtt", WARNING, "registering part of your physical memory", NULL, NULL,
     "The mlx4 translation table is too small. If the driver has no log_num_mtt parameter, this is a false alarm.",
     "fabric-policy doctor gives the module parameters."},
    NO_QUEUE_PAIRS("failed to create qp"),
    NO_QUEUE_PAIRS("mlx5dv_devx_obj_create(QP) failed"),
    {"ucx-ethernet-port", CAUSE, "ibv_create_ah", "dgid=::ffff:", NULL,
     "UCX chose an Ethernet port.", "Name the InfiniBand ports in UCX_NET_DEVICES."},
    {"tcp-over-bridge", CAUSE, "dest_addr=172.17.0.1", NULL, NULL,
     "UCX ran over TCP, and chose a container bridge.",
     "Find out why it has no RDMA: \"ucx_info -d\" should list the adapter."},
    {"ucx-no-transport", CAUSE, "no active messages transport", NULL, NULL,
     "UCX has no network transport enabled.", "Unset UCX_TLS and UCX_NET_DEVICES, or correct them."},
    {"pml-ucx-no-device", CAUSE, "PML ucx cannot be selected", NULL, NULL,
     "pml=ucx was forced on a node with no adapter that UCX can use.", "Unset OMPI_MCA_pml."},
    {"openib-warning", WARNING, "error initializing an OpenFabrics device", NULL, NULL,
     "The old openib BTL complained. That is harmless when UCX carries the traffic.",
     "Add openib to the exclusions in OMPI_MCA_btl."},
    {"psm3-foreign-nic", CAUSE, "OFI Libfabric library call (fi_endpoint)", NULL, "Invalid argument",
     "libfabric chose a provider that cannot drive the adapter, usually psm3 on a Mellanox card.",
     "Set FI_PROVIDER=^psm3, or exclude ofi from OMPI_MCA_mtl and OMPI_MCA_btl."},
    {"efa-queue-pairs", CAUSE, "OFI Libfabric library call (fi_endpoint)", NULL, "Cannot allocate memory",
     "libfabric could not open an endpoint. On EFA, the NIC has run out of queue pairs.",
     "Run fewer ranks on a node, or exclude Open MPI's ofi BTL."},
    {"ofi-endpoint", VAGUE, "OFI Libfabric library call (fi_endpoint)", NULL, NULL,
     "libfabric could not open an endpoint.", "Run again with FI_LOG_LEVEL=warn for the reason."},
    {"efa-fork", CAUSE, "libfabric EFA provider is operating in", NULL, NULL,
     "The program forked, and the EFA provider ends the job for that, even on nodes without EFA.",
     "Use --fabric-policy=fork=on on EFA nodes; elsewhere set RDMAV_FORK_SAFE=1."},
    FORKED("segmentation fault encountered in worker", VAGUE),
    FORKED("mpi_warn_on_fork", WARNING),
    {"gni-resource", CAUSE, "GNI_RC_ERROR_RESOURCE", NULL, NULL,
     "The Aries NIC ran out of a resource.", "Add --exclusive, or run fewer ranks on a node."},
    CXI_MATCHING("LE resources not recovered"),
    CXI_MATCHING("failure to append LE"),
    {"cxi-no-vni", CAUSE, "cxip_gen_auth_key failed", NULL, NULL,
     "The step has no Slingshot network id, as is usual on one node.", "Add --network=single_node_vni."},
    {"cxi-rgids", CAUSE, "Failed to allocate LNI", NULL, NULL,
     "The Slingshot NIC ran out of resource groups.",
     "Run fewer ranks on a node. Slurm 25.05 and later share the groups."},
    CXI_QUEUE("completion queue exhaustion"),
    CXI_QUEUE("Event Queue overflow detected"),
    FOLLOWS("PML add procs failed"),
    FOLLOWS("Destination is unreachable"),
};
/* clang-format on */

const size_t symptom_count = COUNT_OF(symptoms);
