/* SPDX-License-Identifier: MIT */
#include "fabric_policy/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Small allocations share a block. For tests each can have its own, so that
 * every boundary is guarded and every allocation can be made to fail. */
#if defined(__SANITIZE_ADDRESS__) || defined(ARENA_UNSHARED)
enum { SHARED_BLOCK_BYTES = 0 };
#else
enum { SHARED_BLOCK_BYTES = 8192 };
#endif

struct arena_block {
    struct arena_block *next;
    max_align_t data[];
};

static void *add_block(struct arena *arena, size_t size)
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

void *arena_alloc(struct arena *arena, size_t size)
{
    const size_t unit = _Alignof(max_align_t);
    char *memory;

    if (size == 0 || size > SHARED_BLOCK_BYTES / 8)
        return add_block(arena, size);
    size = (size + unit - 1) / unit * unit;
    if (size > arena->spare_bytes) {
        if (!(memory = add_block(arena, SHARED_BLOCK_BYTES)))
            return NULL;
        arena->spare = memory;
        arena->spare_bytes = SHARED_BLOCK_BYTES;
    }
    arena->spare_bytes -= size;
    return arena->spare + arena->spare_bytes;
}

void arena_release(struct arena *arena)
{
    while (arena->blocks) {
        struct arena_block *next = arena->blocks->next;

        free(arena->blocks);
        arena->blocks = next;
    }
    *arena = (struct arena){0};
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
