/* SPDX-License-Identifier: MIT */
/* fabric-policy env */
#include <stdio.h>

#include "cli.h"
#include "launch/rank/rank.h"

static const char *const shell_names[] = {"bash", "lua", NULL};

struct env_options {
    struct sources sources;
    enum shell shell;
    enum format format;
};

static const struct field options[] = {
    {FIELD(env_options, shell, "shell", CHOICE), .names = shell_names,
     .help = "bash|lua\texport lines for a script, or setenv calls for Lmod"},
    OPTION_PLUGSTACK(env_options),
    OPTION_POLICY(env_options),
    OPTION_NODE(env_options),
    OPTION_SYSROOT(env_options),
    OPTION_FORMAT(env_options, text_or_json,
                  "text|json\tjson prints the whole plan"),
};

static int print_plan(struct arena *arena, const struct env_options *o,
                      const struct plan *plan)
{
    const struct rank rank = {0};
    const char *message = report_message(arena, plan, &rank);

    if (*message)
        fprintf(stderr, "%s\n", message);
    if (o->format == FORMAT_JSON)
        fputs(report_json(arena, plan, &rank), stdout);
    else if (!plan_exit_status(plan))
        fputs(report_commands(arena, edits_with_applied(arena, plan, &rank),
                              o->shell),
              stdout);
    return plan_exit_status(plan);
}

/* Outside a job there is no layout to plan for, and nothing is printed: a
 * module hook runs on login nodes too. */
static int run(struct arena *arena, const struct subcommand *self, int argc,
               char **argv)
{
    struct env_options o = {0};
    struct in_job job = {.read_node_file = read_named_node};
    struct launch *launch = &job.launch;
    int status = 0;

    cli_parse(arena, self, FIELDS(options), &o, argc, argv);
    job.sources = o.sources;
    in_job_start(arena, &job, STEP_BATCH, (struct strings){0});
    launch->step.mpi_is_loaded = launch->step.command.loads_mpi_later = true;
    if (launch->setup.max_mode != MODE_OFF
        && step_set_job_layout(&launch->step)) {
        if (in_job_gather(&job, launch_program(launch)) < 0
            || launch_plan(launch, arena) < 0)
            status = cli_fail("%s", launch->error.text);
        else
            status = print_plan(arena, &o, &launch->plan);
    }
    inputs_close(&launch->inputs);
    return status;
}

const struct subcommand env_command = {
    "env", "", "Print the job-wide settings for the MPI that is now loaded",
    run};
