/* SPDX-License-Identifier: MIT */
#include "jobs.h"

#include <string.h>

const char *const grouping_names[] = {"none",  "user", "partition", "program",
                                      "stack", "rule", "account",   NULL};

static bool changes_step(const struct record *record)
{
    return record->verdict != VERDICT_ALLOW || record->has_edits
           || record_says(record, M_RAISE_MEMLOCK);
}

static enum treatment treatment_of(const struct record *record)
{
    const bool enforced = record_says(record, M_ENFORCED);

    if (record->verdict == VERDICT_REFUSE)
        return enforced ? REFUSED : WOULD_REFUSE;
    if (record->was_made_to_fit)
        return enforced ? FITTED : WOULD_FIT;
    if (!changes_step(record) || text_equal(record->values[M_MODE], "off"))
        return LEFT_ALONE;
    return enforced ? CHANGED : WOULD_CHANGE;
}

struct step_plan step_plan_as_logged(const struct record *record)
{
    return (struct step_plan){treatment_of(record), record->values[M_STACK],
                              record->rules};
}

static bool is_kind(const struct record *record, enum step_kind kind)
{
    return text_equal(record->values[M_KIND], step_kind_names[kind]);
}

static bool is_from_mpirun(const struct record *record)
{
    return is_kind(record, STEP_LAUNCHER) || is_kind(record, STEP_EXEC);
}

/* An MPI that was taken from the environment or from the policy may not be
 * the program's. */
static enum sighting sighting_of(const struct record *record)
{
    const char *source = record->values[M_STACK_SOURCE];

    if (text_equal(record->values[M_STACK], stack_family_names[STACK_NONE]))
        return SIGHTED_NO_MPI;
    if (is_kind(record, STEP_BATCH) || is_kind(record, STEP_INTERACTIVE)
        || is_kind(record, STEP_LAUNCHER))
        return SIGHTED_SCRIPT;
    if (is_kind(record, STEP_EXEC))
        return SIGHTED_MPI;
    if (text_equal(record->values[M_STACK], stack_family_names[STACK_UNKNOWN]))
        return SIGHTED_NOTHING;
    return text_equal(source, stack_source_names[SOURCE_PROGRAM])
                   || text_equal(source, stack_source_names[SOURCE_OPTION])
               ? SIGHTED_MPI
               : SIGHTED_NOTHING;
}

struct job *jobs_find(const struct jobs *jobs, int64_t id)
{
    const int64_t position = keys_find(&jobs->job_keys, (uint64_t)id);

    return position == UNKNOWN ? NULL : &jobs->all.at[position];
}

/* NULL if the record is of no job, or memory has run out. */
static struct job *job_of(struct jobs *jobs, const struct record *record)
{
    const int64_t id = number_parse(record->values[M_JOB]);

    if (id == UNKNOWN)
        return NULL;
    if (keys_add(jobs->arena, &jobs->job_keys, (uint64_t)id))
        LIST_ADD(jobs->arena, jobs->all, (struct job){.id = id});
    return jobs->arena->failed ? NULL : jobs_find(jobs, id);
}

static void steps_add(struct steps *steps, struct steps more)
{
    for (size_t i = 0; i < SIGHTING_COUNT; i++)
        steps->treatments[i] |= more.treatments[i];
}

/* The position of a group, which is added if it is new. */
static uint32_t group_called(struct jobs *jobs, const char *name)
{
    const int64_t known = index_find(&jobs->group_names, name, strlen(name));

    if (known != UNKNOWN)
        return (uint32_t)known;
    name = arena_printf(jobs->arena, "%s", name);
    index_add(jobs->arena, &jobs->group_names, name);
    LIST_ADD(jobs->arena, jobs->groups, name);
    return (uint32_t)jobs->groups.count - 1;
}

static void add_to_group(struct jobs *jobs, struct job *job, const char *name,
                         struct steps step)
{
    const uint32_t group = group_called(jobs, name);
    struct share *share = job->shares;

    while (share && share->group != group)
        share = share->next;
    if (share) {
        steps_add(&share->steps, step);
    } else if ((share = arena_alloc(jobs->arena, sizeof(*share)))) {
        *share = (struct share){job->shares, group, step};
        job->shares = share;
    }
}

/* NULL if the step falls in the groups of its rules, or in none. */
static const char *group_of(enum grouping by, const struct record *record,
                            const struct step_plan *plan)
{
    switch (by) {
    case BY_USER:
        return record_user(record);
    case BY_ACCOUNT:
        return text_or(record->values[M_ACCOUNT], "-");
    case BY_PARTITION:
        return text_or(record->values[M_PARTITION], "-");
    case BY_PROGRAM:
        return text_or(record->values[M_PROGRAM], "-");
    case BY_STACK:
        return text_or(plan->stack, "-");
    case BY_RULE:
        return plan->rules.count ? NULL : "-";
    case BY_NOTHING:
        break;
    }
    return NULL;
}

static bool is_flagged(const struct record *record)
{
    return record->verdict != VERDICT_ALLOW
           && text_equal(record->values[M_ENFORCED], "false");
}

/* Of the steps that log their end, those that do so in every release. */
static bool logs_its_end(const struct record *record)
{
    return !record->values[M_REPORTED_BY]
           && (record->verdict == VERDICT_ADJUST || is_flagged(record));
}

static uint64_t step_key(const struct job *job, const struct record *record)
{
    return (uint64_t)job->id << 32
           | (uint32_t)number_parse(record->values[M_STEP]);
}

static bool has_step(const struct keys *steps, uint64_t key)
{
    return keys_find(steps, key) != UNKNOWN;
}

/* A step's plan and its end may be read in either order. */
static void note_if_saved(const struct jobs *jobs, struct job *job,
                          uint64_t key)
{
    if (!has_step(&jobs->seen_steps, key))
        return;
    job->was_saved |= has_step(&jobs->fitted_steps, key);
    job->would_be_saved |= has_step(&jobs->would_fit_steps, key);
}

/* A script's plan is for the most that its allocation could hold. Only the
 * plan for ranks can show that they would not have fitted. */
static void note_ranks(struct jobs *jobs, struct job *job,
                       const struct record *record, enum treatment treatment)
{
    const uint64_t key = step_key(job, record);

    if (is_kind(record, STEP_EXEC)) {
        job->was_seen = true;
        job->was_saved |= treatment == FITTED;
        job->would_be_saved |= treatment == WOULD_FIT;
    } else if (is_kind(record, STEP_SRUN)) {
        if (treatment == FITTED)
            keys_add(jobs->arena, &jobs->fitted_steps, key);
        if (treatment == WOULD_FIT)
            keys_add(jobs->arena, &jobs->would_fit_steps, key);
        note_if_saved(jobs, job, key);
    }
}

void jobs_add_plan(struct jobs *jobs, const struct record *record,
                   const struct step_plan *plan)
{
    const char *group = group_of(jobs->by, record, plan);
    struct job *job = job_of(jobs, record);
    struct steps step = {0};

    if (!job)
        return;
    step.treatments[sighting_of(record)] = (uint8_t)(1U << plan->treatment);
    steps_add(&job->steps, step);
    job->last_launch = larger(job->last_launch, record->time);
    job->ran_mpirun |= is_from_mpirun(record);
    job->flagged |= is_flagged(record);
    job->steps_open += logs_its_end(record);
    job->step_failed |= treatment_of(record) == REFUSED;
    note_ranks(jobs, job, record, plan->treatment);
    if (group)
        add_to_group(jobs, job, group, step);
    else if (jobs->by == BY_RULE)
        FOR_EACH (rule, plan->rules)
            add_to_group(jobs, job, *rule, step);
}

void jobs_add_end(struct jobs *jobs, const struct record *record)
{
    const int64_t status = number_parse(record->values[M_EXIT_STATUS]);
    struct job *job = job_of(jobs, record);

    if (!job || status == UNKNOWN)
        return;
    job->steps_open -= logs_its_end(record);
    job->step_ended = true;
    job->step_failed |= status > 0;
    job->was_on_tcp |=
        text_equal(record->values[M_TRANSPORT], transport_names[TRANSPORT_TCP]);
    if (record->values[M_SEEN_MPI]) {
        job->was_seen = true;
        keys_add(jobs->arena, &jobs->seen_steps, step_key(job, record));
        note_if_saved(jobs, job, step_key(job, record));
    }
    if (is_flagged(record)) {
        job->flagged = job->flagged_ended = true;
        job->flagged_failed |= status > 0;
    }
}

static enum treatment highest(unsigned treatments)
{
    enum treatment treatment = LEFT_ALONE;

    while (treatments >>= 1)
        treatment++;
    return treatment;
}

static unsigned all_treatments(struct steps steps)
{
    unsigned all = 0;

    for (size_t i = 0; i < SIGHTING_COUNT; i++)
        all |= steps.treatments[i];
    return all;
}

bool job_needs_outcome(const struct job *job)
{
    return all_treatments(job->steps)
           & (1U << WOULD_FIT | 1U << FITTED | 1U << WOULD_REFUSE);
}

/* A script can hide a step's failure from sacct. The log, for its part, cannot
 * tell a crash from scancel or the time limit. */
static enum outcome outcome_of(const struct job *job)
{
    if (job->is_accounted && job->accounted != ENDED_WELL)
        return job->accounted;
    if (job->step_failed)
        return FAILED;
    if (job->is_accounted || (job->step_ended && job->steps_open <= 0))
        return ENDED_WELL;
    return UNSETTLED;
}

/* Where some steps are known to use MPI, the others may have been planned for
 * an MPI that they never ran. So they do not make the job one that needed it.
 */
static enum treatment beside_known_mpi(unsigned treatments)
{
    const enum treatment treatment = highest(treatments);

    if (treatment == FITTED)
        return CHANGED;
    return treatment == WOULD_FIT ? WOULD_CHANGE : treatment;
}

static enum mpi_use mpi_use_of(const struct job *job, struct steps steps)
{
    const bool is_planned_in_case =
        steps.treatments[SIGHTED_SCRIPT] || steps.treatments[SIGHTED_NOTHING];

    if (steps.treatments[SIGHTED_MPI]
        || (is_planned_in_case && (job->ran_mpirun || job->was_seen)))
        return MPI_KNOWN;
    return is_planned_in_case ? MPI_INFERRED : MPI_NONE;
}

void job_count(const struct job *job, struct steps steps,
               struct job_counts *counts)
{
    const unsigned all = all_treatments(steps);
    const enum mpi_use use = mpi_use_of(job, steps);
    unsigned sure = steps.treatments[SIGHTED_MPI];
    enum treatment treatment = highest(all);

    /* Its plans were before the period, and only an end is in it. */
    if (!all)
        return;
    if (job->was_saved || job->would_be_saved)
        sure |= steps.treatments[SIGHTED_NOTHING];
    if (use == MPI_KNOWN)
        treatment = highest(sure | 1U << beside_known_mpi(all));
    counts->jobs++;
    counts->by[use][treatment][outcome_of(job)]++;
}

struct headline jobs_headline(const struct jobs *jobs)
{
    struct headline headline = {0};

    FOR_EACH (job, jobs->all) {
        const unsigned all = all_treatments(job->steps);
        const bool ended_well = outcome_of(job) == ENDED_WELL;
        const bool would_be_refused = all & 1U << WOULD_REFUSE;

        headline.saved += job->was_saved;
        headline.saved_and_ended_well += job->was_saved && ended_well;
        headline.would_be_saved +=
            job->would_be_saved && !job->was_saved && !would_be_refused;
        headline.refused += (all & 1U << REFUSED) != 0;
        headline.would_be_refused += would_be_refused;
        headline.would_break += would_be_refused && ended_well;
        headline.not_seen += !job->was_seen && highest(all) != REFUSED
                             && mpi_use_of(job, job->steps) != MPI_NONE;
        headline.on_tcp += job->was_on_tcp;
    }
    return headline;
}
