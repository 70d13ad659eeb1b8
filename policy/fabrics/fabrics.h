/* SPDX-License-Identifier: MIT */
#ifndef POLICY_FABRICS_FABRICS_H
#define POLICY_FABRICS_FABRICS_H

/* What the rest of the engine knows of the fabrics: one table of concerns. */

#include "fabric_policy/health.h"
#include "plan/planner.h"

struct concern {
    unsigned fabrics; /* ON() of each fabric to which it applies */
    void (*plan)(struct planner *p);
    void (*check)(struct health *health); /* may be NULL */
    const char *const *reads;             /* globs: its budgets' variables */
};

#define ON(fabric) (1U << (fabric))
#define ON_VERBS (ON(FABRIC_INFINIBAND) | ON(FABRIC_ROCE))
#define ON_ANY (~ON(FABRIC_NONE))

extern const struct concern agent_concern, cxi_concern, efa_concern,
    fork_concern, gni_concern, ib_mpi_concern, ib_ports_concern, links_concern,
    memlock_concern, mtt_concern, omnipath_concern, truescale_concern,
    ucx_concern;

void fabrics_plan(struct planner *p);

/* Whether any budget depends on the variable. */
bool fabrics_read(const char *name);

/* Whether this is a fork-safety switch set to "0", which some readers take for
 * on. */
bool fork_switch_misleads(const char *name, const char *value);

/* Open MPI's ofi BTL, which opens an endpoint beside the MTL's (ofi_btl.c). */

/* Whether it will start. An unknown MPI is taken to have it. */
bool ofi_btl_is_on(const struct planner *p);

/* Whether one-sided calls have no component but the one that would use it. */
bool ofi_btl_carries_windows(const struct planner *p);

/* The job's own setting that needs it, for a message; or NULL. */
const char *ofi_btl_dependent(const struct planner *p);

/* Exclude it, leaving one-sided calls a component. */
bool ofi_btl_drop(struct planner *p, struct cause cause);

/* Why it stays although `setting` is `key`'s value and it does not fit. */
const char *ofi_btl_keeper(const struct planner *p, const char *key,
                           enum ofi_btl setting);

/* Whether this script's Open MPI ranks will each plan for themselves. */
bool agent_is_used(const struct planner *p);

/* Whether UCX_TLS leaves UCX an RDMA transport. */
bool ucx_may_use_rdma(const struct planner *p);

/* The contexts of an hfi1 or qib card that the step can count on. */
int64_t contexts_supply(const struct planner *p, const struct device *device);

/* Give the step a job key in `variable` if it has none (job_key.c). */
enum key_form { KEY_OPEN_MPI, KEY_UUID, KEY_HEX };

void job_key_default(struct planner *p, const char *variable,
                     enum key_form form, const char *rule);

#endif
