/* SPDX-License-Identifier: MIT */
#ifndef LAUNCH_INPUTS_H
#define LAUNCH_INPUTS_H

/* How a launch comes by each of its inputs, be it on a node, in srun or in a
 * rank. A reader fetches the input, which is then present, absent or failed. An
 * input that misses its deadline has failed. inputs.c has the table of what
 * follows from that. */

#include <sys/types.h>

#include "ipc/messages.h"
#include "ipc/reader.h"

/* Without a monitor there is only the first, and it reads everything. */
enum privilege { AS_PLANNER, AS_ROOT, AS_USER, PRIVILEGE_COUNT };

/* What to read. */
struct wanted {
    enum input input;
    struct blob about; /* for the reader */
    const char *key;   /* tells this input's memos apart; or NULL */
    const char *path;  /* names it in a message; or NULL */
};

struct input_result {
    enum reading_state state;
    struct blob bytes;
    int fd;
    bool is_from_memo; /* it is present, but only as it was last read */
    bool was_late;
    const char *error; /* if it failed: a sentence that says how */
};

struct reader_link {
    int fd;    /* -1 if there is no reader yet */
    pid_t pid; /* 0 unless it is this process's own child */
    struct wanted asked;
    int64_t asked_ms;
};

struct inputs {
    struct arena *arena;
    int monitor_fd; /* -1 in srun and in a rank, which so have no memos */
    /* Ranks on other nodes depend on this one planning as they do. */
    bool must_agree;
    int64_t wait_limit_ms; /* by clock_msec(): no long wait passes it */

    struct strings missed;  /* the names of the inputs that failed */
    struct strings notices; /* what followed from that, for the user */
    struct strings notes;   /* and for slurmd's log */

    /* The rest is for inputs.c. */
    struct reader_link readers[PRIVILEGE_COUNT];
    struct blob last[INPUT_COUNT];
    bool one_was_late;
    bool memos_fail;
};

void inputs_init(struct inputs *inputs, struct arena *arena, int monitor_fd);

/* End the readers. Nothing can be read afterwards. */
void inputs_close(struct inputs *inputs);

struct input_result input_read(struct inputs *inputs, struct wanted wanted);

/* The halves of input_read(). Between them, only inputs of other readers may be
 * read. */
void input_ask(struct inputs *inputs, struct wanted wanted);
struct input_result input_await(struct inputs *inputs, enum input input);

/* The input as it was last kept. It has no bytes if there is no such memo. */
struct blob input_recall(struct inputs *inputs, struct wanted wanted);

/* Keep `bytes` for the day that the input fails. It must have been read. */
void input_keep(struct inputs *inputs, struct wanted wanted, struct blob bytes);

/* Give the monitor an order that has no reply. */
void inputs_order(const struct inputs *inputs, struct order order);

/* Serve as the reader of whoever is at the other end of PARENT_FD. */
_Noreturn void inputs_serve(void);

/* The readers of the table's rows, each in the file that uses its input. */
typedef struct reading input_f(struct arena *arena, const struct query *query);

input_f read_plugstack, read_own_policy, read_tool;       /* site.c */
input_f read_hardware, read_node_size, read_verbs;        /* hardware.c */
input_f read_names;                                       /* names.c */
input_f read_program, read_surroundings, read_same_files; /* program.c */

#endif
