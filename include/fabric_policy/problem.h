/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_PROBLEM_H
#define FABRIC_POLICY_PROBLEM_H

/* What is wrong with an input file, and where. A loader collects all the
 * problems it finds, so that one run reports them. */

#include "fabric_policy/text.h"

enum { PROBLEMS_MAX = 1000 };

/* Lines and columns start at 1; 0 means the file as a whole. */
struct place {
    const char *file;
    unsigned line;
    unsigned column;
};

struct problem {
    struct place place;
    bool is_error; /* otherwise a warning */
    const char *text;
};

/* Start with {.arena = arena}. Beyond PROBLEMS_MAX they are only counted. */
struct problems {
    struct arena *arena;
    LIST(struct problem) list;
    size_t errors;
};

/* Record an error and return -1. */
int problem_error(struct problems *problems, struct place place,
                  const char *fmt, ...) PRINTF_LIKE(3);
void problem_warn(struct problems *problems, struct place place,
                  const char *fmt, ...) PRINTF_LIKE(3);

/* An error for a name that is not among `valid`, with the nearest that is. */
int problem_unknown(struct problems *problems, struct place place,
                    const char *what, const char *name, struct strings valid);

/* Sort by place, and drop the repeats that an alias causes. Then fail, with
 * the first error in `err`, if there is any. */
int problems_conclude(struct problems *problems, struct fp_error *err);

/* "FILE:LINE:COLUMN: text", safe to print. */
const char *problem_format(struct arena *arena, const struct problem *problem);

#endif
