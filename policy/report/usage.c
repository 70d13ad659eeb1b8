/* SPDX-License-Identifier: MIT */
/* What a step used, for its record and for people. */
#include "fabric_policy/usage.h"

#include "fabric_policy/env.h"

enum { MOST_VARIABLES = 64 };

static void write_ranks(struct writer *w, const struct seen_ranks *ranks)
{
    struct arena *arena = w->out->arena;
    struct strings variables = {0};

    FOR_EACH (entry, ranks->env)
        if (env_is_fabric(*entry) && variables.count < MOST_VARIABLES)
            LIST_ADD(arena, variables, *entry);
    write_map(w, NULL);
    write_string(w, "program", text_basename(ranks->program));
    write_number(w, "count", ranks->count);
    write_string(w, "launcher", ranks->by_mpirun ? "mpirun" : "srun");
    write_string(w, "mpi",
                 stack_is_mpi(&ranks->stack) ? stack_name(arena, &ranks->stack)
                                             : NULL);
    write_bool(w, "nccl", ranks->has_nccl);
    write_strings(w, "env", variables);
    write_end(w);
}

void usage_write_device(struct writer *w, const struct device_use *use)
{
    write_map(w, NULL);
    write_string(w, "name", use->name);
    write_string(w, "resource", use->budget);
    write_number(w, "supply", use->supply);
    write_number(w, "forecast", use->forecast);
    write_number(w, "at_start", use->at_start);
    write_number(w, "peak", use->peak);
    write_number(w, "failures", use->failures);
    write_end(w);
}

static void write_port(struct writer *w, const struct port_use *port)
{
    write_map(w, NULL);
    write_string(w, "name", port->name);
    write_number(w, "port", port->port);
    write_number(w, "bytes", port->bytes);
    for (size_t i = 0; i < LINK_ERROR_KINDS; i++)
        write_number(w, link_error_names[i], port->errors[i]);
    write_end(w);
}

static void write_totals(struct writer *w, const struct usage *usage)
{
    write_number(w, "samples", usage->samples);
    if (usage->alone == MAYBE_UNKNOWN)
        write_string(w, "alone", NULL);
    else
        write_bool(w, "alone", usage->alone == MAYBE_YES);
    write_number(w, "tcp_bytes", usage->tcp_bytes);
    write_number(w, "pinned_bytes", usage->pinned_bytes);
}

void usage_write(struct writer *w, const struct usage *usage)
{
    write_totals(w, usage);
    write_list(w, "ranks");
    FOR_EACH (ranks, usage->ranks)
        write_ranks(w, ranks);
    write_end(w);
    write_list(w, "devices");
    FOR_EACH (use, usage->devices)
        usage_write_device(w, use);
    write_end(w);
    write_list(w, "ports");
    FOR_EACH (port, usage->ports)
        write_port(w, port);
    write_end(w);
}

void usage_add_json(struct text *out, const char *prefix,
                    const struct usage *usage, bool enforced)
{
    const struct seen_ranks *ranks = usage_main_ranks(usage);
    struct writer w = {.out = out};

    text_add(out, prefix);
    write_map(&w, NULL);
    write_bool(&w, "enforced", enforced);
    write_string(&w, "transport", transport_names[usage_transport(usage)]);
    if (ranks && stack_is_mpi(&ranks->stack))
        write_string(&w, "seen_mpi", stack_name(out->arena, &ranks->stack));
    write_totals(&w, usage);
    write_end(&w);
    FOR_EACH (use, usage->devices) {
        text_add(out, prefix);
        usage_write_device(&(struct writer){.out = out}, use);
    }
}

const char *bytes_text(struct arena *arena, int64_t bytes)
{
    if (bytes >= 10 * MIB * 1024)
        return arena_printf(arena, "%ld GiB", bytes / (1024 * MIB));
    if (bytes >= 10 * MIB)
        return arena_printf(arena, "%ld MiB", bytes / MIB);
    return arena_printf(arena, "%ld KiB", bytes / 1024);
}

const char *usage_tcp_cause(struct arena *arena, const struct usage *usage,
                            const struct seen_ranks *ranks,
                            const struct plan *plan)
{
    const bool has_mpi = stack_is_mpi(&ranks->stack);

    if (plan->chose_tcp || (!has_mpi && !ranks->has_nccl))
        return NULL;
    if (has_mpi && plan->tcp_warning)
        return plan->tcp_warning;
    if (usage->had_device)
        return "the MPI opened the adapter, so it probably has no transport "
               "for it, or another node's port is down; use an MPI that was "
               "built for this cluster, or tell the admin";
    if (ranks->in_container)
        return "the container probably lacks the fabric's libraries; use an "
               "image that was built for this cluster";
    if (!has_mpi)
        return "NCCL probably found no adapter or no plugin for it; "
               "NCCL_DEBUG=INFO says which";
    return arena_printf(arena,
                        "%s never opened the adapter, so it probably lacks the "
                        "fabric's libraries; use an MPI that was built for "
                        "this cluster",
                        stack_name(arena, &ranks->stack));
}

const char *usage_shortage_text(struct arena *arena,
                                const struct device_use *shortage)
{
    static const struct {
        const char *noun;
        const char *cure;
    } words[] = {
        [RESOURCE_CONTEXTS] = {"contexts", "run fewer ranks on a node"},
        [RESOURCE_RGIDS] = {"resource groups", "run fewer ranks on a node"},
        [RESOURCE_QUEUE_PAIRS] = {"queue pairs", "run fewer ranks on a node"},
        [RESOURCE_REGIONS] = {"memory keys",
                              "the likely cause is a full registration cache, "
                              "which UCX_RCACHE_MAX_REGIONS caps for a job and "
                              "infiniband.regions for the site"},
        [RESOURCE_DOORBELLS] = {"doorbell pages",
                                "run fewer ranks on a node, or ask the admin "
                                "to give the adapter more"},
    };
    struct text out = {.arena = arena};

    text_addf(&out, "%s ran out of %s", shortage->name,
              words[shortage->resource].noun);
    if (shortage->peak > 0)
        text_addf(&out, ", with %ld in use", shortage->peak);
    text_addf(&out, "; %s", words[shortage->resource].cure);
    return text_str(&out);
}

static const char *number_or_unknown(struct arena *arena, int64_t number)
{
    return number < 0 ? "unknown" : number_text(arena, number);
}

static void add_traffic(struct text *out, const struct usage *usage)
{
    struct arena *arena = out->arena;

    text_addf(out, "\n  transport: %s",
              transport_names[usage_transport(usage)]);
    if (usage->tcp_bytes >= 0)
        text_addf(out, ", %s over TCP", bytes_text(arena, usage->tcp_bytes));
    FOR_EACH (port, usage->ports)
        if (port->bytes >= 0)
            text_addf(out, ", %s through %s", bytes_text(arena, port->bytes),
                      text_printable(arena, port->name));
}

const char *usage_text(struct arena *arena, const struct usage *usage)
{
    struct text out = {.arena = arena};

    if (usage->samples == 0)
        return "used: not seen, as the step was too short";
    text_add(&out, "used:");
    if (usage->alone == MAYBE_NO)
        text_add(&out, " (the peaks include other steps of the node)");
    FOR_EACH (ranks, usage->ranks)
        text_addf(&out, "\n  ranks:     %ld of %s%s%s", ranks->count,
                  text_printable(
                      arena, text_brief(arena, text_basename(ranks->program))),
                  stack_is_mpi(&ranks->stack) ? ", with " : "",
                  stack_is_mpi(&ranks->stack) ? stack_name(arena, &ranks->stack)
                                              : "");
    add_traffic(&out, usage);
    FOR_EACH (use, usage->devices)
        if (use->peak >= 0)
            text_addf(&out, "\n  %s of %s: forecast %s, peak %ld, supply %s",
                      use->budget, text_printable(arena, use->name),
                      number_or_unknown(arena, use->forecast), use->peak,
                      number_or_unknown(arena, use->supply));
    if (usage->pinned_bytes > 0)
        text_addf(&out, "\n  pinned:    %s",
                  bytes_text(arena, usage->pinned_bytes));
    return text_str(&out);
}
