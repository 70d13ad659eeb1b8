/* SPDX-License-Identifier: MIT */
#ifndef POLICY_STEP_HOSTLIST_H
#define POLICY_STEP_HOSTLIST_H

/* Walking a host list as Slurm writes them: "a1,n[01-04,07]". */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A name as a prefix and its closing digits. */
struct host {
    const char *prefix;
    size_t prefix_len;
    int64_t number; /* UNKNOWN if it has none */
};

/* Start with {.rest = list}. */
struct hostlist {
    const char *rest;
    struct host host;
    int64_t last; /* of the current range */
    bool in_brackets;
};

/* Move `host` on. False at the end, or where the list is malformed. */
bool hostlist_next(struct hostlist *list);
bool host_equal(const struct host *a, const struct host *b);

#endif
