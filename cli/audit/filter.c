/* SPDX-License-Identifier: MIT */
#include "filter.h"

#include <string.h>
#include <time.h>

static bool parse_age(const char *text, time_t *when)
{
    static const char units[] = "smhdw";
    static const int64_t seconds[] = {1, 60, 3600, 86400, 604800};
    const int64_t count = number_scan(&text);
    const char *unit = *text && !text[1] ? strchr(units, *text) : NULL;

    if (count < 0 || !unit)
        return false;
    *when = larger(time(NULL) - product(count, seconds[unit - units]), 0);
    return true;
}

/* Local time, unless it ends in Z. As an upper bound, a day means all of it. */
static bool parse_date(const char *text, bool upper, time_t *when)
{
    static const char *const formats[] = {"%Y-%m-%dT%H:%M:%S",
                                          "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M",
                                          "%Y-%m-%d %H:%M", "%Y-%m-%d"};

    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const bool whole_day = upper && i == COUNT_OF(formats) - 1;
        struct tm tm = {.tm_isdst = -1};
        const char *rest = strptime(text, formats[i], &tm);
        struct tm noon = {.tm_year = tm.tm_year,
                          .tm_mon = tm.tm_mon,
                          .tm_mday = tm.tm_mday,
                          .tm_hour = 12};

        if (!rest || (*rest && !text_equal(rest, "Z")))
            continue;
        timegm(&noon);
        if (noon.tm_mday != tm.tm_mday || tm.tm_year < 70)
            return false;
        tm.tm_mday += whole_day;
        *when = (*rest ? timegm(&tm) : mktime(&tm)) - whole_day;
        return true;
    }
    return false;
}

static int prepare_time(struct arena *arena, const char **text, bool upper,
                        struct fp_error *err)
{
    char formatted[64];
    struct tm tm;
    time_t when;

    if (!*text)
        return 0;
    if (!parse_age(*text, &when) && !parse_date(*text, upper, &when))
        return errorf(err,
                      "--%s: expected an age such as 7d or 12h, or a time such "
                      "as 2026-03-01 or 2026-03-01T14:00, found \"%s\"",
                      upper ? "until" : "since", text_brief(arena, *text));
    strftime(formatted, sizeof(formatted), "%Y-%m-%dT%H:%M:%SZ",
             gmtime_r(&when, &tm));
    *text = arena_printf(arena, "%s", formatted);
    return 0;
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
    if (prepare_time(arena, &filter->since, false, err) < 0)
        return -1;
    return prepare_time(arena, &filter->until, true, err);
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
    const int verdict =
        filter->verdicts ? names_find(verdict_names, values[M_VERDICT]) : 0;

    return (!filter->job || is_job(filter->job, values))
           && (!filter->user || text_equal(filter->user, values[M_USER])
               || text_equal(filter->user, values[M_UID]))
           && (!filter->node
               || hostlist_matches(filter->node, text_or(values[M_NODE], "")))
           && (!filter->verdicts
               || (verdict >= 0 && (filter->verdicts >> verdict & 1)))
           && (!filter->since || strcmp(values[M_TIME], filter->since) >= 0)
           && (!filter->until || strcmp(values[M_TIME], filter->until) <= 0);
}
