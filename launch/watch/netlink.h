/* SPDX-License-Identifier: MIT */
#ifndef LAUNCH_WATCH_NETLINK_H
#define LAUNCH_WATCH_NETLINK_H

/* Asking the kernel for a table. Any user may ask for those that we need. */

#include "ipc/wire.h"

typedef void netlink_f(struct blob payload, void *arg);

/* Call `take` with each message of the answer. False if there is none, as for
 * lack of the module that gives it. */
bool netlink_dump(int protocol, uint16_t type, struct blob request,
                  netlink_f *take, void *arg);

/* The value of the first attribute of that type; it has no bytes if there is
 * none. */
struct blob netlink_find(struct blob attributes, uint16_t type);

/* How many objects of a kind, "qp" or "mr", the kernel has on a device of this
 * machine; or UNKNOWN. It misses those that an mlx5 makes through DEVX. */
int64_t rdma_count(const char *device, const char *kind);

#endif
