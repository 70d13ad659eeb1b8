/* SPDX-License-Identifier: MIT */
/* From SPANK's items, which Slurm vouches for, and the job's environment, which
 * it does not, to struct step. */
#include <slurm/slurm.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "fabric_policy/env.h"
#include "plugin.h"

#define INHERITED_OPTION \
    "SLURM_SPANK__SLURM_SPANK_OPTION_fabric_policy_fabric_policy"

static uint32_t item(spank_t sp, spank_item_t which)
{
    uint32_t value = 0;

    spank_get_item(sp, which, &value);
    return value;
}

bool items_is_extern_step(spank_t sp)
{
    return item(sp, S_JOB_STEPID) == SLURM_EXTERN_CONT;
}

static const char *const *live_env(spank_t sp)
{
    char **env = NULL;

    spank_get_item(sp, S_JOB_ENV, &env);
    return (const char *const *)env;
}

bool items_in_container(spank_t sp)
{
    for (const char *const *env = live_env(sp); env && *env; env++)
        if (text_starts(*env, "_SLURM_SPANK_OPTION_pyxis_container_image=")
            || text_starts(*env, "_SLURM_SPANK_OPTION_pyxis_container_name="))
            return true;
    return false;
}

/* Slurm frees its strings as variables are set, and the plan refers to them. */
static const char *const *copy_env(spank_t sp, struct arena *arena)
{
    const struct strings live = names_list(live_env(sp));
    size_t size = (live.count + 1) * sizeof(char *);
    char **copy;
    char *next;

    FOR_EACH (entry, live)
        size += strlen(*entry) + 1;
    if (!(copy = arena_alloc(arena, size)))
        return NULL;
    next = (char *)(copy + live.count + 1);
    for (size_t i = 0; i < live.count; i++) {
        const size_t bytes = strlen(live.at[i]) + 1;

        copy[i] = memcpy(next, live.at[i], bytes);
        next += bytes;
    }
    return (const char *const *)copy;
}

static struct strings read_argv(spank_t sp)
{
    char **argv = NULL;
    int argc = 0;

    spank_get_item(sp, S_JOB_ARGV, &argc, &argv);
    return (struct strings){(const char **)argv,
                            argv && argc > 0 ? (size_t)argc : 0};
}

static void read_cores(spank_t sp, struct step *step)
{
    char *list = NULL;
    struct cpuset job;

    spank_get_item(sp, S_JOB_ALLOC_CORES, &list);
    cpuset_parse(&job, list);
    list = NULL;
    spank_get_item(sp, S_STEP_ALLOC_CORES, &list);
    if (!step_starts_ranks(step) || !cpuset_parse(&step->cores, list)
        || !cpuset_count(&step->cores))
        step->cores = job;
    if (cpuset_count(&job))
        step->job_cores = cpuset_count(&job);
}

/* A heterogeneous step's task list covers all components, but the job's CPU
 * list only one, so its nodes could not agree on that. */
static void read_step_layout(spank_t sp, struct launch *launch)
{
    struct step *step = &launch->step;
    const uint32_t nodes = item(sp, S_JOB_NNODES);
    const int64_t ranks =
        larger(item(sp, S_JOB_TOTAL_TASK_COUNT), launch->tasks);
    struct layout_lists lists = layout_lists_of_step(step->env);

    step->local_ranks = larger(launch->tasks, 1);
    step->layout_source = "SLURM_STEP_TASKS_PER_NODE";
    if (layout_from_lists(&lists, &step->layout)
        && step->layout.nodes > nodes) {
        lists.job_cpus = NULL;
        layout_from_lists(&lists, &step->layout);
    }
    if (step->layout.nodes >= nodes && step->layout.ranks >= ranks
        && step->layout.most_ranks >= step->local_ranks && lists.step_tasks)
        return;
    step->layout_source = "task counts";
    step->layout = layout_even(
        ranks, larger(divide_up(ranks, nodes), step->local_ranks), UNKNOWN);
    step->layout.nodes = larger(nodes, 1);
}

/* A daemon's step has one task on each node, and hides the job's own
 * task list. */
static void read_daemon_layout(spank_t sp, struct step *step)
{
    const char *cpus = env_lookup(step->env, "SLURM_JOB_CPUS_PER_NODE");
    const struct layout_lists lists = {.step_tasks = cpus, .job_cpus = cpus};
    uint16_t local_cpus = 0;

    spank_get_item(sp, S_JOB_NCPUS, &local_cpus);
    step->local_ranks = larger(larger(local_cpus, step->job_cores), 1);
    step->layout_source = "SLURM_JOB_CPUS_PER_NODE";
    if (!layout_from_lists(&lists, &step->layout))
        step->layout = layout_even(step->local_ranks, step->local_ranks,
                                   step->local_ranks);
}

/* Slurm applies the submitter's soft limit after the last hook. A "U" before it
 * means that the job asked for that, with --propagate. */
static void read_memlock(struct step *step)
{
    const char *propagated = env_lookup(step->env, "SLURM_RLIMIT_MEMLOCK");
    struct rlimit limit;

    if (getrlimit(RLIMIT_MEMLOCK, &limit) < 0)
        return;
    step->memlock_hard = limit_bytes(limit.rlim_max);
    step->memlock_soft =
        propagated ? number_parse(propagated) : limit_bytes(limit.rlim_cur);
}

/* The components of a heterogeneous step have job ids of their own, and only
 * the environment names their leader. */
static void read_ids(spank_t sp, struct launch *launch)
{
    struct audit_subject *subject = &launch->subject;
    struct step *step = &launch->step;
    const uint32_t step_id = item(sp, S_JOB_STEPID);
    const uint32_t array_job = item(sp, S_JOB_ARRAY_ID);
    const bool in_array = array_job && item(sp, S_JOB_ARRAY_TASK_ID) < NO_VAL;
    int64_t leader = number_parse(env_lookup(step->env, "SLURM_JOB_ID"));

    subject->job = item(sp, S_JOB_ID);
    subject->step_id =
        step_id < SLURM_MAX_NORMAL_STEP_ID ? (int64_t)step_id : UNKNOWN;
    subject->array_job = in_array ? (int64_t)array_job : UNKNOWN;
    subject->array_task =
        in_array ? (int64_t)item(sp, S_JOB_ARRAY_TASK_ID) : UNKNOWN;
    if (step->layout.nodes <= item(sp, S_JOB_NNODES) || leader < 1
        || leader > UINT32_MAX)
        leader = subject->job;
    step->id =
        arena_printf(&launch->arena, "%u.%ld.%u", launch->uid, leader, step_id);
    if (subject->step_id >= 0 && step->layout.nodes > 1)
        launch->cancel_job = (uint32_t)leader;
}

/* Open MPI splits the agent's command at blanks, and knows no quoting. */
static void find_agent(struct launch *launch)
{
    const char *tool = launch->setup.tool;

    if (!strpbrk(tool, " \t") && access(tool, X_OK) == 0)
        launch->step.agent = arena_printf(&launch->arena, "%s exec --", tool);
}

void items_read(spank_t sp, struct launch *launch)
{
    struct step *step = &launch->step;
    const uint32_t step_id = item(sp, S_JOB_STEPID);
    const char *node = step->node;

    step_init(&launch->arena, step);
    step->node = node;
    step->uid = launch->uid;
    step->env_is_early = true;
    step->slurm_release = SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER) * 100
                          + SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER);
    if (step_id == SLURM_BATCH_SCRIPT || step_id == SLURM_INTERACTIVE_STEP)
        step->kind =
            step_id == SLURM_BATCH_SCRIPT ? STEP_BATCH : STEP_INTERACTIVE;
    step_set_job(&launch->arena, step, copy_env(sp, &launch->arena),
                 read_argv(sp));
    if (launch->in_container)
        step->command.container = CONTAINER_OTHER;
    /* Before 23.11, sbatch --export=NONE loses the option but not this. */
    if (!launch->option && step->kind == STEP_BATCH)
        launch->option = env_lookup(step->env, INHERITED_OPTION);
    step->option = text_or(launch->option, step->option);

    launch->tasks = item(sp, S_JOB_LOCAL_TASK_COUNT);
    read_cores(sp, step);
    if (step->kind == STEP_SRUN) {
        read_step_layout(sp, launch);
    } else if (step->kind == STEP_LAUNCHER) {
        read_daemon_layout(sp, step);
    } else {
        step_set_job_layout(step);
        find_agent(launch);
    }
    read_memlock(step);
    read_ids(sp, launch);
}
