/* SPDX-License-Identifier: MIT */
#ifndef PLUGIN_CHILD_H
#define PLUGIN_CHILD_H

/* A short-lived child of slurmstepd, for work that could block or crash. It is
 * a process and not a thread, since a stuck thread would stall Slurm's next
 * seteuid. The parent never waits for it beyond a deadline. */

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "fabric_policy/error.h"

struct child {
    pid_t pid;
    int fd;
    int64_t deadline; /* by clock_usec() */
};

/* Run `work` in a child that has no descriptor of Slurm's. */
int child_start(struct child *child, int timeout_ms, void (*work)(void *arg),
                void *arg, struct fp_error *err);

/* False if the bytes do not all come in time. */
bool child_receive(const struct child *child, void *data, size_t size);

/* Kill it, and later reap it. The caller can work while it dies. */
void child_kill(const struct child *child);
void child_reap(struct child *child);

/* In the child. Either ends it on failure. */
void child_send(const void *data, size_t size);
void child_become(uid_t uid, gid_t gid);

#endif
