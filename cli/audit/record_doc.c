/* SPDX-License-Identifier: MIT */
/* A record as a tree, for the few that are shown in full or planned again. */
#include <yajl/yajl_parse.h>

#include "record.h"

struct builder {
    struct arena *arena;
    struct doc *open[DOC_MAX_DEPTH];
    int depth;
    const struct doc *key;
    const struct doc *root;
};

static struct doc *new_doc(struct builder *b, enum doc_kind kind,
                           const char *text, size_t len)
{
    struct doc *doc = arena_alloc(b->arena, sizeof(*doc));

    if (doc)
        *doc = (struct doc){.kind = kind,
                            .text = arena_strndup(b->arena, text, len)};
    return doc;
}

static int attach(struct builder *b, const struct doc *doc)
{
    struct doc *parent = b->depth ? b->open[b->depth - 1] : NULL;

    if (doc && parent)
        LIST_ADD(
            b->arena, parent->entries,
            (struct doc_entry){parent->kind == DOC_MAP ? b->key : NULL, doc});
    else
        b->root = doc;
    return !b->arena->failed;
}

static int build_text(void *arg, const char *text, size_t len)
{
    return attach(arg, new_doc(arg, DOC_SCALAR, text, len));
}

static int build_number(void *arg, const char *text, size_t len)
{
    char whole[RECORD_NUMBER_SIZE];

    text = record_number(text, &len, whole);
    return build_text(arg, text, len);
}

static int build_string(void *arg, const unsigned char *text, size_t len)
{
    return build_text(arg, (const char *)text, len);
}

static int build_boolean(void *arg, int value)
{
    return build_text(arg, value ? "true" : "false", value ? 4 : 5);
}

static int build_key(void *arg, const unsigned char *text, size_t len)
{
    struct builder *b = arg;

    return (b->key = new_doc(b, DOC_SCALAR, (const char *)text, len)) != NULL;
}

static int build_open(struct builder *b, enum doc_kind kind)
{
    struct doc *doc = new_doc(b, kind, "", 0);

    if (b->depth == DOC_MAX_DEPTH || !attach(b, doc))
        return 0;
    b->open[b->depth++] = doc;
    return 1;
}

static int build_map(void *arg)
{
    return build_open(arg, DOC_MAP);
}

static int build_list(void *arg)
{
    return build_open(arg, DOC_LIST);
}

static int build_close(void *arg)
{
    ((struct builder *)arg)->depth--;
    return 1;
}

const struct doc *json_parse(struct arena *arena, const char *json, size_t len)
{
    static const yajl_callbacks callbacks = {
        .yajl_boolean = build_boolean,
        .yajl_number = build_number,
        .yajl_string = build_string,
        .yajl_start_map = build_map,
        .yajl_map_key = build_key,
        .yajl_end_map = build_close,
        .yajl_start_array = build_list,
        .yajl_end_array = build_close,
    };
    struct builder b = {.arena = arena};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &b);
    const bool parsed =
        yajl_parse(parser, (const unsigned char *)json, len) == yajl_status_ok
        && yajl_complete_parse(parser) == yajl_status_ok;

    yajl_free(parser);
    return parsed ? b.root : NULL;
}

const struct doc *record_parse(struct arena *arena, const struct record *record)
{
    return json_parse(arena, record->json, record->json_len);
}

const char *doc_text(const struct doc *map, const char *key)
{
    const struct doc *value = doc_get(map, key);

    return value && value->kind == DOC_SCALAR ? value->text : NULL;
}

int64_t doc_number(const struct doc *map, const char *key)
{
    return number_parse(doc_text(map, key));
}

const struct doc *doc_list(const struct doc *map, const char *key)
{
    static const struct doc none = {.kind = DOC_LIST};
    const struct doc *list = doc_get(map, key);

    return list && list->kind == DOC_LIST ? list : &none;
}

struct device_use record_device_use(const struct doc *device)
{
    return (struct device_use){.name = text_or(doc_text(device, "name"), "-"),
                               .budget =
                                   text_or(doc_text(device, "resource"), "-"),
                               .supply = doc_number(device, "supply"),
                               .forecast = doc_number(device, "forecast"),
                               .at_start = doc_number(device, "at_start"),
                               .peak = doc_number(device, "peak"),
                               .failures = doc_number(device, "failures")};
}
