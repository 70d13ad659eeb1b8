/* SPDX-License-Identifier: MIT */
#include "fabric_policy/problem.h"

#include <stdlib.h>
#include <string.h>

static void add(struct problems *problems, struct place place, bool is_error,
                const char *fmt, va_list ap)
{
    problems->errors += is_error;
    if (problems->list.count < PROBLEMS_MAX)
        LIST_ADD(problems->arena, problems->list,
                 (struct problem){place, is_error,
                                  arena_vprintf(problems->arena, fmt, ap)});
}

int problem_error(struct problems *problems, struct place place,
                  const char *fmt, ...)
{
    va_list ap;

    va_start(ap, fmt);
    add(problems, place, true, fmt, ap);
    va_end(ap);
    return -1;
}

void problem_warn(struct problems *problems, struct place place,
                  const char *fmt, ...)
{
    va_list ap;

    va_start(ap, fmt);
    add(problems, place, false, fmt, ap);
    va_end(ap);
}

int problem_unknown(struct problems *problems, struct place place,
                    const char *what, const char *name, struct strings valid)
{
    const bool kept = problems->list.count < PROBLEMS_MAX;

    return problem_error(problems, place, "unknown %s \"%s\"%s", what,
                         text_brief(problems->arena, name),
                         kept ? text_suggest(problems->arena, name, valid)
                              : "");
}

static int compare_problems(const void *left, const void *right)
{
    const struct problem *a = left;
    const struct problem *b = right;
    const int files =
        strcmp(text_or(a->place.file, ""), text_or(b->place.file, ""));

    if (files)
        return files;
    if (a->place.line != b->place.line)
        return a->place.line < b->place.line ? -1 : 1;
    if (a->place.column != b->place.column)
        return a->place.column < b->place.column ? -1 : 1;
    return strcmp(a->text, b->text);
}

static void sort_and_fold(struct problems *problems)
{
    struct problem *list = problems->list.at;
    size_t kept = 0;

    if (!list)
        return;
    qsort(list, problems->list.count, sizeof(*list), compare_problems);
    FOR_EACH (problem, problems->list) {
        if (kept && compare_problems(problem, &list[kept - 1]) == 0)
            problems->errors -= problem->is_error;
        else
            list[kept++] = *problem;
    }
    problems->list.count = kept;
}

int problems_conclude(struct problems *problems, struct fp_error *err)
{
    sort_and_fold(problems);
    if (arena_check(problems->arena, err) < 0)
        return -1;
    FOR_EACH (problem, problems->list) {
        const char *first;

        if (!problem->is_error)
            continue;
        first = problem_format(problems->arena, problem);
        if (problems->errors == 1)
            return errorf(err, "%s", first);
        return errorf(err, "%s (and %zu more)", first, problems->errors - 1);
    }
    return problems->errors ? errorf(err, "too many errors") : 0;
}

const char *problem_format(struct arena *arena, const struct problem *problem)
{
    const struct place *place = &problem->place;
    struct text out = {.arena = arena};

    if (place->file && place->line)
        text_addf(&out, "%s:%u:%u: ", place->file, place->line, place->column);
    else if (place->file)
        text_addf(&out, "%s: ", place->file);
    text_addf(&out, "%s%s",
              problem->is_error ? "" : "warning: ", problem->text);
    return text_printable(arena, text_str(&out));
}
