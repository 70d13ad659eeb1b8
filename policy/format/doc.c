/* SPDX-License-Identifier: MIT */
/* Maps with unique keys, and asking a tree for what it should hold. */
#include <stdlib.h>
#include <string.h>

#include "doc_internal.h"

static bool is_merge(const struct doc_entry *entry)
{
    return text_equal(entry->key->text, "<<");
}

static void merge_from(struct doc *map, const struct doc *source,
                       struct problems *problems)
{
    if (doc_expect(source, DOC_MAP, "what << merges", problems))
        FOR_EACH (entry, source->entries)
            LIST_ADD(problems->arena, map->entries, *entry);
}

/* Entries of one array, by key and then by position. */
static int compare_entries(const void *left, const void *right)
{
    const struct doc_entry *a = *(struct doc_entry *const *)left;
    const struct doc_entry *b = *(struct doc_entry *const *)right;
    const int order = strcmp(a->key->text, b->key->text);

    return order ? order : (a > b) - (a < b);
}

/* Clear the value of each entry whose key came before. That is an error for
 * the first `own` entries; the later ones were merged in. */
static void strike_repeats(struct doc *map, size_t own,
                           struct problems *problems)
{
    const size_t count = map->entries.count;
    struct doc_entry **sorted =
        arena_alloc(problems->arena, count * sizeof(struct doc_entry *));

    if (!sorted)
        return;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &map->entries.at[i];
    qsort(sorted, count, sizeof(struct doc_entry *), compare_entries);
    for (size_t i = 1, first = 0; i < count; i++) {
        const struct doc *key = sorted[i]->key;

        if (!text_equal(key->text, sorted[first]->key->text)) {
            first = i;
            continue;
        }
        if (sorted[i] < map->entries.at + own && !is_merge(sorted[i]))
            problem_error(problems, key->place,
                          "duplicate key \"%s\", first given on line %u",
                          text_brief(problems->arena, key->text),
                          sorted[first]->key->place.line);
        sorted[i]->value = NULL;
    }
}

void doc_settle_map(struct doc *map, struct problems *problems)
{
    const size_t own = map->entries.count;
    size_t kept = 0;

    for (size_t i = 0; i < own; i++) {
        const struct doc *value = map->entries.at[i].value;

        if (!is_merge(&map->entries.at[i]))
            continue;
        if (value->kind != DOC_LIST)
            merge_from(map, value, problems);
        else
            FOR_EACH (item, value->entries)
                merge_from(map, item->value, problems);
    }
    if (map->entries.count > 1)
        strike_repeats(map, own, problems);
    FOR_EACH (entry, map->entries)
        if (entry->value && !is_merge(entry))
            map->entries.at[kept++] = *entry;
    map->entries.count = kept;
}

const struct doc *doc_get(const struct doc *map, const char *key)
{
    if (map && map->kind == DOC_MAP)
        FOR_EACH (entry, map->entries)
            if (text_equal(entry->key->text, key))
                return entry->value;
    return NULL;
}

static const char *describe(struct arena *arena, const struct doc *doc,
                            enum doc_kind expected)
{
    switch (doc->kind) {
    case DOC_SCALAR:
        return arena_printf(arena, "\"%s\"", text_brief(arena, doc->text));
    case DOC_LIST:
        return expected == DOC_SCALAR
                   ? "a list; put text that starts with [ in quotes"
                   : "a list";
    case DOC_MAP:
        return expected == DOC_SCALAR
                   ? "a map; put text that starts with { in quotes"
                   : "a map; start each item with \"- \"";
    default:
        return "nothing; write \"\" for empty text, and inside { } put a value "
               "with commas in quotes";
    }
}

bool doc_expect(const struct doc *doc, enum doc_kind kind, const char *name,
                struct problems *problems)
{
    static const char *const kinds[] = {
        [DOC_SCALAR] = "one value",
        [DOC_LIST] = "a list",
        [DOC_MAP] = "a map of \"key: value\"",
    };

    if (doc->kind == kind || (doc->kind == DOC_EMPTY && kind != DOC_SCALAR))
        return true;
    if (doc->kind != DOC_INVALID)
        problem_error(problems, doc->place, "%s: expected %s, found %s",
                      text_brief(problems->arena, name), kinds[kind],
                      describe(problems->arena, doc, kind));
    return false;
}

struct strings doc_strings(const struct doc *doc, const char *name,
                           struct problems *problems)
{
    struct strings list = {0};

    if (doc->kind != DOC_LIST) {
        if (doc_expect(doc, DOC_SCALAR, name, problems))
            LIST_ADD(problems->arena, list, doc->text);
        return list;
    }
    FOR_EACH (item, doc->entries)
        if (doc_expect(item->value, DOC_SCALAR, name, problems))
            LIST_ADD(problems->arena, list, item->value->text);
    return list;
}
