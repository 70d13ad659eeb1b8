/* SPDX-License-Identifier: MIT */
/* A plan for programs. */
#include "fabric_policy/report.h"

static void write_once(struct writer *w, struct index *written,
                       const char *rule)
{
    if (rule && index_add(w->out->arena, written, rule))
        write_string(w, NULL, rule);
}

/* The site's rules that matched, then the built-in ones that acted. */
static void write_rules(struct writer *w, const struct plan *plan)
{
    struct index written = {0};

    write_list(w, "rules");
    FOR_EACH (rule, plan->rules)
        write_once(w, &written, *rule);
    FOR_EACH (edit, plan->edits)
        write_once(w, &written, edit->cause.rule);
    if (plan->raise_memlock)
        write_once(w, &written, "memlock");
    write_once(w, &written, plan->refusal.rule);
    write_end(w);
}

void report_summary(struct writer *w, const struct plan *plan)
{
    write_string(w, "verdict", verdict_names[plan->verdict]);
    write_string(w, "mode", mode_names[plan->mode]);
    write_bool(w, "enforced", plan->enforced);
    write_string(w, "stack", stack_name(w->out->arena, &plan->stack));
    write_rules(w, plan);
}

static void write_budgets(struct writer *w, const struct plan *plan)
{
    write_list(w, "budgets");
    FOR_EACH (budget, plan->budgets) {
        write_map(w, NULL);
        write_string(w, "resource", budget->resource);
        write_string(w, "device", budget->device);
        write_number(w, "supply", budget->supply);
        write_number(w, "before", budget->before);
        write_number(w, "after", budget->after);
        write_end(w);
    }
    write_end(w);
}

static void write_edits(struct writer *w, const struct plan *plan,
                        const struct rank *rank)
{
    const struct edits edits =
        plan_for_rank(w->out->arena, plan, plan->edits, rank);

    write_list(w, "env");
    FOR_EACH (edit, edits) {
        const struct edit *original = edits_find(plan->edits, edit->name);

        write_map(w, NULL);
        write_string(w, "name", edit->name);
        write_string(w, "value", edit->value);
        write_string(w, "was", edit->was);
        write_string(w, "rule", edit->cause.rule);
        write_string(w, "reason", edit->cause.reason);
        if (edit->cause.kind >= EDIT_FIT)
            write_string(w, "trade", edit->cause.brief);
        if (edit->cause.kind == EDIT_COSTLY)
            write_bool(w, "costly", true);
        if (original && original->per_rank)
            write_bool(w, "per_rank", true);
        write_end(w);
    }
    write_end(w);
}

static void write_refusal(struct writer *w, const struct refusal *refusal)
{
    if (refusal->code == REFUSAL_NONE) {
        write_string(w, "refusal", NULL);
        return;
    }
    write_map(w, "refusal");
    write_string(w, "code", refusal_code_names[refusal->code]);
    write_string(w, "rule", refusal->rule);
    write_string(w, "message", refusal->message);
    write_string(w, "way_out", refusal->way_out);
    if (refusal->suggestion.nodes) {
        write_map(w, "suggestion");
        write_number(w, "ntasks_per_node", refusal->suggestion.most_ranks);
        write_number(w, "nodes", refusal->suggestion.nodes);
        write_end(w);
    } else {
        write_string(w, "suggestion", NULL);
    }
    write_end(w);
}

void report_details(struct writer *w, const struct plan *plan,
                    const struct rank *rank)
{
    write_budgets(w, plan);
    write_edits(w, plan, rank);
    write_strings(w, "warnings", plan->warnings);
    write_refusal(w, &plan->refusal);
    write_string(w, "stack_source", stack_source_names[plan->stack.source]);
    write_string(w, "fabric", fabric_names[plan->fabric]);
    if (plan->node_type)
        write_string(w, "node_type", plan->node_type);
    write_bool(w, "raise_memlock", plan->raise_memlock);
}

const char *report_json(struct arena *arena, const struct plan *plan,
                        const struct rank *rank)
{
    struct text out = {.arena = arena};
    struct writer w = {.out = &out};

    write_map(&w, NULL);
    report_summary(&w, plan);
    report_details(&w, plan, rank);
    write_end(&w);
    return text_str(&out);
}
