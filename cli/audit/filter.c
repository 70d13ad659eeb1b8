/* SPDX-License-Identifier: MIT */
#include "filter.h"

#include "times.h"

static int read_time(struct arena *arena, const char *text, enum bound bound,
                     int64_t *seconds, struct fp_error *err)
{
    if (!text || (*seconds = time_of_option(text, bound)) != UNKNOWN)
        return 0;
    return errorf(err,
                  "--%s: expected an age such as 7d or 12h, or a time such as "
                  "2026-03-01, 2026-03-01T14:00 or 2026-03-01T14:00+01:00, "
                  "found \"%s\"",
                  bound == UPPER_BOUND ? "until" : "since",
                  text_brief(arena, text));
}

int filter_prepare(struct arena *arena, struct filter *filter,
                   struct fp_error *err)
{
    const char *rest = filter->job;

    if (rest
        && (number_scan(&rest) < 0 || (*rest && !text_matches(rest, "[._]?*"))))
        return errorf(
            err, "--job: expected JOB, JOB.STEP or ARRAY_TASK, found \"%s\"",
            text_brief(arena, filter->job));
    filter->first_second = 0;
    filter->last_second = UNLIMITED;
    if (read_time(arena, filter->since, LOWER_BOUND, &filter->first_second, err)
        < 0)
        return -1;
    return read_time(arena, filter->until, UPPER_BOUND, &filter->last_second,
                     err);
}

const char *filter_describe_period(struct arena *arena,
                                   const struct filter *filter)
{
    struct text out = {.arena = arena};

    if (filter->since)
        text_addf(&out, " from %s", time_text(arena, filter->first_second));
    if (filter->until)
        text_addf(&out, " up to %s", time_text(arena, filter->last_second));
    return text_str(&out);
}

static bool is_job(const char *wanted, const char *const *values)
{
    const int64_t job = number_scan(&wanted);

    if (*wanted == '_')
        return job == number_parse(values[M_ARRAY_JOB])
               && text_equal(wanted + 1, values[M_ARRAY_TASK]);
    if (*wanted == '.')
        return job == number_parse(values[M_JOB])
               && text_equal(wanted + 1,
                             text_or(values[M_STEP], values[M_KIND]));
    return job == number_parse(values[M_JOB])
           || job == number_parse(values[M_ARRAY_JOB]);
}

bool filter_accepts(const struct filter *filter, const struct record *record)
{
    const char *const *values = record->values;

    return (!filter->job || is_job(filter->job, values))
           && (!filter->user || text_equal(filter->user, values[M_USER])
               || text_equal(filter->user, values[M_UID]))
           && (!filter->node
               || hostlist_matches(filter->node, text_or(values[M_NODE], "")))
           && (!filter->partition
               || text_equal(filter->partition, values[M_PARTITION]))
           && (!filter->jobs
               || keys_find(filter->jobs, (uint64_t)number_parse(values[M_JOB]))
                      != UNKNOWN)
           && (!filter->verdicts || (filter->verdicts >> record->verdict & 1))
           && record->time >= filter->first_second
           && record->time <= filter->last_second;
}
