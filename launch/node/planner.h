/* SPDX-License-Identifier: MIT */
#ifndef LAUNCH_NODE_PLANNER_H
#define LAUNCH_NODE_PLANNER_H

/* The planner of one step on one node. It is neither root nor the job's user.
 * It answers the plugin, and stays until the step ends: to hold its claim, to
 * pass on its ranks' records, and to record how it ended. */

#include "../launch.h"
#include "fabric_policy/audit.h"

struct node_planner {
    struct launch launch;
    struct identity identity;
    struct question question;
    bool is_heterogeneous;
    uint32_t cancel_job; /* see struct answer */
    struct ledger ledger;

    int records_fd; /* -1 if no rank's record is expected */
    size_t record_bytes;
    bool has_dropped_record;
};

/* Tell slurmd's log (serve.c). */
void planner_note(struct node_planner *planner, const char *text);

void step_read(struct node_planner *planner);   /* step.c */
void stack_find(struct node_planner *planner);  /* stack.c; it needs the step */
void cores_count(struct node_planner *planner); /* cores.c; and the node too */

/* Make the plan, and claim its contexts in the ledger (claim.c). */
int plan_and_claim(struct node_planner *planner);

/* Cut the claim to the ports that the tasks have `taken`. */
void claim_settle(struct node_planner *planner, const int *taken);

/* The plan as the plugin applies it (answer.c). */
struct answer answer_of_plan(struct node_planner *planner);

/* rank_records.c */

/* Open the socket, and return the value of RECORDS_VARIABLE; or NULL. */
const char *rank_records_listen(struct node_planner *planner);

/* Pass on one record. False if there is no more to take for now. */
bool rank_records_take(struct node_planner *planner);

/* The body for a rank's line, or NULL if that is no record of `job`. Whose it
 * is comes from the arguments. */
const char *rank_record_rewrite(struct arena *arena, const char *line,
                                const struct identity *job, const char *user);

#endif
