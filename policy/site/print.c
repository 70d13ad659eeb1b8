/* SPDX-License-Identifier: MIT */
/* The effective policy, written out again. */
#include "site.h"

static void write_setting(struct writer *w, const char *key,
                          const struct field *field, const void *settings)
{
    /* Policies of version 1 may have this key, but it means nothing. */
    if (!text_equal(key, "busy_wait"))
        field_write(w, key, field, settings);
}

static void write_doc(struct writer *w, const char *key, const struct doc *doc,
                      bool one_line);

static void write_entries(struct writer *w, const struct doc *doc)
{
    FOR_EACH (entry, doc->entries)
        write_doc(w, entry->key ? entry->key->text : NULL, entry->value,
                  entry->value->height < 2);
}

static void write_doc(struct writer *w, const char *key, const struct doc *doc,
                      bool one_line)
{
    if (doc->kind == DOC_SCALAR) {
        write_string(w, key, doc->text);
        return;
    }
    if (doc->kind == DOC_LIST)
        write_flow_list(w, key);
    else if (one_line)
        write_flow_map(w, key);
    else
        write_map(w, key);
    write_entries(w, doc);
    write_end(w);
}

void policy_write(struct writer *w, const struct policy *policy)
{
    static const struct settings_visitor visitor = {write_map, write_setting,
                                                    write_end};

    write_map(w, NULL);
    settings_walk(w, &visitor, &policy->settings);
    write_map(w, "profiles");
    FOR_EACH (profile, policy->profiles)
        write_doc(w, profile->name, profile->source, false);
    write_end(w);
    write_list(w, "rules");
    FOR_EACH (rule, policy->rules)
        write_doc(w, NULL, rule->source, false);
    write_end(w);
    write_list(w, "node_types");
    FOR_EACH (type, policy->node_types)
        write_doc(w, NULL, type->source, false);
    write_end(w);
    write_end(w);
}
