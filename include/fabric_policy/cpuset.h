/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_CPUSET_H
#define FABRIC_POLICY_CPUSET_H

/* A set of CPU or core numbers. It has a fixed size so that it can cross a
 * pipe, and the layout of the kernel's affinity mask. */

#include <stdint.h>

#include "fabric_policy/arena.h"

enum { CPUSET_SIZE = 4096 };

struct cpuset {
    unsigned long bits[CPUSET_SIZE / (8 * sizeof(unsigned long))];
};

/* Read a list such as "0-3,8". False, and an empty set, if it is not one. */
bool cpuset_parse(struct cpuset *set, const char *list);
const char *cpuset_format(struct arena *arena, const struct cpuset *set);

/* Numbers outside the set's range are ignored. */
void cpuset_add_range(struct cpuset *set, int64_t first, int64_t count);
bool cpuset_has(const struct cpuset *set, int64_t number);
int64_t cpuset_count(const struct cpuset *set);
int64_t cpuset_overlap(const struct cpuset *a, const struct cpuset *b);

/* The lowest member above `after`, or UNKNOWN. */
int64_t cpuset_next(const struct cpuset *set, int64_t after);

/* The CPUs that this process may run on; empty if the kernel will not say. */
struct cpuset cpuset_of_process(void);

#endif
