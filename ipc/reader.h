/* SPDX-License-Identifier: MIT */
#ifndef IPC_READER_H
#define IPC_READER_H

/* Any file may be on a dead server, and any adapter may be sick. So a planner
 * reads nothing itself. It asks a reader: a process that it can give up on. */

#include "fabric_policy/policy_files.h"
#include "wire.h"

/* launch/inputs.c has the table of what each is, and who reads it. */
enum input {
    INPUT_PLUGSTACK,
    INPUT_POLICY,
    INPUT_NODE,
    INPUT_NODE_SIZE,
    INPUT_NAMES,
    INPUT_VERBS,
    INPUT_TOOL,
    INPUT_LEDGER,
    INPUT_PROGRAM,
    INPUT_SURROUNDINGS,
    INPUT_SAME_FILES,
    INPUT_MEMO,
    INPUT_COUNT,
};

struct query {
    enum input input;
    struct blob about; /* each input has its own form */
    /* What was last read, if that is known. For INPUT_MEMO: what to write. */
    struct blob last;
};

/* Absent means that it is surely not there. Failed means "could not tell". */
enum reading_state { READ_PRESENT, READ_ABSENT, READ_FAILED };

struct reading {
    enum reading_state state;
    /* The input. If it failed, the words that follow its name in a message,
     * such as "is being rewritten". */
    struct blob bytes;
    int fd; /* goes with a reading of INPUT_LEDGER that is present */
};

wire_f wire_query;
wire_f wire_reading;

typedef struct reading read_f(struct arena *arena, const struct query *query,
                              const void *context);

struct reading reading_of(struct arena *arena, wire_f *members, void *value);
struct reading reading_failed(struct arena *arena, const char *fmt, ...)
    PRINTF_LIKE(2);

/* Answer the queries that come on `fd`, and exit when no more do. */
_Noreturn void reader_serve(int fd, read_f *read, const void *context);

/* The policy's files, once they can be believed (live_policy.c). `last` is the
 * reading that last made a good policy. */
struct reading read_live_policy(struct arena *arena, const char *path,
                                unsigned flags, struct blob last);

/* For a struct policy_files, which is what that reading holds. */
wire_f wire_policy_files;

#endif
