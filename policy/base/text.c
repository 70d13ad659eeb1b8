/* SPDX-License-Identifier: MIT */
#include "fabric_policy/text.h"

#include <fnmatch.h>
#include <string.h>
#include <strings.h>

#include "fabric_policy/number.h"

enum { BRIEF_BYTES = 80 };

bool text_reserve(struct text *text, size_t len)
{
    const size_t room = 2 * text->len + len + 64;
    char *grown;

    if (text->len + len < text->room)
        return true;
    if (!(grown = arena_alloc(text->arena, room)))
        return false;
    if (text->len)
        memcpy(grown, text->at, text->len);
    text->at = grown;
    text->room = room;
    return true;
}

void text_append(struct text *text, const char *bytes, size_t len)
{
    if (!text_reserve(text, len))
        return;
    memcpy(text->at + text->len, bytes, len);
    text->len += len;
    text->at[text->len] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_append(text, string, strlen(string));
}

void text_addf(struct text *text, const char *fmt, ...)
{
    va_list ap;

    va_start(ap, fmt);
    text_add(text, arena_vprintf(text->arena, fmt, ap));
    va_end(ap);
}

void text_join(struct text *text, const char *separator, const char *string)
{
    if (text->len)
        text_add(text, separator);
    text_add(text, string);
}

const char *text_str(const struct text *text)
{
    return text_or(text->at, "");
}

size_t text_decode(const char *string, unsigned *code_point)
{
    static const unsigned shortest[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    unsigned code = bytes[0];
    size_t len;

    *code_point = code;
    if (code < 0x80)
        return 1;
    if (code < 0xc0 || code > 0xf4)
        return 0;
    len = 2U + (code >= 0xe0) + (code >= 0xf0);
    code &= 0x7fU >> len;
    for (size_t i = 1; i < len; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    if (code < shortest[len] || code > 0x10ffff
        || (code >= 0xd800 && code <= 0xdfff))
        return 0;
    *code_point = code;
    return len;
}

bool text_is_control(unsigned code_point)
{
    return code_point < 0x20 || (code_point >= 0x7f && code_point <= 0xa0)
           || (code_point >= 0x200b && code_point <= 0x200f)
           || (code_point >= 0x2028 && code_point <= 0x202e)
           || (code_point >= 0x2066 && code_point <= 0x2069)
           || code_point == 0xfeff || code_point == 0xfffe
           || code_point == 0xffff;
}

const char *text_printable(struct arena *arena, const char *string)
{
    struct text out = {.arena = arena};

    while (*string) {
        unsigned code;
        const size_t len = text_decode(string, &code);

        if (len && !text_is_control(code)) {
            text_append(&out, string, len);
            string += len;
        } else {
            text_addf(&out, "\\x%02x", (unsigned char)*string++);
        }
    }
    return text_str(&out);
}

const char *text_brief(struct arena *arena, const char *string)
{
    if (strnlen(string, BRIEF_BYTES + 1) <= BRIEF_BYTES)
        return string;
    return arena_printf(arena, "%.*s...", BRIEF_BYTES - 3, string);
}

const char *text_replace(struct arena *arena, const char *string,
                         const char *from, const char *to)
{
    struct text out = {.arena = arena};

    for (const char *at; (at = strstr(string, from));
         string = at + strlen(from)) {
        text_append(&out, string, (size_t)(at - string));
        text_add(&out, to);
    }
    text_add(&out, string);
    return text_str(&out);
}

void text_copy(char *to, size_t size, const char *from)
{
    const size_t len = strnlen(from, size - 1);

    memcpy(to, from, len);
    to[len] = '\0';
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? a[0] == b[0] && !strcmp(a, b) : a == b;
}

bool text_starts(const char *string, const char *prefix)
{
    return string && !strncmp(string, prefix, strlen(prefix));
}

bool text_matches(const char *string, const char *glob)
{
    const size_t literal = strcspn(glob, "*?[\\");

    return string && !strncmp(string, glob, literal)
           && fnmatch(glob + literal, string + literal, 0) == 0;
}

bool text_is_true(const char *value)
{
    if (!value)
        return false;
    return number_parse(value) > 0 || strcasecmp(value, "true") == 0
           || strcasecmp(value, "yes") == 0 || strcasecmp(value, "on") == 0;
}

const char *text_or(const char *string, const char *fallback)
{
    return string ? string : fallback;
}

const char *text_basename(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash ? slash + 1 : path;
}

const char *text_dirname(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');

    if (!slash)
        return ".";
    return slash == path ? "/"
                         : arena_strndup(arena, path, (size_t)(slash - path));
}

struct strings text_split(struct arena *arena, const char *string,
                          const char *separators)
{
    struct strings pieces = {0};

    while (string && *(string += strspn(string, separators))) {
        const size_t len = strcspn(string, separators);

        LIST_ADD(arena, pieces, arena_strndup(arena, string, len));
        string += len;
    }
    return pieces;
}

bool strings_have(struct strings list, const char *string)
{
    FOR_EACH (item, list)
        if (text_equal(*item, string))
            return true;
    return false;
}

void strings_add_once(struct arena *arena, struct strings *list,
                      const char *string)
{
    if (string && !strings_have(*list, string))
        LIST_ADD(arena, *list, string);
}

const char *strings_join(struct arena *arena, struct strings list,
                         const char *separator)
{
    struct text out = {.arena = arena};

    FOR_EACH (item, list)
        text_join(&out, separator, *item);
    return text_str(&out);
}

struct strings names_list(const char *const *names)
{
    struct strings list = {.at = (const char **)names};

    while (names && names[list.count])
        list.count++;
    return list;
}

int names_find(const char *const *names, const char *name)
{
    for (int i = 0; names && names[i]; i++)
        if (text_equal(names[i], name))
            return i;
    return -1;
}

bool names_match(const char *const *globs, const char *name)
{
    for (; globs && *globs; globs++)
        if (text_matches(name, *globs))
            return true;
    return false;
}

const char *number_text(struct arena *arena, int64_t number)
{
    return arena_printf(arena, "%ld", number);
}

const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}
