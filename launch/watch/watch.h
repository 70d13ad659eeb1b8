/* SPDX-License-Identifier: MIT */
#ifndef LAUNCH_WATCH_WATCH_H
#define LAUNCH_WATCH_WATCH_H

/* The watcher of one step on one node. It runs as the job's user, outside the
 * job's cgroups, and only reads. It reports to the step's planner as it goes,
 * so little is lost if it is killed or hangs. */

#include "fabric_policy/usage.h"
#include "ipc/wire.h"

/* From the planner, at first. Whatever it sends later means that the step has
 * ended. */
struct watch_request {
    const char *sysroot;
    int64_t stepd; /* the process from which the step's descend */
    bool tasks_are_ranks;
    int64_t nodes;         /* of the step; for a script, of its job */
    int64_t tasks;         /* that Slurm starts on this node */
    const char *node_list; /* the job's, or NULL */
    struct usage usage;    /* with nothing seen yet */
};

/* From the watcher. `usage.ranks` has only the launches of which it knows more
 * than it last reported. */
struct watch_report {
    struct usage usage;
    bool is_last;
};

wire_f wire_watch_request;
wire_f wire_watch_report;
wire_f wire_seen_ranks;

/* The planner's command "watch" (watcher.c). Each of `counters` is "FD:PATH", a
 * file of debugfs that root has opened. */
_Noreturn void watcher_serve(struct strings counters);

#endif
