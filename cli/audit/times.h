/* SPDX-License-Identifier: MIT */
#ifndef CLI_AUDIT_TIMES_H
#define CLI_AUDIT_TIMES_H

/* Times, in seconds since 1970. The log is in UTC. People type and read local
 * time, as they do with sacct. */

#include "fabric_policy/number.h"
#include "fabric_policy/text.h"

enum bound { LOWER_BOUND, UPPER_BOUND };

/* A record's "2026-03-01T14:00:00Z", or UNKNOWN. A tool that has carried it may
 * have added a fraction, or given it another zone. */
int64_t time_of_record(const char *text);

/* An age such as 7d, or a date with or without a time and a zone; or UNKNOWN.
 * As an upper bound, a day means all of it. */
int64_t time_of_option(const char *text, enum bound bound);

/* Local time with its offset, in a form that time_of_option() reads. */
const char *time_text(struct arena *arena, int64_t seconds);

#endif
