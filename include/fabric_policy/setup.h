/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_SETUP_H
#define FABRIC_POLICY_SETUP_H

/* The plugin's arguments in plugstack.conf. */

#include "fabric_policy/mode.h"
#include "fabric_policy/text.h"

#define MONITOR_NAME "fabric-policy-monitor"
#define PLANNER_NAME "fabric-policy-planner"
#define PRELOAD_NAME "libfabric-policy-preload.so"

enum on_error { ON_ERROR_ALLOW, ON_ERROR_REFUSE };

struct setup {
    const char *policy;
    bool policy_is_default;
    enum mode max_mode; /* MODE_STRICT for no limit */
    enum on_error on_error;
    const char *sysroot; /* "" for this machine */
    const char *state;
    const char *monitor; /* the paths of these two follow from libexec= */
    const char *planner;
    const char *tool;
    /* What the preloaded library runs: the tool if it was named, or else the
     * planner, which starts sooner. */
    const char *rank_planner;
    const char *preload;
};

/* `node` replaces %n in paths. A bad argument is an error, but the others are
 * still read, so that `on_error` and `max_mode` hold. */
int setup_parse(struct arena *arena, struct strings arguments, const char *node,
                struct setup *setup, struct fp_error *err);

/* `path` with `node` in place of each %n. */
const char *setup_expand(struct arena *arena, const char *path,
                         const char *node);

/* The node's name in Slurm, from this process's own environment, or else the
 * short host name. */
const char *setup_node_name(struct arena *arena);

/* What the user is told of a step for which no plan can be made, or NULL if
 * the plugin may not change steps anyway. */
const char *setup_error_message(struct arena *arena, const struct setup *setup,
                                const char *node, const char *cause);

/* The status with which the tasks of such a step exit; 0 if they run. */
int setup_error_status(const struct setup *setup);

#endif
