/* SPDX-License-Identifier: MIT */
#include "fabric_policy/job_options.h"

#include <string.h>

static const char *const modes[] = {"on",     "off",    "observe",
                                    "adjust", "strict", NULL};
static const char *const switches[] = {"on", "off", NULL};

/* The words that take a value; users_may names them too. */
enum kind {
    KIND_MODE,
    KIND_PROFILE,
    KIND_STACK,
    KIND_FORK,
    KIND_ENDPOINTS,
    KIND_PRELOAD,
    KIND_COUNT
};

static const char *const kind_names[] = {
    "mode", "profile", "stack", "fork", "endpoints", "preload", NULL};

static const char *const all_words[] = {
    "on",       "off",    "observe", "adjust",     "strict",  "explain", "help",
    "profile=", "stack=", "fork=",   "endpoints=", "preload", "record",  NULL,
};

static const char **slot(struct job_options *options, enum kind kind)
{
    const char **slots[] = {&options->mode,      &options->profile,
                            &options->stack,     &options->fork,
                            &options->endpoints, &options->preload};

    return slots[kind];
}

static int check_among(struct arena *arena, const char *what, const char *value,
                       struct strings valid, struct fp_error *err)
{
    if (strings_have(valid, value))
        return 0;
    return errorf(err, "unknown %s \"%s\"%s", what, text_brief(arena, value),
                  text_suggest(arena, value, valid));
}

static int check_value(struct arena *arena, enum kind kind, const char *value,
                       struct fp_error *err)
{
    const int64_t number = number_parse(value);
    struct stack stack;

    if (!*value)
        return errorf(err, "%s= needs a value", kind_names[kind]);
    switch (kind) {
    case KIND_MODE:
        return check_among(arena, "mode", value, names_list(modes), err);
    case KIND_FORK:
        return check_among(arena, "fork setting", value, names_list(switches),
                           err);
    case KIND_PRELOAD:
        return check_among(arena, "preload setting", value,
                           names_list(switches), err);
    case KIND_STACK:
        return stack_from_name(arena, value, &stack, err);
    case KIND_ENDPOINTS:
        if (number >= 1 && number <= OPTIONS_MAX_ENDPOINTS)
            return 0;
        return errorf(err,
                      "endpoints: expected a number from 1 to %d, found \"%s\"",
                      OPTIONS_MAX_ENDPOINTS, text_brief(arena, value));
    default:
        return 0;
    }
}

/* The kind of "kind" or "kind=value", or -1. */
static int kind_of(struct arena *arena, const char *word)
{
    return names_find(kind_names,
                      arena_strndup(arena, word, strcspn(word, "=")));
}

static int parse_word(struct arena *arena, const char *word,
                      struct job_options *options, struct fp_error *err)
{
    const char *equals = strchr(word, '=');
    const int kind = kind_of(arena, word);

    if (text_equal(word, "explain")) {
        options->explain = true;
    } else if (text_equal(word, "record")) {
        options->record = true;
    } else if (text_equal(word, "help")) {
        options->help = true;
    } else if (text_equal(word, "preload")) {
        options->preload = "on";
    } else if (names_find(modes, word) >= 0) {
        options->mode = word;
    } else if (kind >= 0) {
        *slot(options, (enum kind)kind) = equals ? equals + 1 : "";
        return check_value(arena, (enum kind)kind, equals ? equals + 1 : "",
                           err);
    } else {
        const size_t len = equals ? (size_t)(equals - word) + 1 : strlen(word);

        return errorf(err, "unknown word \"%s\"%s", text_brief(arena, word),
                      text_suggest(arena, arena_strndup(arena, word, len),
                                   names_list(all_words)));
    }
    return 0;
}

int job_options_parse(struct arena *arena, const char *text,
                      struct job_options *options, struct fp_error *err)
{
    struct job_options parsed = {0};
    struct strings list;

    *options = parsed;
    if (text && strnlen(text, OPTIONS_MAX_BYTES + 1) > OPTIONS_MAX_BYTES)
        return errorf(err, "longer than the limit of %d bytes",
                      OPTIONS_MAX_BYTES);
    list = text_split(arena, text, ", \t");
    FOR_EACH (word, list)
        if (parse_word(arena, *word, &parsed, err) < 0)
            return -1;
    *options = parsed;
    return arena_check(arena, err);
}

int job_options_check_profile(struct arena *arena,
                              const struct job_options *options,
                              const struct policy *policy, struct fp_error *err)
{
    struct strings names = {0};

    if (!options->profile || policy_profile(policy, options->profile))
        return 0;
    if (policy->profiles.count == 0)
        return errorf(err, "unknown profile \"%s\" (this site has none)",
                      text_brief(arena, options->profile));
    FOR_EACH (profile, policy->profiles)
        LIST_ADD(arena, names, profile->name);
    return check_among(arena, "profile", options->profile, names, err);
}

static bool is_allowed(struct arena *arena, enum kind kind, const char *value,
                       const struct settings *settings)
{
    const char *word = arena_printf(arena, "%s=%s", kind_names[kind], value);

    /* Asking for what the site does anyway needs no permission. */
    if (kind == KIND_MODE
        && (text_equal(value, mode_names[settings->mode])
            || (text_equal(value, "on") && settings->mode >= MODE_ADJUST)))
        return true;
    FOR_EACH (entry, settings->users_may)
        if (text_equal(*entry, kind_names[kind]) || text_matches(word, *entry))
            return true;
    return false;
}

int job_options_check_allowed(struct arena *arena,
                              const struct job_options *options,
                              const struct settings *settings,
                              struct fp_error *err)
{
    struct job_options given = *options;

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const char *value = *slot(&given, kind);

        if (value && !is_allowed(arena, kind, value, settings))
            return errorf(err, "%s=%s is not allowed here (users_may: %s)",
                          kind_names[kind], text_brief(arena, value),
                          settings->users_may.count
                              ? strings_join(arena, settings->users_may, ", ")
                              : "nothing");
    }
    return 0;
}

int job_options_check_permission(struct arena *arena, const char *entry,
                                 struct fp_error *err)
{
    const char *equals = strchr(entry, '=');
    const int kind = kind_of(arena, entry);

    if (kind < 0)
        return check_among(arena, "kind of word", entry, names_list(kind_names),
                           err);
    if (!equals || strpbrk(equals, "*?["))
        return 0;
    return check_value(arena, (enum kind)kind, equals + 1, err);
}

static const char usage[] =
    "Usage: --fabric-policy=WORD[,WORD...], or " OPTIONS_VARIABLE "=WORD,...\n"
    "  on, adjust     change what is needed to fit the fabric, or refuse\n"
    "  strict         add defaults, but refuse rather than trade anything\n"
    "  observe        change nothing; only log what would be done\n"
    "  off            change nothing\n"
    "  explain        print the plan, then run, then print what was used\n"
    "  record         print what was used, as lines of JSON\n"
    "  profile=NAME   use one of the site's profiles\n"
    "  stack=NAME     name the MPI: openmpi-X.Y[.Z], mpich, intelmpi, "
    "mvapich,\n"
    "                 none or unknown\n"
    "  fork=on|off    protect registered memory across fork(), or do not\n"
    "  endpoints=N    each rank opens N fabric endpoints\n"
    "  preload[=off]  plan inside each rank, as its MPI is loaded\n"
    "  help           print this\n";

const char *job_options_help(struct arena *arena, const struct policy *policy)
{
    struct text out = {.arena = arena};
    const char *choices = "nothing";

    text_add(&out, usage);
    if (!policy) {
        text_add(&out, "The site's profiles cannot be read on this host.\n");
        return text_str(&out);
    }
    if (policy->settings.users_may.count > 0)
        choices = strings_join(arena, policy->settings.users_may, ", ");
    text_addf(&out, "This site lets jobs choose: %s\n",
              text_printable(arena, choices));
    text_add(&out, policy->profiles.count ? "Profiles:\n"
                                          : "This site has no profiles.\n");
    FOR_EACH (profile, policy->profiles)
        text_addf(&out, "  %-14s %s\n", text_printable(arena, profile->name),
                  text_printable(arena, text_or(profile->description, "")));
    return text_str(&out);
}
