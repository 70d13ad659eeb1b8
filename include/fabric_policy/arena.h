/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_ARENA_H
#define FABRIC_POLICY_ARENA_H

/* Memory for one decision. The arena owns every allocation made from it, and
 * arena_release() frees them together.
 *
 * Failure is sticky, like a stdio stream's: when memory runs out, strings come
 * back empty, lists stop growing and `failed` is set. Code in between need not
 * check; each public entry point calls arena_check() before it returns. */

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "fabric_policy/error.h"

struct arena {
    struct arena_block *blocks;
    char *spare; /* the unused start of the last shared block */
    size_t spare_bytes;
    bool failed;
};

/* Zeroed memory, or NULL. */
void *arena_alloc(struct arena *arena, size_t size);

void arena_release(struct arena *arena);
int arena_check(const struct arena *arena, struct fp_error *err);

/* These never return NULL. */
const char *arena_strndup(struct arena *arena, const char *text, size_t len);
const char *arena_printf(struct arena *arena, const char *fmt, ...)
    PRINTF_LIKE(2);
const char *arena_vprintf(struct arena *arena, const char *fmt, va_list ap);

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* A growing array; all zeros is an empty one. Adding may move the items. */
#define LIST(type)    \
    struct {          \
        type *at;     \
        size_t count; \
    }

#define LIST_ADD(arena, list, ...)                                        \
    do {                                                                  \
        void *grown_ = arena_grow(arena, (void *)(list).at, (list).count, \
                                  sizeof(__typeof__(*(list).at)));        \
        if (grown_) {                                                     \
            (list).at = grown_;                                           \
            (list).at[(list).count++] = __VA_ARGS__;                      \
        }                                                                 \
    } while (0)

/* Declares `item`, a pointer to each element in turn. */
#define FOR_EACH(item, list)                         \
    for (__typeof__(*(list).at) *(item) = (list).at; \
         (item) && (item) < (list).at + (list).count; (item)++)

/* For LIST_ADD: `items` with room for one more, or NULL. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size);

#endif
