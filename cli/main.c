/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <stdlib.h>

#include "cli.h"
#include "config.h"

static const struct subcommand *const commands[] = {
    &plan_command,   &check_command,  &node_command,  &survey_command,
    &exec_command,   &env_command,    &probe_command, &audit_command,
    &status_command, &doctor_command, &why_command,   &job_command,
    &verify_command,
};

static void print_usage(FILE *out)
{
    fputs("Usage: fabric-policy COMMAND [OPTION...]\n"
          "Fit MPI jobs to the finite hardware of a node's fabric.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n\"fabric-policy COMMAND --help\" lists a command's options.\n"
          "Exit status: 0 fine, 78 or 75 refused, 1 a check failed, 2 bad "
          "usage or input.\n",
          out);
}

static int dispatch(struct arena *arena, int argc, char **argv)
{
    struct strings names = {0};

    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (text_equal(argv[1], "--help") || text_equal(argv[1], "-h")
        || text_equal(argv[1], "help")) {
        print_usage(stdout);
        return 0;
    }
    if (text_equal(argv[1], "--version") || text_equal(argv[1], "-V")) {
        puts(PACKAGE_STRING " (built for Slurm " SLURM_BUILT_FOR ")");
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (text_equal(argv[1], commands[i]->name))
            return commands[i]->run(arena, commands[i], argc - 1, argv + 1);
        LIST_ADD(arena, names, commands[i]->name);
    }
    return cli_fail("unknown command \"%s\"%s", text_brief(arena, argv[1]),
                    text_suggest(arena, argv[1], names));
}

int main(int argc, char **argv)
{
    static struct arena arena;
    int status = dispatch(&arena, argc, argv);

    if (arena.failed)
        status = cli_fail("out of memory");
    status = cli_finish(status);
    arena_release(&arena);
    return status;
}
