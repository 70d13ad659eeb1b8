/* SPDX-License-Identifier: MIT */
/* fabric-policy check */
#include <stdio.h>

#include "cli.h"
#include "why/catalogue.h"

struct check_options {
    struct sources sources;
    enum format format;
    bool print;
    bool schema;
    struct strings symptoms;
};

static const struct field options[] = {
    {FIELD(check_options, print, "print", BOOL),
     .help = "\tprint the effective policy, with its defaults"},
    {FIELD(check_options, schema, "schema", BOOL),
     .help = "\tprint the policy's JSON Schema, and check nothing"},
    {FIELD(check_options, symptoms, "symptoms", LIST),
     .help = "FILE\talso check these entries for the catalogue of why"},
    OPTION_FORMAT(check_options, text_or_json,
                  "text|json\tthe form of the output"),
};

static void write_result(struct writer *w, const struct policy *policy,
                         const struct problems *problems)
{
    write_map(w, NULL);
    write_bool(w, "ok", problems->errors == 0);
    write_strings(w, "files", policy->files);
    write_string(w, "policy_hash", policy_hash(w->out->arena, policy));
    write_list(w, "problems");
    FOR_EACH (problem, problems->list) {
        write_map(w, NULL);
        write_string(w, "severity", problem->is_error ? "error" : "warning");
        write_string(w, "file", problem->place.file);
        write_number(w, "line",
                     problem->place.line ? (int64_t)problem->place.line
                                         : UNKNOWN);
        write_number(w, "column",
                     problem->place.line ? (int64_t)problem->place.column
                                         : UNKNOWN);
        write_string(w, "message", problem->text);
        write_end(w);
    }
    write_end(w);
    write_end(w);
}

static void print_verdict(const char *path, const struct policy *policy,
                          const struct problems *problems)
{
    const size_t rules = policy->rules.count;
    const size_t profiles = policy->profiles.count;
    const size_t types = policy->node_types.count;

    if (problems->errors)
        cli_fail("%zu error%s%s", problems->errors,
                 plural((int64_t)problems->errors),
                 problems->errors > problems->list.count ? ", not all shown"
                                                         : "");
    else if (policy->files.count == 0)
        cli_print("%s does not exist, so the defaults apply", path);
    else
        cli_print("%s: ok: %zu rule%s, %zu profile%s, %shash %s",
                  strings_join(problems->arena, policy->files, ", "), rules,
                  plural((int64_t)rules), profiles, plural((int64_t)profiles),
                  types ? arena_printf(problems->arena, "%zu node type%s, ",
                                       types, plural((int64_t)types))
                        : "",
                  policy_hash(problems->arena, policy));
}

/* It is no mistake, but what a site would least expect. */
static void note_reach_of_program_rules(const struct policy *policy)
{
    FOR_EACH (rule, policy->rules) {
        if (!when_tests(&rule->when, "program")
            || !rule_is_for_mpiruns_ranks(rule))
            continue;
        cli_print(
            "%s:%u: note: under mpirun, a rule on \"program\" sees only a "
            "program that loads an MPI library, and sees it in place of any "
            "wrapper",
            rule->place.file, rule->place.line);
        return;
    }
}

static void check_symptoms(const struct check_options *o,
                           const struct install *install,
                           struct problems *problems)
{
    const struct strings site_files = catalogue_site_files(install, problems);
    struct strings files = o->symptoms;
    struct catalogue catalogue;

    FOR_EACH (file, site_files)
        LIST_ADD(problems->arena, files, *file);
    if (files.count && catalogue_load(files, &catalogue, problems) == 0)
        catalogue_try_examples(&catalogue, problems);
}

static int check(struct arena *arena, const struct check_options *o,
                 struct writer *w)
{
    struct problems problems = {.arena = arena};
    struct policy policy;
    struct install install;
    struct fp_error err;

    install_find(arena, &o->sources, &install);
    warn_of_install_error(&install);
    if (read_policy(&install, &policy, &problems, &err) == 0) {
        policy_lint(&policy, &problems);
        check_symptoms(o, &install, &problems);
        problems_conclude(&problems, &err);
    }
    if (o->format == FORMAT_JSON && (!o->print || problems.errors))
        write_result(w, &policy, &problems);
    else
        FOR_EACH (problem, problems.list)
            fprintf(stderr, "%s\n", problem_format(arena, problem));
    if (o->print && !problems.errors)
        policy_write(w, &policy);
    else if (o->format == FORMAT_TEXT)
        print_verdict(install.setup.policy, &policy, &problems);
    if (o->format == FORMAT_TEXT && !o->print && !problems.errors)
        note_reach_of_program_rules(&policy);
    if (!problems.errors)
        return 0;
    return policy.files.count ? EXIT_CHECK_FAILED : EXIT_USAGE;
}

static int run(struct arena *arena, const struct subcommand *self, int argc,
               char **argv)
{
    struct check_options o = {0};
    const struct strings files =
        cli_parse(arena, self, FIELDS(options), &o, argc, argv);
    struct text out = {.arena = arena};
    struct writer w = {.out = &out,
                       .syntax = o.format == FORMAT_JSON || o.schema
                                     ? WRITE_JSON
                                     : WRITE_YAML};
    int status = 0;

    if (files.count > 1)
        return cli_fail("check takes one file; the files in its .d directory "
                        "are read with it");
    o.sources.policy = files.count ? files.at[0] : NULL;
    if (o.schema)
        policy_write_schema(&w);
    else
        status = check(arena, &o, &w);
    fputs(text_str(&out), stdout);
    return status;
}

const struct subcommand check_command = {
    "check", "[FILE]", "Find the errors and the likely mistakes in a policy",
    run};
