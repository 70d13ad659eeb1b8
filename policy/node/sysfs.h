/* SPDX-License-Identifier: MIT */
#ifndef POLICY_NODE_SYSFS_H
#define POLICY_NODE_SYSFS_H

/* Reading a sysfs tree, which may be a copy below some other root. */

#include "fabric_policy/node.h"

struct sysfs {
    struct arena *arena;
    const char *root;
    enum node_depth depth;
    struct node *node;
    struct fp_error *err;
    bool *has_failed; /* a file that is there could not be opened */
};

/* A path below the root. */
const char *sysfs_path(const struct sysfs *fs, const char *fmt, ...)
    PRINTF_LIKE(2);

/* The first line of `dir`/`name`, or NULL. Drivers fail a read of what does
 * not apply, so only a failure to open the file is marked in `fs`. */
const char *sysfs_line(const struct sysfs *fs, const char *dir,
                       const char *name);
int64_t sysfs_number(const struct sysfs *fs, const char *dir, const char *name);

/* A directory's entries; none if it cannot be read. */
struct strings sysfs_list(const struct sysfs *fs, const char *dir);

/* Fill in all of the node but its devices, which must be there already, and
 * the cores that are near each of them. */
void sysfs_read_host(const struct sysfs *fs);

#endif
