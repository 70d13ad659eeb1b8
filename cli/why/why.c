/* SPDX-License-Identifier: MIT */
/* fabric-policy why */
#include <stdio.h>
#include <string.h>

#include "audit/reader.h"
#include "job.h"

struct why_options {
    struct sources sources;
    const char *job;
    struct strings logs;
    struct strings symptoms;
    enum format format;
};

static const struct field options[] = {
    {FIELD(why_options, job, "job", TEXT),
     .help = "JOB[.STEP]\task Slurm for its output, and the audit log for its "
             "plan"},
    {FIELD(why_options, logs, "audit", LIST),
     .help = "FILE\tthe audit log for --job, in place of the site's"},
    SOURCE(why_options, node,
           "FILE\tthe job's node, as a node file or lstopo XML"),
    OPTION_POLICY(why_options),
    {FIELD(why_options, symptoms, "symptoms", LIST),
     .help = "FILE\tmore entries for the catalogue"},
    OPTION_FORMAT(why_options, text_or_json,
                  "text|json\tthe form of the output"),
};

struct answer {
    const struct sighting *best;
    bool recognised;
    struct strings cure;
    struct strings notes;
    const struct sighting *warning; /* that may lie behind an inexact answer */
};

static struct answer answer_from(struct arena *arena,
                                 const struct search *search,
                                 const struct site *site)
{
    const struct sighting *warning = &search->first[STRENGTH_WARNING];
    struct answer answer = {.best = search_result(search)};
    const struct symptom *symptom = answer.best->symptom;

    if (!symptom) {
        answer.notes = site->record.notices;
        return answer;
    }
    answer.recognised = symptom->strength != STRENGTH_CONSEQUENCE;
    answer.cure = cure_at_site(arena, symptom, site);
    answer.notes = cure_notes(arena, symptom, &site->record);
    FOR_EACH (notice, site->record.notices)
        LIST_ADD(arena, answer.notes, *notice);
    if (warning->symptom && warning != answer.best
        && symptom->strength < STRENGTH_CAUSE)
        answer.warning = warning;
    return answer;
}

static bool is_a_warning(const struct symptom *symptom)
{
    return symptom->strength == STRENGTH_NOTICE
           || symptom->strength == STRENGTH_WARNING;
}

static void print_sighting(const struct sighting *sighting)
{
    cli_print("%s:%zu: %s", sighting->path, sighting->line, sighting->text);
}

static void print_steps(const char *label, struct strings steps)
{
    FOR_EACH (step, steps)
        cli_print("%*s %s", (int)strlen(label), step == steps.at ? label : "",
                  *step);
}

static void print_text(const char *files, const struct answer *answer)
{
    const struct symptom *symptom = answer->best->symptom;

    if (!symptom) {
        cli_print("Not recognised: nothing in %s is a known fabric error.",
                  files);
        print_steps("Note:", answer->notes);
        return;
    }
    if (!answer->recognised)
        cli_print("Not recognised. This line only follows from an earlier "
                  "error, which is not a known one:");
    print_sighting(answer->best);
    if (answer->recognised)
        cli_print("%s: %s",
                  is_a_warning(symptom)
                      ? "Only a warning, which may not be why the job failed"
                      : "Cause",
                  symptom->cause);
    print_steps(answer->recognised ? "Cure:" : "Next:", answer->cure);
    print_steps("Note:", answer->notes);
    if (answer->warning) {
        cli_print("%s", "");
        print_sighting(answer->warning);
        cli_print("A warning, which may lie behind it: %s",
                  answer->warning->symptom->cause);
    }
}

static void write_warning(struct writer *w, const struct sighting *warning)
{
    if (!warning) {
        write_string(w, "warning", NULL);
        return;
    }
    write_map(w, "warning");
    write_string(w, "id", warning->symptom->id);
    write_string(w, "file", warning->path);
    write_number(w, "line", (int64_t)warning->line);
    write_string(w, "text", warning->text);
    write_string(w, "cause", warning->symptom->cause);
    write_end(w);
}

static void print_json(struct arena *arena, const struct answer *answer)
{
    const struct sighting *best = answer->best;
    const struct symptom *known = answer->recognised ? best->symptom : NULL;
    struct text out = {.arena = arena};
    struct writer w = {.out = &out};

    write_map(&w, NULL);
    write_bool(&w, "recognised", known);
    write_string(&w, "id", known ? known->id : NULL);
    write_bool(&w, "only_a_warning", known && is_a_warning(known));
    write_string(&w, "strength",
                 best->symptom ? strength_names[best->symptom->strength]
                               : NULL);
    write_string(&w, "file", best->path);
    write_number(&w, "line", best->symptom ? (int64_t)best->line : UNKNOWN);
    write_string(&w, "text", best->symptom ? best->text : NULL);
    write_string(&w, "cause", known ? known->cause : NULL);
    write_string(&w, "cure",
                 known ? strings_join(arena, answer->cure, " ") : NULL);
    write_strings(&w, "notes", answer->notes);
    write_strings(&w, "sources", known ? known->sources : (struct strings){0});
    write_warning(&w, answer->warning);
    write_end(&w);
    fputs(text_str(&out), stdout);
}

/* A mistake in the site's files does not keep a user from an answer. */
static int load_catalogue(struct arena *arena, const struct why_options *o,
                          const struct install *install,
                          struct catalogue *catalogue)
{
    struct problems problems = {.arena = arena};
    const struct strings site_files = catalogue_site_files(install, &problems);
    struct strings files = o->symptoms;

    FOR_EACH (file, site_files)
        LIST_ADD(arena, files, *file);
    if (catalogue_load(files, catalogue, &problems) < 0)
        return -1;
    FOR_EACH (problem, problems.list)
        cli_warn("%s", problem_format(arena, problem));
    return o->symptoms.count && problems.errors ? -1 : 0;
}

static int read_site_policy(struct arena *arena, const struct install *install,
                            struct policy *policy, struct site *site)
{
    struct problems problems = {.arena = arena};
    struct fp_error err;

    if (read_policy(install, policy, &problems, &err) == 0)
        site->policy = policy;
    else if (install->policy_is_users)
        return cli_fail("%s", err.text);
    else
        cli_warn("cures are not checked against the policy: %s", err.text);
    return 0;
}

/* The site's logs are usually on other nodes, or for root alone. */
static int read_record(struct arena *arena, const struct why_options *o,
                       struct site *site)
{
    const char *job = job_number(arena, o->job);
    struct strings logs = {0};
    struct fp_error err;

    if (!job)
        return cli_fail("--job: Slurm knows no job %s", o->job);
    if (o->logs.count
        && find_logs(arena, &o->sources, job, o->logs, &logs) != 0)
        return EXIT_USAGE;
    if (!o->logs.count && site->policy)
        logs = job_logs(arena, site->policy, job);
    if (job_find_record(arena, job, logs, &site->record, &err) < 0
        && o->logs.count)
        return cli_fail("%s", err.text);
    if (o->logs.count && !site->record.step)
        cli_warn("the audit log has no plan of job %s", o->job);
    return 0;
}

static int find_surroundings(struct arena *arena, const struct why_options *o,
                             const struct install *install,
                             const struct site *site,
                             struct surroundings *where)
{
    struct node node;

    *where = site->record.surroundings;
    if (!o->sources.node)
        return 0;
    if (load_node(arena, &o->sources, install, NODE_FOR_LAUNCH, &node) < 0)
        return -1;
    where->fabric = site->policy
                        ? settings_fabric(&site->policy->settings, &node)
                        : node_fabric(&node, FABRIC_AUTO);
    return 0;
}

static int check_usage(const struct why_options *o, struct strings files)
{
    if (files.count > 1 || (!files.count && !o->job))
        return cli_fail("why takes one file, - for the standard input, or "
                        "--job");
    if (o->logs.count && !o->job)
        return cli_fail("--audit needs --job");
    if (o->job && !job_is_sluid(o->job)
        && (!text_matches(o->job, "[0-9]*")
            || o->job[strspn(o->job, "0123456789_+.")]))
        return cli_fail(
            "--job: expected an id such as 123, 123_4 or 123.0, or a SLUID");
    return 0;
}

static int run(struct arena *arena, const struct subcommand *self, int argc,
               char **argv)
{
    struct why_options o = {0};
    struct strings files =
        cli_parse(arena, self, FIELDS(options), &o, argc, argv);
    struct install install;
    struct policy policy;
    struct site site;
    struct catalogue catalogue;
    struct surroundings where;
    struct search search;
    struct answer answer;
    struct fp_error err;

    if (check_usage(&o, files) != 0)
        return EXIT_USAGE;
    install_find(arena, &o.sources, &install);
    site = (struct site){.max_mode = install.setup.max_mode};
    if (read_site_policy(arena, &install, &policy, &site) != 0
        || (o.job && read_record(arena, &o, &site) != 0)
        || find_surroundings(arena, &o, &install, &site, &where) < 0
        || load_catalogue(arena, &o, &install, &catalogue) < 0
        || search_start(arena, &catalogue, where, &search) < 0)
        return EXIT_USAGE;
    if (!files.count) {
        files = (struct strings){0};
        if (job_find_output(arena, o.job, &files, &err) < 0)
            return cli_fail("%s", err.text);
    }
    FOR_EACH (file, files)
        if (lines_read_all(*file, search_line, &search, &err) < 0)
            return cli_fail("%s", err.text);
    answer = answer_from(arena, &search, &site);
    if (o.format == FORMAT_JSON)
        print_json(arena, &answer);
    else
        print_text(strings_join(arena, files, " or "), &answer);
    return answer.recognised ? 0 : EXIT_CHECK_FAILED;
}

const struct subcommand why_command = {
    "why", "[FILE]",
    "Name the cause and the cure in a failed job's output or a kernel log",
    run};
