/* SPDX-License-Identifier: MIT */
/* libibverbs loads a provider library for every kind of adapter, so it is
 * opened only when a fact is wanted, and never linked. */
#include <dlfcn.h>
#include <infiniband/verbs.h>

#include "fabric_policy/node.h"

/* IBV_FORK_UNNEEDED. It and its function first appear in rdma-core 35. */
enum { FORK_PROTECTION_UNNEEDED = 2 };

struct verbs {
    int (*is_fork_initialized)(void);
    struct ibv_device **(*get_device_list)(int *count);
    void (*free_device_list)(struct ibv_device **list);
    const char *(*get_device_name)(struct ibv_device *device);
    struct ibv_context *(*open_device)(struct ibv_device *device);
    int (*query_device)(struct ibv_context *context,
                        struct ibv_device_attr *attr);
    int (*close_device)(struct ibv_context *context);
};

/* POSIX's way round C's ban on converting a void * to a function pointer. */
#define RESOLVE(library, verbs, name) \
    (*(void **)&(verbs)->name = dlsym(library, "ibv_" #name))

static void query_max_qp(const struct verbs *verbs, struct ibv_device *adapter,
                         struct node *node)
{
    const char *name = verbs->get_device_name(adapter);
    struct ibv_context *context = NULL;
    struct ibv_device_attr attr = {0};

    FOR_EACH (device, node->devices) {
        if (device->state != PORT_ACTIVE || !text_equal(device->name, name))
            continue;
        if (!context && !(context = verbs->open_device(adapter)))
            return;
        if (verbs->query_device(context, &attr) == 0 && attr.max_qp > 0)
            device->max_qp = attr.max_qp;
    }
    if (context)
        verbs->close_device(context);
}

static void query_adapters(void *library, struct verbs *verbs,
                           struct node *node)
{
    struct ibv_device **list;

    if (!RESOLVE(library, verbs, get_device_list)
        || !RESOLVE(library, verbs, free_device_list)
        || !RESOLVE(library, verbs, get_device_name)
        || !RESOLVE(library, verbs, open_device)
        || !RESOLVE(library, verbs, query_device)
        || !RESOLVE(library, verbs, close_device)
        || !(list = verbs->get_device_list(NULL)))
        return;
    for (size_t i = 0; list[i]; i++)
        query_max_qp(verbs, list[i], node);
    verbs->free_device_list(list);
}

/* The library is not closed: its providers have registered with it for good. */
void node_query_verbs(struct node *node, unsigned queries)
{
    void *library = dlopen("libibverbs.so.1", RTLD_LAZY | RTLD_LOCAL);
    struct verbs verbs;

    if (!library)
        return;
    if ((queries & QUERY_COPY_ON_FORK)
        && RESOLVE(library, &verbs, is_fork_initialized))
        node->copy_on_fork =
            verbs.is_fork_initialized() == FORK_PROTECTION_UNNEEDED ? MAYBE_YES
                                                                    : MAYBE_NO;
    if (queries & QUERY_MAX_QP)
        query_adapters(library, &verbs, node);
}
