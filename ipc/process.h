/* SPDX-License-Identifier: MIT */
#ifndef IPC_PROCESS_H
#define IPC_PROCESS_H

/* Starting a process that may never end. It must hold nothing of its parent's,
 * least of all a job's output, for which Slurm would wait. */

#include <sys/types.h>

#include "fabric_policy/error.h"

/* Where a new process finds its sockets. Only a monitor and its planner have a
 * second, which joins slurmstepd and that planner. */
enum { PARENT_FD = 3, PLUGIN_FD = 4 };

/* ends[0] is for the parent, and ends[1] for the child. */
int process_socket(int ends[2], struct fp_error *err);

/* Keep the two descriptors as PARENT_FD and PLUGIN_FD; either may be -1. Close
 * all others, point the standard ones to /dev/null, and unblock all signals.
 * It is safe between fork() and exec() in a program that has threads. */
void process_isolate(int parent_fd, int plugin_fd);

/* fork(), with a socket between the two. The child is isolated, and has its end
 * as PARENT_FD. */
pid_t process_fork(int plugin_fd, int *parent_end, struct fp_error *err);

#endif
