/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_TEXT_H
#define FABRIC_POLICY_TEXT_H

/* Strings: building, splitting, comparing and making them safe to show. */

#include <stdint.h>

#include "fabric_policy/arena.h"

/* A string under construction. Start with {.arena = arena}. */
struct text {
    struct arena *arena;
    char *at;
    size_t len;
    size_t room;
};

struct strings {
    const char **at;
    size_t count;
};

bool text_reserve(struct text *text, size_t len);
void text_append(struct text *text, const char *bytes, size_t len);
void text_add(struct text *text, const char *string);
void text_addf(struct text *text, const char *fmt, ...) PRINTF_LIKE(2);

/* Add `string`, after `separator` unless the text is still empty. */
void text_join(struct text *text, const char *separator, const char *string);
const char *text_str(const struct text *text);

/* The length of the UTF-8 character at `string`, or 0 if it is malformed. */
size_t text_decode(const char *string, unsigned *code_point);

/* Whether a character can move the cursor, hide or reorder what follows. */
bool text_is_control(unsigned code_point);

/* `string` with control characters and stray bytes written as \xNN. */
const char *text_printable(struct arena *arena, const char *string);

/* `string`, cut to a length that suits a message. */
const char *text_brief(struct arena *arena, const char *string);

/* `string` with `to` in place of each `from`, which is not empty. */
const char *text_replace(struct arena *arena, const char *string,
                         const char *from, const char *to);

/* Copy what fits, and always terminate. */
void text_copy(char *to, size_t size, const char *from);

/* NULL equals only NULL, and starts with or matches nothing. */
bool text_equal(const char *a, const char *b);
bool text_starts(const char *string, const char *prefix);
bool text_matches(const char *string, const char *glob);
const char *text_or(const char *string, const char *fallback);
const char *text_basename(const char *path);
const char *text_dirname(struct arena *arena, const char *path);

/* Whether a switch is on: a positive number, or true, yes or on in any case. */
bool text_is_true(const char *value);

/* The non-empty pieces of `string`, which may be NULL. */
struct strings text_split(struct arena *arena, const char *string,
                          const char *separators);

bool strings_have(struct strings list, const char *string);
void strings_add_once(struct arena *arena, struct strings *list,
                      const char *string);
const char *strings_join(struct arena *arena, struct strings list,
                         const char *separator);

/* A NULL-terminated table as a list, and a name's index in it or -1. */
struct strings names_list(const char *const *names);
int names_find(const char *const *names, const char *name);
bool names_match(const char *const *globs, const char *name);

/* The candidate that `word` is most likely a misspelling of, or NULL. */
const char *text_nearest(const char *word, struct strings candidates);

/* ' (did you mean "x"?)', or else the candidates, to end a message with. */
const char *text_suggest(struct arena *arena, const char *word,
                         struct strings candidates);

/* A count in decimal. */
const char *number_text(struct arena *arena, int64_t number);

/* "s" unless `count` is 1. */
const char *plural(int64_t count);

#endif
