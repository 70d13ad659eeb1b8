/* SPDX-License-Identifier: MIT */
#ifndef POLICY_FABRICS_OMNIPATH_HFI_H
#define POLICY_FABRICS_OMNIPATH_HFI_H

/* Omni-Path: the parts of the hfi1 context budget. */

#include "fabrics/fabrics.h"

/* What one rank opens, going by the stack and the environment. */
struct demand {
    enum provider provider; /* of the endpoints that carry messages */
    int64_t main;           /* endpoints that take a context, for messages */
    int64_t btl;            /* and for Open MPI's ofi BTL */
    bool has_mtl;           /* beside the BTL, even if it takes no context */
    bool via_libfabric;
    bool multi_ep_by_default; /* libfabric's psm2 provider starts first */
    bool all_cards;           /* MPICH opens every card */
    const char *multiplier;   /* the variable that asks for more endpoints */
};

struct demand hfi_demand(struct planner *p);

/* The endpoints of one rank, as declared or else as computed. */
int64_t hfi_endpoints(const struct planner *p, const struct demand *demand);

/* PROVIDER_PSM2 or PROVIDER_OPX, by the policy and the cards. */
enum provider hfi_site_provider(const struct planner *p);

/* How the ranks can use the contexts. */
struct choices {
    struct usage as_is;
    bool as_is_works;    /* given enough contexts */
    struct usage least;  /* of the sharing that can be turned on */
    int64_t levels;      /* 0 if none can */
    const char *blocker; /* what rules out sharing, or more of it */
    bool blocker_is_variable;
    bool btl_dropped; /* so any sharing in `as_is` is the plan's doing */
};

struct provider_ops {
    const char *unit_variable;
    struct choices (*choices)(struct planner *p, const struct demand *demand,
                              int64_t contexts);
    /* Set what the ranks need in order to use the contexts as `usage` says. */
    void (*apply)(struct planner *p, const struct demand *demand,
                  const struct choices *choices, const struct usage *usage,
                  const char *reason);
    void (*set_key)(struct planner *p);
};

extern const struct provider_ops psm2_ops, opx_ops;

static inline bool usage_equal(const struct usage *a, const struct usage *b)
{
    return a->endpoints == b->endpoints && a->groups == b->groups
           && a->per_context == b->per_context;
}

/* A PSM2 switch: on, off, or not set. */
enum maybe psm2_switch(const struct planner *p, const char *name);

/* Whether PSM2_MULTI_EP is set so that libfabric cannot turn it on. */
bool psm2_multi_ep_is_off(const struct planner *p);

/* Whether the job has said how far its contexts are to be shared. */
bool psm2_job_sets_sharing(const struct planner *p);

/* Whether PSM2_DEVICES lets PSM2 open a card. */
bool psm2_uses_cards(const struct planner *p);

/* The cards that the step can use, and its ranks on them (pool.c). */
struct pool {
    struct cards cards;
    int64_t supply[PLAN_MAX_CARDS];
    int64_t smallest;        /* card's contexts */
    bool rails;              /* each rank opens every card */
    bool near_rails;         /* or every near one */
    bool pinnable;           /* the plan may choose each rank's card */
    const char *restriction; /* the variable that decides on the cards */
    const char *way_out;     /* if unsetting that would not help */
};

/* One entry for each active card, whichever of its ports is live. */
struct cards hfi_cards(const struct planner *p);

size_t hfi_count_installed(const struct planner *p);

struct pool pool_open(struct planner *p, const struct demand *demand,
                      const struct provider_ops *ops);

/* Seat the ranks. Return the contexts they take in all, or UNKNOWN if a card
 * would overflow. */
int64_t pool_place(const struct planner *p, struct pool *pool,
                   const struct usage *usage);

/* The same, but on one card if that has room: a group that is split between
 * cards takes a context on each. */
int64_t pool_pack(const struct planner *p, struct pool *pool,
                  const struct usage *usage);

/* Seat them by nearness alone, as if the cards had no limit. */
void pool_place_freely(const struct planner *p, struct pool *pool);

/* The most contexts that the step should take, if it has `cores` of
 * the node. */
int64_t pool_share(const struct planner *p, int64_t cores);

/* A step's budget in the making. */
struct fitting {
    struct demand demand;
    const struct provider_ops *ops;
    struct pool pool;
    struct choices choices;
};

/* Read the demand, the cards and the choices from the present environment. */
struct fitting fitting_survey(struct planner *p);

/* The contexts that the step would need on a node of any size. */
int64_t fitting_least_need(const struct planner *p, const struct fitting *f);

/* Drop the ofi BTL if the step needs that. Return whether it was dropped. */
bool btl_settle(struct planner *p, struct fitting *f);

/* Why the job's own settings cannot work beside the ofi BTL, or NULL. */
const char *btl_conflict(const struct planner *p, const struct demand *demand);

/* Record why the step does not fit. */
void explain_unfit(struct planner *p, const struct fitting *f);
void explain_over_share(struct planner *p, int64_t need, int64_t share);

/* Warn a step that runs although some ranks find no context. */
void explain_errors(struct planner *p, const struct fitting *f);

void explain_conflict(struct planner *p, const struct fitting *f,
                      const char *conflict);

void ladder_plan(struct planner *p);

#endif
