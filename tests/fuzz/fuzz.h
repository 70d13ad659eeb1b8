/* SPDX-License-Identifier: MIT */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

/* A fuzz target defines fuzz(). It is built with libFuzzer by `make fuzz`, and
 * with replay.c, which runs it over files, for `make check`.
 */

#include <stdlib.h>

#include "fabric_policy/audit.h"
#include "fabric_policy/report.h"

#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* `text` has a NUL after its `size` bytes. */
void fuzz(struct arena *arena, const char *text, size_t size);

/* A step on a two-card Omni-Path node under a small policy, to be varied. */
struct scene {
    struct policy policy;
    struct node node;
    struct step step;
    struct stack stack;
};

void scene_init(struct arena *arena, struct scene *scene);

/* Plan, report in every form, and require that all of it is safe to print. */
void scene_plan(struct arena *arena, const struct scene *scene);

/* A file that holds `text`, until the next call. */
const char *file_holding(const char *text, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#endif
