/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_EXAMINE_H
#define FABRIC_POLICY_EXAMINE_H

/* stack_detect() in two halves, for callers that keep a deadline; and the form
 * in which srun hands its result to the nodes, so that they all have one. */

#include "fabric_policy/index.h"
#include "fabric_policy/stack.h"

enum { HANDOVER_MAX_BYTES = 48 << 10 };

/* It holds no pointer, so it can cross a pipe. */
struct examination {
    struct stack stack;
    bool wants_hint;  /* the program does not show its MPI */
    bool is_complete; /* there is nothing for the second half to read */
    bool lacks_file; /* the program, or a library of its, is not on this host */
};

/* A file as it was when it was examined. */
struct witness {
    const char *path;
    int64_t size; /* UNKNOWN if it was missing; 0 for a directory */
    int64_t mtime;
};

/* What an examination rests on. Start with {.cwd = the working directory}. */
struct evidence {
    const char *cwd;
    bool uses_cwd;
    struct strings variables;
    LIST(struct witness) files;
    struct index paths;
};

struct examiner {
    const struct command *command;
    const char *const *env;
    /* In place of the command's program: all that the step's ranks may run. */
    struct strings programs;
    /* The job names an MPI, whose parameter files then count for any program.
     */
    bool mpi_is_named;
    struct evidence *evidence; /* NULL to gather none */
};

/* The first half reads only files that the task will need too. */
void examine_program(struct arena *arena, const struct examiner *examiner,
                     struct examination *result);

/* The second reads files that it may not: hints, and the user's parameters. */
void examine_surroundings(struct arena *arena, const struct examiner *examiner,
                          struct examination *result);

struct handover {
    struct stack stack;
    struct evidence evidence;
    /* Of the command and of the evidence's variables. UNKNOWN if this is for
     * all components of a heterogeneous step, whatever they run. */
    int64_t fingerprint;
};

int64_t handover_fingerprint(const struct evidence *evidence,
                             const struct command *command,
                             const char *const *env, const char *cwd);

/* The hand-over as one line of text, or NULL if it would be too long. */
const char *handover_format(struct arena *arena,
                            const struct handover *handover);

/* The text is the user's input, and may be from another release. */
int handover_parse(struct arena *arena, const char *text,
                   struct handover *handover, struct fp_error *err);

/* Whether this host has the same files. It opens none of them. */
enum maybe evidence_holds(const struct evidence *evidence);

#endif
