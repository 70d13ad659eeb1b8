/* SPDX-License-Identifier: MIT */
/* Reading records with yajl, which streams: a million lines must not mean a
 * million trees. */
#include "record.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yajl/yajl_parse.h>

#include "times.h"

#define RECORD_START "{\"schema\":"
#define RECORD_END ",\"elapsed_us\":"

struct name {
    const char *text;
    size_t len;
};

#define NAME(text)               \
    {                            \
        (text), sizeof(text) - 1 \
    }

static const struct name member_names[MEMBER_COUNT] = {
    NAME("schema"),      NAME("event"),         NAME("time"),
    NAME("node"),        NAME("job"),           NAME("step"),
    NAME("kind"),        NAME("array_job"),     NAME("array_task"),
    NAME("user"),        NAME("uid"),           NAME("partition"),
    NAME("program"),     NAME("option"),        NAME("account"),
    NAME("policy_hash"), NAME("verdict"),       NAME("mode"),
    NAME("enforced"),    NAME("stack"),         NAME("rules"),
    NAME("budgets"),     NAME("refusal"),       NAME("stack_source"),
    NAME("fabric"),      NAME("raise_memlock"), NAME("env"),
    NAME("exit_status"), NAME("transport"),     NAME("seen_program"),
    NAME("seen_mpi"),    NAME("notice"),        NAME("error"),
    NAME("reported_by"), NAME("missed"),        NAME("truncated"),
};

enum { NOT_WANTED = -1 };

struct scanner {
    struct record *record;
    char *free;
    int depth;
    int member; /* that the next value belongs to */
    int guess;  /* members usually come in the order above */
    bool at_code;
    bool at_resource;
    struct budget budget; /* that is being read */
    int64_t *amount;      /* its member that the next value is, or NULL */
};

bool budget_was_met(const struct budget *budget)
{
    return !text_equal(budget->resource, "mtt_bytes") && budget->supply >= 0
           && budget->before > budget->supply && budget->after >= 0
           && budget->after <= budget->supply;
}

/* Where the next value is kept, or NULL. */
static const char **slot_for_value(struct scanner *s)
{
    struct record *record = s->record;

    if (s->depth == 1 && s->member != NOT_WANTED)
        return &record->values[s->member];
    if (s->member == M_BUDGETS && s->at_resource)
        return &s->budget.resource;
    if (s->depth != 2)
        return NULL;
    if (s->member == M_RULES && record->rules.count < RECORD_MAX_RULES)
        return &record->rules.at[record->rules.count++];
    if (s->member == M_MISSED && record->missed.count < RECORD_MAX_MISSED)
        return &record->missed.at[record->missed.count++];
    if (s->member == M_REFUSAL && s->at_code)
        return &record->values[M_REFUSAL];
    return NULL;
}

static int scan_text(void *arg, const char *text, size_t len)
{
    struct scanner *s = arg;
    const char **slot = slot_for_value(s);

    if (s->amount) {
        *s->amount = number_scan(&text);
    } else if (slot) {
        /* A number may have grown in being written out. */
        if (len >= (size_t)(s->record->storage + sizeof(s->record->storage)
                            - s->free))
            return 0;
        *slot = memcpy(s->free, text, len);
        s->free[len] = '\0';
        s->free += len + 1;
    }
    return 1;
}

const char *record_number(const char *text, size_t *len,
                          char whole[RECORD_NUMBER_SIZE])
{
    const double exact_below = 0x1p53;
    double value;

    if (*len >= RECORD_NUMBER_SIZE)
        return text;
    memcpy(whole, text, *len);
    whole[*len] = '\0';
    if (!strpbrk(whole, ".eE"))
        return whole;
    value = strtod(whole, NULL);
    if (value >= 0 && value < exact_below && (double)(int64_t)value >= value)
        *len =
            (size_t)snprintf(whole, RECORD_NUMBER_SIZE, "%ld", (int64_t)value);
    return whole;
}

static int scan_number(void *arg, const char *text, size_t len)
{
    char whole[RECORD_NUMBER_SIZE];

    text = record_number(text, &len, whole);
    return scan_text(arg, text, len);
}

static int scan_string(void *arg, const unsigned char *text, size_t len)
{
    return scan_text(arg, (const char *)text, len);
}

static int scan_boolean(void *arg, int value)
{
    return scan_text(arg, value ? "true" : "false", value ? 4 : 5);
}

static bool key_is(const unsigned char *key, size_t len, struct name name)
{
    return len == name.len && !memcmp(key, name.text, len);
}

static int scan_key(void *arg, const unsigned char *key, size_t len)
{
    struct scanner *s = arg;

    s->amount = NULL;
    if (s->member == M_BUDGETS && s->depth == 3) {
        if (key_is(key, len, (struct name)NAME("supply")))
            s->amount = &s->budget.supply;
        else if (key_is(key, len, (struct name)NAME("before")))
            s->amount = &s->budget.before;
        else if (key_is(key, len, (struct name)NAME("after")))
            s->amount = &s->budget.after;
    }
    if (s->depth != 1) {
        s->at_code = key_is(key, len, (struct name)NAME("code"));
        s->at_resource = key_is(key, len, (struct name)NAME("resource"));
        return 1;
    }
    for (int i = 0; i < MEMBER_COUNT; i++) {
        s->member = (s->guess + i) % MEMBER_COUNT;
        if (key_is(key, len, member_names[s->member])) {
            s->guess = s->member + 1;
            return 1;
        }
    }
    s->member = NOT_WANTED;
    return 1;
}

static int scan_open(void *arg)
{
    struct scanner *s = arg;

    s->record->has_edits |= s->member == M_ENV && s->depth == 2;
    s->budget =
        (struct budget){.supply = UNKNOWN, .before = UNKNOWN, .after = UNKNOWN};
    return ++s->depth < DOC_MAX_DEPTH;
}

static int scan_close(void *arg)
{
    struct scanner *s = arg;

    if (s->member == M_BUDGETS && s->depth == 3)
        s->record->was_made_to_fit |= budget_was_met(&s->budget);
    s->amount = NULL;
    s->depth--;
    return 1;
}

/* Whether the line starts and ends as the plugin writes one, with no second
 * start and no NUL in between. */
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

static bool feed(yajl_handle parser, const char *from, const char *to)
{
    return yajl_parse(parser, (const unsigned char *)from, (size_t)(to - from))
           == yajl_status_ok;
}

static const char *find_after(const char *from, const char *text)
{
    return from ? strstr(from, text) : NULL;
}

/* A rank's plan allows it, if what its script was given has made it fit. */
static bool may_have_been_fitted(const struct record *record)
{
    return text_equal(record->values[M_VERDICT], verdict_names[VERDICT_ADJUST])
           || record->values[M_REPORTED_BY];
}

/* Most of a plan record is its lists and its inputs, and the parser is spared
 * these where the record is whole. No string can be taken for one of the keys
 * that bound them, as a quote in a string is escaped. */
static bool feed_record(yajl_handle parser, struct record *record)
{
    static const char close[] = "}";
    const char *json = record->json;
    const char *budgets = find_after(
        is_whole(json, record->json_len) ? json : NULL, ",\"budgets\":");
    const char *env = find_after(budgets, "],\"env\":[");
    const char *refusal = find_after(env, ",\"refusal\":");
    const char *inputs = find_after(refusal, ",\"inputs\":");

    if (!inputs)
        return feed(parser, json, json + record->json_len);
    record->has_edits = text_starts(env, "],\"env\":[{");
    if (!feed(parser, json, budgets))
        return false;
    if (may_have_been_fitted(record) && !feed(parser, budgets, env + 1))
        return false;
    return feed(parser, refusal, inputs) && feed(parser, close, close + 1);
}

static bool has_essentials(struct record *record)
{
    const char *const *values = record->values;
    const int verdict = names_find(verdict_names, values[M_VERDICT]);

    if (!values[M_SCHEMA] || !values[M_EVENT] || !values[M_TIME] || verdict < 0)
        return false;
    record->verdict = (enum verdict)verdict;
    record->is_plan = text_equal(values[M_EVENT], "plan");
    record->time = time_of_record(values[M_TIME]);
    return record->time != UNKNOWN;
}

bool record_scan(const char *json, size_t len, struct record *record)
{
    static const yajl_callbacks callbacks = {
        .yajl_boolean = scan_boolean,
        .yajl_number = scan_number,
        .yajl_string = scan_string,
        .yajl_start_map = scan_open,
        .yajl_map_key = scan_key,
        .yajl_end_map = scan_close,
        .yajl_start_array = scan_open,
        .yajl_end_array = scan_close,
    };
    struct scanner s = {
        .record = record, .free = record->storage, .member = NOT_WANTED};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &s);
    bool parsed;

    record->json = json;
    record->json_len = len;
    record->has_edits = record->was_made_to_fit = false;
    record->rules = (struct strings){record->rule_slots, 0};
    record->missed = (struct strings){record->missed_slots, 0};
    memset(record->values, 0, sizeof(record->values));
    parsed = feed_record(parser, record)
             && yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return parsed && has_essentials(record);
}

bool record_is_valid(const struct record *record)
{
    yajl_handle parser = yajl_alloc(NULL, NULL, NULL);
    const bool valid =
        feed(parser, record->json, record->json + record->json_len)
        && yajl_complete_parse(parser) == yajl_status_ok;

    yajl_free(parser);
    return valid;
}

bool record_says(const struct record *record, enum member member)
{
    return text_equal(record->values[member], "true");
}

/* The plugin writes one record of each event for a step on a node. `exec` has
 * no step to go by, and may run many times in a second, so its last member,
 * elapsed_us, tells its records apart. Their whole text would not do, as the
 * plugin fills in the user's name before it files one. */
uint64_t record_fingerprint(const struct record *record)
{
    static const enum member identity[] = {M_EVENT, M_NODE, M_JOB,    M_STEP,
                                           M_KIND,  M_UID,  M_VERDICT};
    const char *last = memrchr(record->json, ':', record->json_len);
    uint64_t hash = hash_bytes(HASH_START, &record->time, sizeof(record->time));

    if (record->values[M_REPORTED_BY]) {
        const double elapsed = strtod(last + 1, NULL);

        hash = hash_bytes(hash, &elapsed, sizeof(elapsed));
    }
    for (size_t i = 0; i < COUNT_OF(identity); i++) {
        const char *value = text_or(record->values[identity[i]], "");

        hash = hash_bytes(hash, value, strlen(value) + 1);
    }
    return hash;
}

const char *record_step_name(struct arena *arena, const struct record *record)
{
    const char *const *values = record->values;

    return arena_printf(arena, "%s.%s", text_or(values[M_JOB], "-"),
                        text_or(values[M_STEP], text_or(values[M_KIND], "-")));
}

const char *record_user(const struct record *record)
{
    return text_or(record->values[M_USER], text_or(record->values[M_UID], "-"));
}
