/* SPDX-License-Identifier: MIT */
#ifndef POLICY_FABRICS_INFINIBAND_IB_H
#define POLICY_FABRICS_INFINIBAND_IB_H

/* InfiniBand and RoCE. The libraries choose well on a healthy node, and fall
 * back to TCP on a sick one. So nothing here is set unless a budget binds, the
 * site asks, or a job is known to fail without it. */

#include "fabrics/fabrics.h"

/* The ways to the adapters. */
extern const struct access ib_access;

/* UCX_TLS, the list of UCX's transports (ucx_tls.c). */

enum ucx_family { UCX_RC, UCX_DC, UCX_UD };

/* Whether the list leaves any transport of the family. */
bool ucx_allows(const char *tls, enum ucx_family family);

/* Whether the job's list leaves UCX an RDMA transport. */
bool ucx_may_use_rdma(const struct planner *p);

/* Whether the list leaves TCP, and the list changed so that it does. */
bool ucx_allows_tcp(const char *tls);
const char *ucx_with_tcp(const struct planner *p, const char *tls);

/* The list with RC replaced by UD. DC is added or excluded as `wants_dc` says,
 * but one that the list names stays, and so does all that is not RDMA. */
const char *ucx_without_rc(const struct planner *p, const char *tls,
                           enum maybe wants_dc);

/* After a change of the list, keep large messages on RDMA. */
void ucx_keep_tcp_in_reserve(struct planner *p, const char *rule);

/* Warn of a list that loses what the job probably wants. */
void ucx_check_list(struct planner *p, bool has_dc);

/* Which ports the job uses (ports.c). */

/* Set the plan's ports, and keep UCX and NCCL to them if the site has chosen.
 */
void ib_choose_ports(struct planner *p);

/* On a node whose ports for jobs are all down, leave its peers a way to it. */
void ib_plan_without_link(struct planner *p);

/* Every port that the ranks may open: the plan's, or all if they were not kept
 * to those. */
struct ports ib_ports_in_use(const struct planner *p);

/* Whether all of the node's InfiniBand and RoCE ports for jobs pass the test.
 * Those that are down count too, so that all nodes get one answer. */
bool ib_all_ports(const struct planner *p,
                  bool (*test)(const struct device *device));

void ib_check_ports(struct health *health);

/* Components that claim an adapter wrongly, or not at all (components.c). */

void ib_steer_libfabric(struct planner *p);
void ib_steer_open_mpi(struct planner *p);

/* The budgets. */

/* What a step puts on the adapters. */
struct ib_load {
    struct mpi_use use;
    bool on_ucx; /* it may send through UCX's RDMA transports */
    struct ports ports;
};

/* Whether UCX registers each buffer twice with the adapter. Whether an mlx5 has
 * all that newer releases need for it cannot be read (relaxed_ordering.c). */
enum maybe ib_relaxes_ordering(const struct planner *p,
                               const struct device *device);

/* queue_pairs.c */
void ib_fit_queue_pairs(struct planner *p, const struct ib_load *load);

/* registration.c */
void ib_fit_registrations(struct planner *p, const struct ib_load *load);
void ib_check_mtt(struct health *health);

#endif
