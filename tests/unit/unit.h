/* SPDX-License-Identifier: MIT */
#ifndef TESTS_UNIT_UNIT_H
#define TESTS_UNIT_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

#include "fabric_policy/arena.h"

/* Each test has an arena, which is released after it. */
#define TEST(name) static void name(struct arena *arena __attribute__((unused)))
#define UNIT(body)                              \
    {                                           \
        .name = #body, .test_func = with_arena, \
        .initial_state = &(struct test)         \
        {                                       \
            body                                \
        }                                       \
    }

struct test {
    void (*run)(struct arena *arena);
};

/* UNIT_TEST names the one test to run. */
__attribute__((constructor)) static void choose_test(void)
{
    cmocka_set_test_filter(getenv("UNIT_TEST"));
}

static inline void with_arena(void **state)
{
    static struct arena arena;

    ((const struct test *)*state)->run(&arena);
    arena_release(&arena);
}

#endif
