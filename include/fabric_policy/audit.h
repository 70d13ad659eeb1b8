/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_AUDIT_H
#define FABRIC_POLICY_AUDIT_H

/* The bodies of audit records; audit_line() gives one its head. */

#include "fabric_policy/audit_log.h"
#include "fabric_policy/usage.h"

/* Who else may give the plan of ranks. Either goes by the job's own word. */
#define REPORTED_BY_USER "user" /* the ranks, which planned for themselves */
#define REPORTED_BY_WATCHER "watcher" /* they ran untouched, and were seen */

/* Whose step a record is about. Ids that it lacks are UNKNOWN. */
struct audit_subject {
    const struct step *step;
    int64_t array_job;
    int64_t array_task;
    struct strings missed;   /* the inputs that were late, or failed */
    const char *reported_by; /* NULL for a step's own planner */
};

struct audit_ending {
    int exit_status;
    const struct usage *usage; /* NULL if the step was not watched */
    const char *notice;        /* of a shortage, or of TCP; or NULL */
};

/* Each returns a JSON object on one line, or NULL if memory ran out. */
const char *audit_plan(struct arena *arena, const struct audit_subject *subject,
                       const struct request *request, const struct plan *plan,
                       int64_t usec);
/* A plan without its long members, for a syslog that cannot take them. */
const char *audit_plan_briefly(struct arena *arena,
                               const struct audit_subject *subject,
                               const struct policy *policy,
                               const struct plan *plan);
const char *audit_end(struct arena *arena, const struct audit_subject *subject,
                      const struct plan *plan,
                      const struct audit_ending *ending);
const char *audit_error(struct arena *arena,
                        const struct audit_subject *subject, bool refused,
                        const char *error);

bool audit_wants(const struct plan *plan);

#endif
