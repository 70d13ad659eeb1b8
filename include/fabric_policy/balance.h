/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_BALANCE_H
#define FABRIC_POLICY_BALANCE_H

/* Spreading a node's ranks over its ports. The planner does it to forecast, and
 * each task for itself once Slurm has bound it. */

#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

enum { PLAN_MAX_PORTS = 32 };

/* The most ranks that may choose each port. */
struct quotas {
    int64_t of_port[PLAN_MAX_PORTS];
    size_t count;
};

/* The least taken port that has room, if possible among those whose bit is set
 * in `near`. -1 if none has room. */
int balance_choose(const struct quotas *quotas, const int *taken,
                   uint32_t near);

/* Choose, and count the choice in `taken`, which other processes share. */
int balance_take(const struct quotas *quotas, atomic_int *taken, uint32_t near);

#endif
