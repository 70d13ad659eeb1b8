/* SPDX-License-Identifier: MIT */
#ifndef CLI_AUDIT_FILTER_H
#define CLI_AUDIT_FILTER_H

/* Which records a query is about. */

#include "record.h"

struct filter {
    const char *job; /* JOB, JOB.STEP, or an array's id */
    const char *user;
    const char *node; /* a host list or a glob */
    unsigned verdicts;
    const char *since;
    const char *until;
};

/* Check the values, and turn the times into the log's own form. */
int filter_prepare(struct arena *arena, struct filter *filter,
                   struct fp_error *err);
bool filter_accepts(const struct filter *filter, const struct record *record);

#endif
