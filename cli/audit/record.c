/* SPDX-License-Identifier: MIT */
/* Reading records with yajl, which streams: a million lines must not mean a
 * million trees. */
#include "record.h"

#include <string.h>
#include <yajl/yajl_parse.h>

#define RECORD_START "{\"schema\":"
#define RECORD_END ",\"elapsed_us\":"

static const char *const member_names[MEMBER_COUNT] = {
    "schema",  "event",       "time",        "node",        "job",  "step",
    "kind",    "array_job",   "array_task",  "user",        "uid",  "partition",
    "program", "option",      "policy_hash", "verdict",     "mode", "enforced",
    "stack",   "exit_status", "error",       "reported_by",
};

enum { NOT_WANTED = -1, IN_RULES = MEMBER_COUNT };

struct scanner {
    struct record *record;
    char *free;
    int depth;
    int member; /* that the next value belongs to */
    int guess;  /* members usually come in the order above */
    bool may_stop;
    bool stopped;
};

static int scan_text(void *arg, const char *text, size_t len)
{
    struct scanner *s = arg;
    struct record *record = s->record;

    if (s->member == IN_RULES && s->depth == 2
        && record->rule_count < RECORD_MAX_RULES)
        record->rules[record->rule_count++] = s->free;
    else if (s->member != IN_RULES && s->member != NOT_WANTED && s->depth == 1)
        record->values[s->member] = s->free;
    else
        return 1;
    memcpy(s->free, text, len);
    s->free[len] = '\0';
    s->free += len + 1;
    return 1;
}

static int scan_string(void *arg, const unsigned char *text, size_t len)
{
    return scan_text(arg, (const char *)text, len);
}

static int scan_boolean(void *arg, int value)
{
    return scan_text(arg, value ? "true" : "false", value ? 4 : 5);
}

static bool key_is(const unsigned char *key, size_t len, const char *name)
{
    return len && key[0] == (unsigned char)name[0] && len == strlen(name)
           && !memcmp(key, name, len);
}

static int scan_key(void *arg, const unsigned char *key, size_t len)
{
    struct scanner *s = arg;

    if (s->depth != 1)
        return 1;
    for (int i = 0; i < MEMBER_COUNT; i++) {
        s->member = (s->guess + i) % MEMBER_COUNT;
        if (key_is(key, len, member_names[s->member])) {
            s->guess = s->member + 1;
            return 1;
        }
    }
    s->member = key_is(key, len, "rules") ? IN_RULES : NOT_WANTED;
    s->stopped = s->may_stop && key_is(key, len, "budgets");
    return !s->stopped;
}

static int scan_open(void *arg)
{
    return ++((struct scanner *)arg)->depth < DOC_MAX_DEPTH;
}

static int scan_close(void *arg)
{
    ((struct scanner *)arg)->depth--;
    return 1;
}

static bool parse(const struct record *record, const yajl_callbacks *callbacks,
                  void *arg)
{
    yajl_handle parser = yajl_alloc(callbacks, NULL, arg);
    const bool ok = yajl_parse(parser, (const unsigned char *)record->json,
                               record->json_len)
                        == yajl_status_ok
                    && yajl_complete_parse(parser) == yajl_status_ok;

    yajl_free(parser);
    return ok;
}

/* Whether the line starts and ends as the plugin writes one, with no second
 * start and no NUL in between. Its lists, which are most of it, then need no
 * parsing unless they are to be shown. */
static bool is_whole(const char *json, size_t len)
{
    const char *end = json + len - 1;

    if (!text_starts(json, RECORD_START) || *end != '}' || strlen(json) < len
        || strstr(json + 1, RECORD_START))
        return false;
    while (end[-1] >= '0' && end[-1] <= '9')
        end--;
    return (size_t)(end - json) > strlen(RECORD_END)
           && text_starts(end - strlen(RECORD_END), RECORD_END);
}

enum record_result record_scan(const struct line *line, struct record *record)
{
    static const yajl_callbacks callbacks = {
        .yajl_boolean = scan_boolean,
        .yajl_number = scan_text,
        .yajl_string = scan_string,
        .yajl_start_map = scan_open,
        .yajl_map_key = scan_key,
        .yajl_end_map = scan_close,
        .yajl_start_array = scan_open,
        .yajl_end_array = scan_close,
    };
    struct scanner s = {
        .record = record, .free = record->storage, .member = NOT_WANTED};
    const char *const *values = record->values;
    size_t len = line->len;

    while (len && (line->text[len - 1] == '\r' || line->text[len - 1] == ' '))
        len--;
    if (len == 0)
        return RECORD_BLANK;
    if (line->cut || !(record->json = memchr(line->text, '{', len)))
        return RECORD_DAMAGED;
    record->json_len = len - (size_t)(record->json - line->text);
    record->rule_count = 0;
    memset(record->values, 0, sizeof(record->values));
    s.may_stop = is_whole(record->json, record->json_len);
    if (!parse(record, &callbacks, &s) && !s.stopped)
        return RECORD_DAMAGED;
    return values[M_SCHEMA] && values[M_EVENT] && values[M_TIME]
                   && values[M_VERDICT]
               ? RECORD_OK
               : RECORD_DAMAGED;
}

bool record_is_valid(const struct record *record)
{
    return parse(record, NULL, NULL);
}

const char *record_step_name(struct arena *arena, const struct record *record)
{
    const char *const *values = record->values;

    return arena_printf(arena, "%s.%s", text_or(values[M_JOB], "-"),
                        text_or(values[M_STEP], text_or(values[M_KIND], "-")));
}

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

const struct doc *record_parse(struct arena *arena, const struct record *record)
{
    static const yajl_callbacks callbacks = {
        .yajl_boolean = build_boolean,
        .yajl_number = build_text,
        .yajl_string = build_string,
        .yajl_start_map = build_map,
        .yajl_map_key = build_key,
        .yajl_end_map = build_close,
        .yajl_start_array = build_list,
        .yajl_end_array = build_close,
    };
    struct builder b = {.arena = arena};

    return parse(record, &callbacks, &b) ? b.root : NULL;
}

const char *doc_text(const struct doc *map, const char *key)
{
    const struct doc *value = doc_get(map, key);

    return value && value->kind == DOC_SCALAR ? value->text : NULL;
}
