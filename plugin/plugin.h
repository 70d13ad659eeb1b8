/* SPDX-License-Identifier: MIT */
#ifndef PLUGIN_PLUGIN_H
#define PLUGIN_PLUGIN_H

/* The Slurm side: hooks in, variables out.
 *
 * Any file may be on a dead server, and a slurmstepd that hangs drains its
 * node. So the plugin opens none, and decides nothing. It asks a planner, which
 * is another program, and applies the answer. */

#include <slurm/spank.h>

#include "fabric_policy/number.h"
#include "fabric_policy/setup.h"
#include "ipc/messages.h"

#define LOG_PREFIX "fabric-policy: "

/* Which ports a step's tasks have chosen. They share it. */
struct choices {
    atomic_int taken[PLAN_MAX_PORTS];
    atomic_uint tasks; /* that have chosen */
};

/* One step on one node. slurmstepd serves a single step, and its tasks inherit
 * a copy of this. srun, sbatch and salloc use only the first few members. */
struct launch {
    struct arena arena;
    struct identity identity;
    struct setup setup;
    const char *option; /* of --fabric-policy, or NULL */

    bool is_heterogeneous; /* in srun, as far as that shows */

    bool in_container; /* by another plugin's option */
    bool active;       /* the step is to be planned */
    int64_t usec;      /* spent in hooks so far */
    uint32_t tasks;    /* on this node */
    int monitor_fd;
    int planner_fd;
    struct fp_error error; /* why the planner cannot be asked */
    struct answer answer;
    struct choices *choices;
    uint32_t tasks_exited;
    int worst_status;
};

/* In srun, sbatch and salloc (client.c). */

/* Print why the job's words are wrong and return -1; or, for "help", print it
 * and exit. `origin` names where they were given. */
int client_check_words(struct launch *launch, const char *words,
                       const char *origin);

/* Called once the client's options are read. It may exit, if the policy does
 * not take a job that no node could run. */
void client_prepare(struct launch *launch);

/* Called once srun has its step. */
void client_hand_over(spank_t sp, struct launch *launch);

/* In slurmstepd (launch.c), in this order. */
void launch_open(spank_t sp, struct launch *launch);
void launch_plan(spank_t sp, struct launch *launch);
void launch_task_exited(spank_t sp, struct launch *launch);
void launch_close(struct launch *launch);

/* Close this process's sockets to the monitor and the planner. */
void launch_hang_up(struct launch *launch);

/* The job's environment (job_env.c): for all tasks, and then in each. */
void env_apply_to_step(spank_t sp, const struct launch *launch);
void env_apply_to_task(spank_t sp, struct launch *launch);

/* SPANK's items (items.c). A number that Slurm does not have is 0. */
uint32_t items_number(spank_t sp, spank_item_t which);
const char *const *items_env(spank_t sp);
struct strings items_argv(spank_t sp);
bool items_in_container(spank_t sp);

/* Fill in whose step it is, and which. False if Slurm does not say. */
bool items_identify(spank_t sp, struct launch *launch);

/* All of the question that the items give. */
struct question items_question(spank_t sp);

/* Slurm waits for the processes in a step's cgroups, and drains the node if one
 * is stuck. These take a child of slurmstepd out of them (cgroup.c). */
struct way_out {
    struct strings files; /* the cgroup.procs of each hierarchy */
    bool is_required;
};

struct way_out cgroup_find_way_out(struct arena *arena);

/* False if the caller is still where Slurm would wait for it. It is safe
 * between fork() and exec(). */
bool cgroup_leave(const struct way_out *way_out);

/* Make a task of a refused step exit (cancel.c). */
_Noreturn void cancel_task(spank_t sp, const struct launch *launch);

/* End a refused step on its other nodes, without waiting (cancel.c). */
void cancel_step(struct launch *launch);

#endif
