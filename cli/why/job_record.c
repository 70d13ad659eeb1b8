/* SPDX-License-Identifier: MIT */
/* What the audit log says of a job. */
#include "job.h"
#include "job/evidence.h"

/* A record leaves out a limit that is unlimited. */
static enum memlock_limit memlock_of(const struct doc *doc, bool enforced)
{
    const struct doc *inputs = doc_get(doc, "inputs");
    const struct doc *step = inputs ? doc_get(inputs, "step") : NULL;
    const bool raised =
        enforced && text_is_true(doc_text(doc, "raise_memlock"));

    if (!step)
        return LIMIT_UNKNOWN;
    return doc_text(step, raised ? "memlock_hard" : "memlock_soft")
               ? LIMIT_FINITE
               : LIMIT_UNLIMITED;
}

static void take(struct arena *arena, const struct doc *doc,
                 struct job_record *record)
{
    const int fabric = names_find(fabric_names, doc_text(doc, "fabric"));
    const struct doc *rules = doc_get(doc, "rules");
    const struct doc *env = doc_get(doc, "env");

    record->enforced = text_is_true(doc_text(doc, "enforced"));
    record->surroundings =
        (struct surroundings){fabric < 0 ? FABRIC_AUTO : (enum fabric)fabric,
                              memlock_of(doc, record->enforced)};
    if (rules)
        FOR_EACH (rule, rules->entries)
            LIST_ADD(arena, record->rules, rule->value->text);
    if (env && record->enforced)
        FOR_EACH (item, env->entries)
            LIST_ADD(
                arena, record->edits,
                (struct edit){.name = doc_text(item->value, "name"),
                              .value = doc_text(item->value, "value"),
                              .cause.rule = doc_text(item->value, "rule")});
}

int job_find_record(struct arena *arena, const char *job, struct strings logs,
                    struct job_record *record, struct fp_error *err)
{
    struct evidence evidence;
    const int rc = evidence_gather(arena, job, logs, &evidence, err);

    *record = (struct job_record){.notices = evidence.notices};
    if (evidence.last_plan) {
        record->step = evidence.last_step;
        take(arena, evidence.last_plan, record);
    }
    return rc;
}
