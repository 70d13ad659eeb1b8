/* SPDX-License-Identifier: MIT */
#include <string.h>
#include <strings.h>

#include "field_value.h"

int field_parse_bool(const char *text)
{
    static const char *const words[] = {"false", "true", "no",
                                        "yes",   "off",  "on"};

    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcasecmp(text, words[i]))
            return (int)(i % 2);
    return -1;
}

/* Other YAML tools rewrite on and off as true and false. */
static int parse_choice(struct arena *arena, const struct field *field,
                        const char *text, int *choice, struct fp_error *err)
{
    const int truth = field_parse_bool(text);

    for (*choice = 0; field->names[*choice]; ++*choice)
        if (!strcasecmp(text, field->names[*choice])
            || (truth >= 0 && truth == field_parse_bool(field->names[*choice])))
            return 0;
    return errorf(err, "unknown value \"%s\"%s", text_brief(arena, text),
                  text_suggest(arena, text, names_list(field->names)));
}

static const char *describe_number(struct arena *arena,
                                   const struct field *field)
{
    if (field->type == FIELD_SIZE)
        return "a size such as 4096 or 32G";
    if (field->type == FIELD_HEX)
        return "a hexadecimal number such as 0x15b3101b";
    if (field->type == FIELD_RATIO)
        return field->min ? "a number above 0, such as 0.5" : "a number";
    if (field->min && field->min == field->max)
        return arena_printf(arena, "%ld", field->min);
    if (field->max)
        return arena_printf(arena, "a whole number from %ld to %ld", field->min,
                            field->max);
    return arena_printf(arena, "a whole number of %ld or more", field->min);
}

static int parse_number(struct arena *arena, const struct field *field,
                        const char *text, int64_t *number, struct fp_error *err)
{
    const char *word = field->unknown_word;

    *number = UNKNOWN;
    if (word && !strcasecmp(text, word))
        return 0;
    if (text[0] == '0' && text[1] >= '0' && text[1] <= '9')
        return errorf(
            err,
            "%s has a leading zero, which some YAML readers take for octal",
            text_brief(arena, text));
    if (field->type == FIELD_SIZE)
        *number = number_parse_size(text);
    else if (field->type == FIELD_RATIO)
        *number = number_parse_thousandths(text);
    else if (field->type == FIELD_NUMBER
             || (*number = number_parse_hex(text)) < 0)
        *number = number_parse(text);
    if (*number >= field->min && (!field->max || *number <= field->max))
        return 0;
    return errorf(err, "expected %s%s%s, found \"%s\"",
                  describe_number(arena, field), word ? ", or " : "",
                  text_or(word, ""), text_brief(arena, text));
}

static int check_text(struct arena *arena, const struct field *field,
                      const char *text, struct fp_error *err)
{
    return field->check ? field->check(arena, text, err) : 0;
}

/* Add the comma-separated items of `text` to a list or a set of flags. */
static int parse_items(struct arena *arena, const struct field *field,
                       const char *text, union field_value *value,
                       struct fp_error *err)
{
    const struct strings items = text_split(arena, text, ",");

    FOR_EACH (raw, items) {
        const char *item = *raw + strspn(*raw, " ");
        int bit;

        if (check_text(arena, field, item, err) < 0)
            return -1;
        if (field->type == FIELD_LIST)
            LIST_ADD(arena, value->list, item);
        else if (parse_choice(arena, field, item, &bit, err) == 0)
            value->bits |= 1U << bit;
        else
            return -1;
    }
    return 0;
}

static int parse_truth(struct arena *arena, const struct field *field,
                       const char *text, union field_value *value,
                       struct fp_error *err)
{
    const int truth = field_parse_bool(text);

    if (truth < 0)
        return errorf(err, "expected true or false, found \"%s\"",
                      text_brief(arena, text));
    if (field->type == FIELD_BOOL)
        value->flag = truth;
    else
        value->choice = truth ? MAYBE_YES : MAYBE_NO;
    return 0;
}

static int parse(struct arena *arena, const struct field *field,
                 const char *text, union field_value *value,
                 struct fp_error *err)
{
    switch (field->type) {
    case FIELD_BOOL:
    case FIELD_MAYBE:
        return parse_truth(arena, field, text, value, err);
    case FIELD_CHOICE:
        return parse_choice(arena, field, text, &value->choice, err);
    case FIELD_FLAGS:
    case FIELD_LIST:
        return parse_items(arena, field, text, value, err);
    case FIELD_TEXT:
        value->text = text;
        return check_text(arena, field, text, err);
    case FIELD_CHARS:
        if (strlen(text) >= field->size)
            return errorf(err, "longer than %zu bytes", field->size - 1);
        text_copy(value->chars, sizeof(value->chars), text);
        return check_text(arena, field, text, err);
    case FIELD_CPUS:
        if (cpuset_parse(&value->cpus, text))
            return 0;
        return errorf(err,
                      "expected a list such as 0-23,48 with numbers below %d, "
                      "found \"%s\"",
                      CPUSET_SIZE, text_brief(arena, text));
    default:
        return parse_number(arena, field, text, &value->number, err);
    }
}

static bool is_number(const struct field *field)
{
    return field->type == FIELD_NUMBER || field->type == FIELD_HEX
           || field->type == FIELD_SIZE || field->type == FIELD_RATIO;
}

void field_initial(struct arena *arena, const struct field *field,
                   union field_value *value)
{
    struct fp_error only_memory;

    memset(value, 0, field->size);
    if (field->initial)
        parse(arena, field, field->initial, value, &only_memory);
    else if (is_number(field))
        value->number = UNKNOWN;
}

void fields_init(struct arena *arena, struct fields fields, void *record)
{
    FOR_EACH (field, fields) {
        union field_value value;

        field_initial(arena, field, &value);
        memcpy((char *)record + field->offset, &value, field->size);
    }
}

const struct field *fields_find(struct fields fields, const char *name)
{
    FOR_EACH (field, fields)
        if (text_equal(field->name, name))
            return field;
    return NULL;
}

static void read_scalar(const struct field *field, const struct doc *doc,
                        union field_value *value, struct problems *problems)
{
    struct fp_error err;

    if (doc_expect(doc, DOC_SCALAR, field->name, problems)
        && parse(problems->arena, field, doc->text, value, &err) < 0)
        problem_error(problems, doc->place, "%s: %s", field->name, err.text);
}

static void read_pairs(const struct field *field, const struct doc *doc,
                       struct pairs *pairs, struct problems *problems)
{
    struct fp_error err;

    if (!doc_expect(doc, DOC_MAP, field->name, problems))
        return;
    FOR_EACH (entry, doc->entries) {
        const struct pair pair = {entry->key->text, entry->value->text};

        if (!doc_expect(entry->value, DOC_SCALAR, pair.name, problems))
            continue;
        if (check_text(problems->arena, field, pair.value, &err) < 0)
            problem_error(problems, entry->value->place, "%s: %s", field->name,
                          err.text);
        LIST_ADD(problems->arena, *pairs, pair);
    }
}

int field_read(const struct field *field, const struct doc *value, void *record,
               struct problems *problems)
{
    const bool takes_list =
        field->type == FIELD_LIST || field->type == FIELD_FLAGS;
    const size_t errors = problems->errors;
    union field_value parsed;

    memset(&parsed, 0, field->size);
    if (field->type == FIELD_MAP)
        read_pairs(field, value, &parsed.map, problems);
    else if (takes_list && value->kind == DOC_LIST)
        FOR_EACH (item, value->entries)
            read_scalar(field, item->value, &parsed, problems);
    else
        read_scalar(field, value, &parsed, problems);
    if (problems->errors > errors || value->kind == DOC_INVALID)
        return -1;
    memcpy((char *)record + field->offset, &parsed, field->size);
    return 0;
}

static void report_unknown_key(struct fields fields, const struct doc *key,
                               const char *const *others,
                               struct problems *problems)
{
    struct strings valid = {0};

    if (problems->list.count < PROBLEMS_MAX) {
        FOR_EACH (field, fields)
            LIST_ADD(problems->arena, valid, field->name);
        for (; others && *others; others++)
            LIST_ADD(problems->arena, valid, *others);
    }
    problem_unknown(problems, key->place, "key", key->text, valid);
}

void fields_read(struct fields fields, const struct doc *map,
                 const char *const *others, void *record,
                 struct problems *problems)
{
    if (map->kind != DOC_MAP)
        return;
    FOR_EACH (entry, map->entries) {
        const struct field *field = fields_find(fields, entry->key->text);

        if (field)
            field_read(field, entry->value, record, problems);
        else if (names_find(others, entry->key->text) < 0)
            report_unknown_key(fields, entry->key, others, problems);
    }
}
