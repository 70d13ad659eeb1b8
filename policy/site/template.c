/* SPDX-License-Identifier: MIT */
/* Values with ${facts} in them. */
#include <string.h>

#include "fabric_policy/policy.h"

static const char *const fact_names[FACT_COUNT + 1] = {
    [FACT_NODE] = "node",   [FACT_NODES] = "nodes",
    [FACT_RANKS] = "ranks", [FACT_RANKS_PER_NODE] = "ranks_per_node",
    [FACT_CORES] = "cores", [FACT_LOCAL_RANK] = "local_rank",
    [FACT_RANK] = "rank",   [FACT_DEVICE] = "device",
    [FACT_PORT] = "port",   [FACT_UNIT] = "unit",
};

enum piece_kind { PIECE_TEXT, PIECE_FACT, PIECE_UNKNOWN, PIECE_UNCLOSED };

struct piece {
    enum piece_kind kind;
    const char *text; /* or the fact's name */
    size_t len;
    enum fact fact;
};

static struct piece scan_fact(const char **cursor)
{
    const char *name = *cursor + 2;
    struct piece piece = {PIECE_UNKNOWN, name, strcspn(name, "}"), FACT_COUNT};

    *cursor = name + piece.len;
    if (!**cursor) {
        piece.kind = PIECE_UNCLOSED;
        return piece;
    }
    ++*cursor;
    for (enum fact fact = 0; fact < FACT_COUNT; fact++) {
        if (!strncmp(name, fact_names[fact], piece.len)
            && !fact_names[fact][piece.len]) {
            piece.kind = PIECE_FACT;
            piece.fact = fact;
        }
    }
    return piece;
}

static struct piece scan(const char **cursor)
{
    const char *at = *cursor;
    const size_t len = 1 + strcspn(at + 1, "$");

    if (text_starts(at, "${"))
        return scan_fact(cursor);
    if (text_starts(at, "$${")) {
        *cursor += 3;
        return (struct piece){PIECE_TEXT, at + 1, 2, FACT_COUNT};
    }
    *cursor += len;
    return (struct piece){PIECE_TEXT, at, len, FACT_COUNT};
}

int template_check(struct arena *arena, const char *template,
                   struct fp_error *err)
{
    while (*template) {
        const struct piece piece = scan(&template);
        const char *name;

        if (piece.kind == PIECE_UNCLOSED)
            return errorf(
                err, "\"${\" is not closed; write \"$${\" for the text itself");
        if (piece.kind != PIECE_UNKNOWN)
            continue;
        name = arena_strndup(arena, piece.text, piece.len);
        return errorf(err, "unknown fact \"%s\"%s", text_brief(arena, name),
                      text_suggest(arena, name, names_list(fact_names)));
    }
    return 0;
}

bool template_is_per_rank(const char *template)
{
    while (*template) {
        const struct piece piece = scan(&template);

        if (piece.kind == PIECE_FACT && piece.fact >= FACT_LOCAL_RANK)
            return true;
    }
    return false;
}

const char *template_expand(struct arena *arena, const char *template,
                            const char *const facts[FACT_COUNT])
{
    struct text out = {.arena = arena};

    while (*template) {
        const struct piece piece = scan(&template);

        if (piece.kind == PIECE_TEXT)
            text_append(&out, piece.text, piece.len);
        else if (piece.kind == PIECE_FACT && facts[piece.fact])
            text_add(&out, facts[piece.fact]);
        else
            return NULL;
    }
    return text_str(&out);
}
