/* SPDX-License-Identifier: MIT */
#include "fabric_policy/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each allocation is its own block, so sanitizers see every boundary. */
struct arena_block {
    struct arena_block *next;
    max_align_t data[];
};

void *arena_alloc(struct arena *arena, size_t size)
{
    struct arena_block *block = NULL;

    if (size < PTRDIFF_MAX - sizeof(*block))
        block = calloc(1, sizeof(*block) + size);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->next = arena->blocks;
    arena->blocks = block;
    return block->data;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;

        free(arena->blocks);
        arena->blocks = next;
    }
    arena->failed = false;
}

int arena_check(const struct arena *arena, struct fp_error *err)
{
    return arena->failed ? errorf(err, "out of memory") : 0;
}

const char *arena_strndup(struct arena *arena, const char *text, size_t len)
{
    char *copy = arena_alloc(arena, len + 1);

    return copy ? memcpy(copy, text, len) : "";
}

const char *arena_vprintf(struct arena *arena, const char *fmt, va_list ap)
{
    char first_try[512];
    char *text;
    va_list again;
    int len;

    va_copy(again, ap);
    len = vsnprintf(first_try, sizeof(first_try), fmt, again);
    va_end(again);
    if (len < 0) {
        arena->failed = true;
        return "";
    }
    if ((size_t)len < sizeof(first_try))
        return arena_strndup(arena, first_try, (size_t)len);
    if (!(text = arena_alloc(arena, (size_t)len + 1)))
        return "";
    vsnprintf(text, (size_t)len + 1, fmt, ap);
    return text;
}

const char *arena_printf(struct arena *arena, const char *fmt, ...)
{
    const char *text;
    va_list ap;

    va_start(ap, fmt);
    text = arena_vprintf(arena, fmt, ap);
    va_end(ap);
    return text;
}

/* A list's capacity is its count rounded up to a power of two. */
void *arena_grow(struct arena *arena, void *items, size_t count, size_t size)
{
    void *grown;

    if (count & (count - 1))
        return items;
    grown = arena_alloc(arena, (count ? 2 * count : 1) * size);
    if (grown && count)
        memcpy(grown, items, count * size);
    return grown;
}
