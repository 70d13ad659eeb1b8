/* SPDX-License-Identifier: MIT */
#ifndef LAUNCH_LAUNCH_H
#define LAUNCH_LAUNCH_H

/* Gathering what plan_compute() needs. The planner on a node (node/), a rank
 * that plans for itself (rank/) and a client's planner (client.c) all do it
 * with these. One that returns -1 has said why in launch->error. */

#include "fabric_policy/examine.h"
#include "fabric_policy/plan.h"
#include "inputs.h"
#include "install.h"

struct launch {
    struct arena *arena;
    struct inputs inputs;
    struct setup setup;
    struct fp_error error;

    struct policy policy;
    const char *policy_text; /* of all its files; NULL if it was not read */
    bool policy_was_late;    /* and had no memo */
    struct node node;
    bool node_is_live;    /* and not from its memo */
    unsigned verbs_asked; /* enum verbs_query */
    struct step step;
    struct stack stack;
    struct request request;
    struct plan plan;
};

/* It starts with the default policy, and a node, a step and a stack of which
 * nothing is known. `monitor_fd` is -1 where there is no monitor. */
void launch_init(struct launch *launch, struct arena *arena, int monitor_fd);

/* plan_compute() in `arena`, and again if libibverbs can add what the plan
 * wanted. */
int launch_plan(struct launch *launch, struct arena *arena);

/* site.c */

/* Find the plugin's line as Slurm does, and take its arguments. Return 1 if
 * there is one, and 0 if the defaults apply. */
int launch_read_plugstack(struct launch *launch, const struct sources *sources);
int launch_read_policy(struct launch *launch);

/* Tell the step whether its ranks could plan for themselves. */
void launch_find_tool(struct launch *launch);

/* hardware.c */

void launch_ask_for_node(struct launch *launch);
int launch_await_node(struct launch *launch);

/* Read the free counts again. If that fails, they are left as they were. */
void launch_refresh_counts(struct launch *launch);

/* The node's size as slurm.conf declares it, or else as it is. */
struct node_size launch_read_node_size(struct launch *launch);

/* Add to the node what libibverbs says; `queries` is of enum verbs_query. */
void launch_read_verbs(struct launch *launch, unsigned queries);

/* names.c */

/* Name the user and the groups, if a rule tests them. */
int launch_read_names(struct launch *launch, const struct identity *user);

/* Name the user for a record, if that can be done. */
void launch_name_user(struct launch *launch, const struct identity *user);

/* The step's user, groups and limit on locked memory are this process's. */
int launch_describe_self(struct launch *launch);

/* program.c */

struct program {
    struct command command;
    struct strings env;      /* it ends with NULL */
    struct strings programs; /* see struct examiner */
    const char *cwd;         /* NULL for the reader's own */
    bool mpi_is_named;
    bool wants_evidence;
};

struct finding {
    struct examination result;
    struct evidence evidence;
};

/* The program of the step as it stands. */
struct program launch_program(const struct launch *launch);

/* False only if the program shows no MPI, and the job names none. */
bool launch_may_use_mpi(const struct launch *launch);

/* Whatever fails, the stack is usable, and has a gap. */
struct finding launch_examine(struct launch *launch, struct program program);

/* False only if it is sure that this node has other files. */
bool launch_has_same_files(struct launch *launch, struct evidence evidence);

/* A stack that comes this way is a valid one. */
void wire_stack(struct wire *wire, struct stack *stack);

/* What passes from the user's reader to the planner, for the fuzzer. */
wire_f wire_finding;

/* The planner's commands. Each returns its exit status. */
int serve_node(struct arena *arena);   /* node/serve.c */
int serve_client(struct arena *arena); /* client.c */

/* The reply to CHECK_SUBMISSION, for a policy that was read (submit.c). */
struct client_reply check_submission(struct launch *launch,
                                     const struct client_request *request);

#endif
