/* SPDX-License-Identifier: MIT */
/* FABRIC_POLICY_APPLIED: "NAME=NEW|OLD;..." with %XX for the separators. With
 * no
 * "=NEW" the variable was unset by us; with no "|OLD" it was unset before.
 *
 * A job can write anything here. That gains it nothing, as only variables that
 * it could set itself are restored. */
#include <string.h>

#include "fabric_policy/env.h"
#include "planner.h"

enum {
    MAX_MARKER_BYTES = 64 << 10, /* half of what execve allows one string */
    MAX_ENTRIES = 2048,
};

static void add_escaped(struct text *out, char lead, const char *value)
{
    if (!value)
        return;
    text_append(out, &lead, 1);
    for (; *value; value++) {
        if (strchr("%;|\x7f", *value) || (unsigned char)*value < ' ')
            text_addf(out, "%%%02X", (unsigned char)*value);
        else
            text_append(out, value, 1);
    }
}

static void add_entries(struct text *out, struct edits edits)
{
    FOR_EACH (edit, edits) {
        const size_t start = out->len;

        if (edit->per_rank || edit->cause.kind == EDIT_RESTORE)
            continue;
        text_join(out, ";", edit->name);
        add_escaped(out, '=', edit->value);
        add_escaped(out, '|', edit->was);
        if (out->len > MAX_MARKER_BYTES)
            out->at[out->len = start] = '\0';
    }
}

const char *plan_marker(struct arena *arena, const struct plan *plan,
                        struct edits edits)
{
    struct text out = {.arena = arena};

    add_entries(&out, plan->carried);
    add_entries(&out, edits);
    return out.len ? out.at : NULL;
}

/* The value after `lead`, if the cursor is at one; else NULL. */
static const char *scan_value(struct arena *arena, const char **cursor,
                              char lead)
{
    struct text value = {.arena = arena};
    const char *at = *cursor;

    if (*at != lead)
        return NULL;
    for (at++; *at && *at != '|'; at++) {
        char byte = *at;

        if (byte == '%' && at[1] && at[2]) {
            const char hex[] = {'0', 'x', at[1], at[2], '\0'};
            const int64_t code = number_parse_hex(hex);

            if (code > 0) {
                byte = (char)code;
                at += 2;
            }
        }
        text_append(&value, &byte, 1);
    }
    *cursor = at;
    return text_str(&value);
}

struct edits marker_parse(struct arena *arena, const char *marker)
{
    struct edits edits = {0};
    struct strings entries;

    if (!marker || strnlen(marker, MAX_MARKER_BYTES + 1) > MAX_MARKER_BYTES)
        return edits;
    entries = text_split(arena, marker, ";");
    for (size_t i = 0; i < entries.count && i < MAX_ENTRIES; i++) {
        const size_t len = strcspn(entries.at[i], "=|");
        const char *at = entries.at[i] + len;
        struct edit edit = {.name = arena_strndup(arena, entries.at[i], len),
                            .cause.kind = EDIT_DEFAULT};

        edit.value = scan_value(arena, &at, '=');
        edit.was = scan_value(arena, &at, '|');
        if (!*at && env_is_editable(edit.name) && !edits_find(edits, edit.name))
            LIST_ADD(arena, edits, edit);
    }
    return edits;
}

static const char *const *restored_env(struct planner *p,
                                       const char *const *env)
{
    const struct edits restores = p->plan->restores;
    struct strings result = {0};

    for (; env && *env; env++)
        if (!edits_find(restores,
                        arena_strndup(p->arena, *env, strcspn(*env, "="))))
            LIST_ADD(p->arena, result, *env);
    FOR_EACH (restore, restores)
        if (restore->value)
            LIST_ADD(p->arena, result,
                     say(p, "%s=%s", restore->name, restore->value));
    LIST_ADD(p->arena, result, NULL);
    return p->arena->failed ? NULL : result.at;
}

const char *const *marker_undo(struct planner *p, const struct step *step)
{
    const struct edits recorded =
        marker_parse(p->arena, env_lookup(step->env, MARKER_VARIABLE));
    const struct cause cause = {EDIT_RESTORE, "nested", NULL,
                                "an enclosing step set it for its own layout"};

    FOR_EACH (edit, recorded) {
        if (!text_equal(env_lookup(step->env, edit->name), edit->value))
            continue;
        if (step->kind == STEP_LAUNCHER && env_is_job_wide(edit->name))
            LIST_ADD(p->arena, p->plan->carried, *edit);
        else
            LIST_ADD(p->arena, p->plan->restores,
                     (struct edit){.name = edit->name,
                                   .value = edit->was,
                                   .was = edit->value,
                                   .cause = cause});
    }
    return p->plan->restores.count ? restored_env(p, step->env) : step->env;
}
