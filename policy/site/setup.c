/* SPDX-License-Identifier: MIT */
#include "fabric_policy/setup.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "paths.h"

const char *const mode_names[] = {"off", "observe", "adjust", "strict", NULL};
static const char *const on_error_names[] = {"allow", "refuse", NULL};

enum key { POLICY, MAX_MODE, ON_ERROR, SYSROOT, STATE, LIBEXEC, TOOL, PRELOAD };

static const char *const keys[] = {"policy",  "max_mode", "on_error",
                                   "sysroot", "state",    "libexec",
                                   "tool",    "preload",  NULL};

/* A key that has no choices takes a path. */
static const char *const *const choices[COUNT_OF(keys)] = {
    [MAX_MODE] = mode_names, [ON_ERROR] = on_error_names};

const char *setup_expand(struct arena *arena, const char *path,
                         const char *node)
{
    return text_replace(arena, path, "%n", node);
}

static int read_argument(struct arena *arena, const char *argument,
                         const char **values, struct fp_error *err)
{
    const size_t len = strcspn(argument, "=");
    const char *name = arena_strndup(arena, argument, len);
    const char *value = argument[len] ? argument + len + 1 : "";
    const int key = names_find(keys, name);

    if (key < 0)
        return errorf(err, "plugstack.conf: unknown key \"%s\"%s",
                      text_brief(arena, name),
                      text_suggest(arena, name, names_list(keys)));
    if (choices[key] && names_find(choices[key], value) < 0)
        return errorf(err, "plugstack.conf: %s: unknown value \"%s\"%s", name,
                      text_brief(arena, value),
                      text_suggest(arena, value, names_list(choices[key])));
    if (!choices[key] && *value != '/')
        return errorf(
            err, "plugstack.conf: %s: expected an absolute path, found \"%s\"",
            name, text_brief(arena, value));
    values[key] = value;
    return 0;
}

int setup_parse(struct arena *arena, struct strings arguments, const char *node,
                struct setup *setup, struct fp_error *err)
{
    const char *values[COUNT_OF(keys)] = {
        [MAX_MODE] = "strict",   [ON_ERROR] = "allow",
        [SYSROOT] = "",          [STATE] = DEFAULT_STATE_DIR,
        [LIBEXEC] = LIBEXEC_DIR, [PRELOAD] = (PRELOAD_DIR "/" PRELOAD_NAME)};
    int rc = 0;

    FOR_EACH (argument, arguments)
        if (read_argument(arena, setup_expand(arena, *argument, node), values,
                          rc == 0 ? err : NULL)
            < 0)
            rc = -1;
    *setup = (struct setup){
        .policy = text_or(values[POLICY], DEFAULT_POLICY_FILE),
        .policy_is_default = !values[POLICY],
        .max_mode = (enum mode)names_find(mode_names, values[MAX_MODE]),
        .on_error = (enum on_error)names_find(on_error_names, values[ON_ERROR]),
        .sysroot = values[SYSROOT],
        .state = values[STATE],
        .monitor = arena_printf(arena, "%s/" MONITOR_NAME, values[LIBEXEC]),
        .planner = arena_printf(arena, "%s/" PLANNER_NAME, values[LIBEXEC]),
        .tool = text_or(values[TOOL], TOOL_PATH),
        .preload = values[PRELOAD]};
    setup->rank_planner = text_or(values[TOOL], setup->planner);
    return rc < 0 ? -1 : arena_check(arena, err);
}

/* slurmstepd puts the name in its own environment, which no job can change. */
const char *setup_node_name(struct arena *arena)
{
    const char *name = getenv("SLURMD_NODENAME");
    char host[256] = "";

    if (name && *name)
        return arena_printf(arena, "%s", name);
    gethostname(host, sizeof(host) - 1);
    return arena_strndup(arena, host, strcspn(host, "."));
}

int setup_error_status(const struct setup *setup)
{
    if (setup->max_mode >= MODE_ADJUST && setup->on_error == ON_ERROR_REFUSE)
        return EXIT_REFUSED;
    return 0;
}

const char *setup_error_message(struct arena *arena, const struct setup *setup,
                                const char *node, const char *cause)
{
    if (setup->max_mode < MODE_ADJUST)
        return NULL;
    if (setup_error_status(setup))
        return arena_printf(arena,
                            "fabric-policy: %s: refused: no plan can be made: "
                            "%s\n  Tell the admin.",
                            node, text_printable(arena, cause));
    return arena_printf(
        arena, "fabric-policy: %s: warning: the step runs untouched: %s", node,
        text_printable(arena, cause));
}
