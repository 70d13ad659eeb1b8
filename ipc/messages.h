/* SPDX-License-Identifier: MIT */
#ifndef IPC_MESSAGES_H
#define IPC_MESSAGES_H

/* What the plugin, the monitor and the planner say to each other.
 * docs/architecture.md shows who talks to whom, and in what order. */

#include "fabric_policy/audit_log.h"
#include "fabric_policy/balance.h"
#include "fabric_policy/cpuset.h"
#include "wire.h"

/* From the plugin, first, to the monitor and to the planner. Slurm vouches for
 * all of it. Ids that a step lacks are UNKNOWN. */
struct identity {
    struct strings arguments; /* the plugin's, in plugstack.conf */
    const char *node;
    int64_t job;
    int64_t step;
    uint32_t slurm_step_id; /* which also tells a script from a step of srun */
    int64_t array_job;
    int64_t array_task;
    int64_t stepd; /* slurmstepd's process id */
    uint32_t uid;
    LIST(uint32_t) gids; /* the primary group comes first */
};

/* From the plugin to the planner, once Slurm and other plugins have finished
 * the job's environment. Slurm vouches for the numbers alone. */
struct question {
    struct strings env;
    struct strings argv;
    const char *cwd;
    const char *option; /* of --fabric-policy, or NULL */
    bool in_container;  /* by another plugin's option */
    struct {
        uint32_t nodes;
        uint32_t tasks;
        uint32_t local_tasks;
        uint32_t cpus_per_task;
        uint16_t local_cpus;
        struct cpuset job_cores;
        struct cpuset step_cores;
        uint64_t memlock_soft; /* slurmstepd's own */
        uint64_t memlock_hard;
        int64_t wait_limit_ms; /* by clock_msec(): every wait ends by then */
        int64_t
            started_usec; /* by clock_usec(), less the earlier hooks' time */
    } slurm;
};

struct variable {
    const char *name;
    const char *value; /* NULL unsets */
};

struct variables {
    struct variable *at;
    size_t count;
};

/* The variables of a task that uses one port. */
struct port_variables {
    int64_t quota;
    struct cpuset near_cpus;
    struct variables variables;
};

/* From the planner to the plugin. */
struct answer {
    int exit_status;     /* not 0: the tasks exit with it */
    uint32_t cancel_job; /* whose step to end then; 0 for none */
    const char *message; /* for the user, or NULL */
    struct variables for_step;
    bool raise_memlock;

    /* Each task takes the variables of one port, or else `without_port`. It
     * puts its local and its global rank where a value has these two marks. */
    LIST(struct port_variables) ports;
    bool ports_go_round; /* by local rank, and not by nearness and quota */
    struct variables without_port;
    const char *local_mark;
    const char *global_mark;

    /* The value is a warning, which is due if the first task lacks the name. */
    struct variables warnings;

    /* If the step ends after `closing_from_ms`, by clock_msec(), the plugin
     * waits so long for a note to the user. That is mostly empty. */
    int64_t closing_from_ms;
    int closing_wait_ms;
};

enum { MAX_CLOSING_WAIT_MS = 3000 };

/* From the plugin to the planner, after the answer. */
struct progress {
    bool has_ended;
    int exit_status;           /* if so: the highest of the tasks' */
    int taken[PLAN_MAX_PORTS]; /* if not: how many tasks chose each port */
};

/* From the planner to the monitor. */
enum order_kind {
    ORDER_LOG_TO,      /* `text` is the log's path. Only the first counts. */
    ORDER_ROOT_READER, /* the reply is a socket to a new reader */
    ORDER_USER_READER,
    ORDER_END_READERS,
    ORDER_WATCHER, /* the reply is a socket to it. Only the first counts. */
    ORDER_RECORD,  /* `text` is its body */
    ORDER_NOTE,    /* `text` is for slurmd's log */
};

/* The rest of ORDER_LOG_TO. Any string may be NULL. */
struct log_settings {
    bool to_syslog;
    const char *user_dir;
    const char *policy_hash;
    const char *policy_text; /* which is kept beside the records */
};

struct order {
    enum order_kind kind;
    const char *text;
    struct log_settings log;
    enum audit_event event; /* of ORDER_RECORD */
    const char *brief;      /* and a shorter body for syslog, or NULL */
};

/* From srun, sbatch or salloc to a planner of its own. */
enum client_task { CHECK_WORDS, CHECK_SUBMISSION, EXAMINE_PROGRAM };

struct client_request {
    enum client_task task;
    struct strings arguments; /* the plugin's */
    const char *words;        /* of --fabric-policy or its variable, or NULL */
    struct strings env;
    struct strings argv;    /* for a heterogeneous step, all of srun's words */
    struct strings options; /* those of the client's own, as "NAME=VALUE" */
    bool knows_options;
    bool is_heterogeneous;
    bool is_script;
};

struct client_reply {
    const char *text; /* the error, the objection or the hand-over; or NULL */
    bool ends_client; /* `text` is the help, or a refusal */
};

/* How srun tells the nodes the program's MPI. Under --export=NONE only names
 * that start with SLURM_ reach them. */
#define HANDOVER_VARIABLE "SLURM_FABRIC_POLICY_STACK"

/* What srun alone knows of a step's place in its job: "only" if it made the
 * allocation itself, "exact" if it takes just its tasks' CPUs. */
#define PLACE_VARIABLE "SLURM_FABRIC_POLICY_PLACE"

/* A planner starts by sending its release, so that the plugin can soon tell one
 * that is hung or is of another build. The monitor is sent the same. */
wire_f wire_release;
enum { STARTUP_MS = 3000 };

wire_f wire_identity;
wire_f wire_question;
wire_f wire_answer;
wire_f wire_progress;
wire_f wire_order;
wire_f wire_note; /* a `const char *`, to the plugin */
wire_f wire_client_request;
wire_f wire_client_reply;

#endif
