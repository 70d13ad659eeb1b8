/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_REPORT_H
#define FABRIC_POLICY_REPORT_H

/* A plan in words and in JSON. Text is safe to send to a terminal. */

#include "fabric_policy/plan.h"

/* The verdict, the budgets, then each variable with its reason. */
const char *report_text(struct arena *arena, const struct plan *plan,
                        const struct rank *rank);

/* Whether an edit only serves to bring the preload library into the ranks.
 * Where users read, the names of those make one line. */
bool report_is_for_library(const char *name, const char *rule);
const char *report_library_line(struct arena *arena, struct strings names);

/* What the user is told at launch, or "" if nothing. No final newline. */
const char *report_message(struct arena *arena, const struct plan *plan,
                           const struct rank *rank);

/* What the job has been told, so that a later plan does not repeat it. */
#define TOLD_VARIABLE "FABRIC_POLICY_TOLD"

/* Its value once this plan's message is printed, or NULL. */
const char *report_told(struct arena *arena, const struct plan *plan);

/* The few words that sum up the plan's adjustments, such as "no ofi BTL". */
const char *report_brief(struct arena *arena, const struct plan *plan);

/* One line of JSON. */
const char *report_json(struct arena *arena, const struct plan *plan,
                        const struct rank *rank);

/* Its members, for an audit record: the short ones, and the rest. */
void report_summary(struct writer *w, const struct plan *plan);
void report_details(struct writer *w, const struct plan *plan,
                    const struct rank *rank);

enum shell { SHELL_POSIX, SHELL_LUA };

/* Commands that make `edits`. */
const char *report_commands(struct arena *arena, struct edits edits,
                            enum shell shell);

#endif
