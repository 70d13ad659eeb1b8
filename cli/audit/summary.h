/* SPDX-License-Identifier: MIT */
#ifndef CLI_AUDIT_SUMMARY_H
#define CLI_AUDIT_SUMMARY_H

/* fabric-policy audit --summary */

#include "jobs.h"
#include "reader.h"

/* NULL if memory ran out. `jobs` is for the caller to fill. */
struct summary *summary_create(struct arena *arena, const struct jobs *jobs);

/* Count a plan record. */
void summary_add(struct summary *summary, const struct record *record);

/* Count what an end record has measured. */
void summary_add_end(struct arena *scratch, struct summary *summary,
                     const struct record *record);

void summary_print(struct summary *summary, const struct reader *reader,
                   enum format format);

#endif
