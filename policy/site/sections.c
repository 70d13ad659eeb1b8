/* SPDX-License-Identifier: MIT */
/* Settings as YAML nests them: "omnipath.reserve" is a key in a section. */
#include <string.h>

#include "site.h"

/* The key of `field` within `section`, or NULL if it is not in it. */
static const char *key_within(const struct field *field, const char *section)
{
    const size_t len = strlen(section);

    if (strncmp(field->name, section, len) != 0 || field->name[len] != '.')
        return NULL;
    return field->name + len + 1;
}

static const char *top_key(struct arena *arena, const struct field *field)
{
    return arena_strndup(arena, field->name, strcspn(field->name, "."));
}

struct strings settings_top_keys(struct arena *arena, enum scope scope)
{
    struct strings keys = {0};

    FOR_EACH (field, settings_fields) {
        const char *key = top_key(arena, field);

        if (setting_allowed(field, scope) && !strings_have(keys, key))
            LIST_ADD(arena, keys, key);
    }
    return keys;
}

static bool is_section(const char *name)
{
    FOR_EACH (field, settings_fields)
        if (key_within(field, name))
            return true;
    return false;
}

static const struct field *find_within(const char *section, const char *key)
{
    FOR_EACH (field, settings_fields)
        if (text_equal(key_within(field, section), key))
            return field;
    return NULL;
}

/* A key at the wrong level is the usual result of wrong indentation. */
static bool report_misplaced(const struct doc *key, struct problems *problems)
{
    FOR_EACH (field, settings_fields) {
        const char *dot = strchr(field->name, '.');

        if (!text_equal(dot ? dot + 1 : field->name, key->text)
            && !text_equal(field->name, key->text))
            continue;
        problem_error(problems, key->place,
                      "unknown key \"%s\" here; %s belongs %s", key->text,
                      dot ? dot + 1 : field->name,
                      dot ? arena_printf(problems->arena, "under \"%s:\"",
                                         top_key(problems->arena, field))
                          : "one level up");
        return true;
    }
    return false;
}

static void report_unknown(const struct doc *key, const char *section,
                           const char *const *others, struct problems *problems)
{
    struct arena *arena = problems->arena;
    struct strings valid = {0};

    if (problems->list.count >= PROBLEMS_MAX) {
        problems->errors++;
        return;
    }
    if (report_misplaced(key, problems))
        return;
    if (!section)
        valid = settings_top_keys(arena, SCOPE_FILE);
    FOR_EACH (field, settings_fields)
        if (section && key_within(field, section))
            LIST_ADD(arena, valid, key_within(field, section));
    for (; others && *others; others++)
        LIST_ADD(arena, valid, *others);
    problem_unknown(problems, key->place, "key", key->text, valid);
}

static void read_setting(const struct field *field,
                         const struct doc_entry *entry, enum scope scope,
                         struct overlay *overlay, struct problems *problems)
{
    if (!setting_allowed(field, scope))
        problem_error(problems, entry->key->place, "%s cannot be set in a %s",
                      field->name, scope == SCOPE_RULE ? "rule" : "profile");
    else if (field_read(field, entry->value, &overlay->values, problems) == 0)
        overlay->given |= UINT64_C(1) << (field - settings_fields.at);
}

void settings_read(const struct doc_entry *entry, enum scope scope,
                   const char *const *others, struct overlay *overlay,
                   struct problems *problems)
{
    const char *name = entry->key->text;
    const struct field *field =
        strchr(name, '.') ? NULL : fields_find(settings_fields, name);

    if (field) {
        read_setting(field, entry, scope, overlay, problems);
        return;
    }
    if (!is_section(name)) {
        report_unknown(entry->key, NULL, others, problems);
        return;
    }
    if (!doc_expect(entry->value, DOC_MAP, name, problems))
        return;
    FOR_EACH (inner, entry->value->entries) {
        if ((field = find_within(name, inner->key->text)))
            read_setting(field, inner, scope, overlay, problems);
        else
            report_unknown(inner->key, name, NULL, problems);
    }
}

void settings_walk(struct writer *w, const struct settings_visitor *visitor,
                   const void *arg)
{
    const char *section = NULL;

    FOR_EACH (field, settings_fields) {
        if (section && !key_within(field, section)) {
            visitor->close(w);
            section = NULL;
        }
        if (!section && strchr(field->name, '.')) {
            section = top_key(w->out->arena, field);
            visitor->open(w, section);
        }
        visitor->visit(w, section ? strchr(field->name, '.') + 1 : field->name,
                       field, arg);
    }
    if (section)
        visitor->close(w);
}
