/* SPDX-License-Identifier: MIT */
/* Building records' bodies. The short members come first and "elapsed_us" last,
 * so that a reader can sort a record without parsing all of it. */
#include "fabric_policy/audit.h"

#include "fabric_policy/report.h"

enum { LONGEST_STRING = 1024 };

static void begin(struct writer *w, const struct audit_subject *subject)
{
    const struct step *step = subject->step;

    w->clip = LONGEST_STRING;
    write_map(w, NULL);
    write_string(w, "kind", step_kind_names[step->kind]);
    write_number(w, "array_job", subject->array_job);
    write_number(w, "array_task", subject->array_task);
    write_string(w, "user", step->user);
    write_number(w, "uid", step->uid);
    write_string(w, "partition", step->partition);
    write_string(w, "program", step->program);
    write_string(w, "option", step->option);
    if (step->account)
        write_string(w, "account", step->account);
    if (subject->reported_by)
        write_string(w, "reported_by", subject->reported_by);
    if (subject->missed.count)
        write_strings(w, "missed", subject->missed);
}

static const char *finish(struct writer *w)
{
    write_end(w);
    return w->out->arena->failed ? NULL : text_str(w->out);
}

static void write_inputs(struct writer *w, const struct request *request)
{
    write_map(w, "inputs");
    write_map(w, "step");
    step_write(w, request->step);
    write_end(w);
    write_map(w, "node");
    node_write(w, request->node);
    write_end(w);
    write_map(w, "stack");
    stack_write(w, request->stack);
    write_end(w);
    write_map(w, "claimed");
    FOR_EACH (device, request->node->devices)
        if (device->state == PORT_ACTIVE
            && claims_on(request->claims, device->name))
            write_number(w, device->name,
                         claims_on(request->claims, device->name));
    write_end(w);
    write_end(w);
}

const char *audit_plan(struct arena *arena, const struct audit_subject *subject,
                       const struct request *request, const struct plan *plan,
                       int64_t usec)
{
    const struct rank first = {.port = plan_pick_port(plan, 0, NULL)};
    struct text line = {.arena = arena};
    struct writer w = {.out = &line};

    begin(&w, subject);
    write_string(&w, "policy_hash", policy_hash(arena, request->policy));
    report_summary(&w, plan);
    report_details(&w, plan, &first);
    write_inputs(&w, request);
    write_number(&w, "elapsed_us", usec);
    return finish(&w);
}

const char *audit_plan_briefly(struct arena *arena,
                               const struct audit_subject *subject,
                               const struct policy *policy,
                               const struct plan *plan)
{
    struct text line = {.arena = arena};
    struct writer w = {.out = &line};

    begin(&w, subject);
    write_string(&w, "policy_hash", policy_hash(arena, policy));
    write_string(&w, "verdict", verdict_names[plan->verdict]);
    write_string(&w, "mode", mode_names[plan->mode]);
    write_bool(&w, "enforced", plan->enforced);
    write_string(&w, "stack", stack_name(arena, &plan->stack));
    write_bool(&w, "truncated", true);
    return finish(&w);
}

static void write_usage(struct writer *w, const struct audit_ending *ending)
{
    const struct seen_ranks *ranks = usage_main_ranks(ending->usage);

    write_string(w, "transport",
                 transport_names[usage_transport(ending->usage)]);
    if (ranks)
        write_string(w, "seen_program", text_basename(ranks->program));
    if (ranks && stack_is_mpi(&ranks->stack))
        write_string(w, "seen_mpi", stack_name(w->out->arena, &ranks->stack));
    if (ending->notice)
        write_string(w, "notice", ending->notice);
    write_map(w, "used");
    usage_write(w, ending->usage);
    write_end(w);
}

const char *audit_end(struct arena *arena, const struct audit_subject *subject,
                      const struct plan *plan,
                      const struct audit_ending *ending)
{
    struct text line = {.arena = arena};
    struct writer w = {.out = &line};

    begin(&w, subject);
    write_string(&w, "verdict", verdict_names[plan->verdict]);
    write_string(&w, "mode", mode_names[plan->mode]);
    write_bool(&w, "enforced", plan->enforced);
    write_number(&w, "exit_status", ending->exit_status);
    if (ending->usage)
        write_usage(&w, ending);
    return finish(&w);
}

const char *audit_error(struct arena *arena,
                        const struct audit_subject *subject, bool refused,
                        const char *error)
{
    struct text line = {.arena = arena};
    struct writer w = {.out = &line};

    begin(&w, subject);
    write_string(&w, "verdict",
                 verdict_names[refused ? VERDICT_REFUSE : VERDICT_ALLOW]);
    write_bool(&w, "enforced", refused);
    write_string(&w, "error", error);
    return finish(&w);
}

/* Where the site itself has turned the plugin off, there is no decision
 * to log. */
bool audit_wants(const struct plan *plan)
{
    if (plan->mode == MODE_OFF && !plan->step->option && !plan->enforced)
        return false;
    return plan->settings.audit.when == AUDIT_ALL || plan_changes_step(plan);
}
