/* SPDX-License-Identifier: MIT */
/* Who owns what in the shared file, and each adapter's limits. */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "verbsim.h"

struct fabric *fabric;

static const char *const resource_names[] = {"qps", "cqs", "regions", "bytes"};

void *zeroed(size_t size)
{
    void *memory = calloc(1, size);

    if (!memory)
        abort();
    return memory;
}

static bool is_dead(pid_t pid)
{
    return kill(pid, 0) < 0 && errno == ESRCH;
}

void lock(lock_t *word)
{
    const pid_t self = getpid();
    pid_t holder = 0;

    while (!atomic_compare_exchange_strong(word, &holder, self))
        if (holder && !is_dead(holder)) {
            holder = 0;
            usleep(20);
        }
}

void unlock(lock_t *word)
{
    *word = 0;
}

struct client *client_of(uint32_t id)
{
    struct client *client = &fabric->clients[id % MAX_CLIENTS];

    return id && client->id == id ? client : NULL;
}

static void write_usage(const struct context *context)
{
    const struct adapter *adapter = context->adapter;
    char text[512];
    int length = 0;

    for (int i = 0; i < RESOURCES; i++)
        length +=
            sprintf(text + length, "%s=%lu denied_%s=%lu ", resource_names[i],
                    adapter->peak[i], resource_names[i], adapter->denied[i]);
    length += sprintf(text + length, "registrations=%lu ",
                      (uint64_t)adapter->registrations);
    length += sprintf(text + length, "rc_sent=%lu ud_sent=%lu\n",
                      (uint64_t)adapter->rc_sent, (uint64_t)adapter->ud_sent);
    /* Every number only grows, so the old text is always covered. */
    if (pwrite(context->usage_fd, text, length, 0) < 0)
        perror("verbsim: sim/usage");
}

static void retire(struct client *client)
{
    for (int i = 0; i < RESOURCES; i++)
        fabric->adapters[client->adapter].used[i] -= client->used[i];
    *client = (struct client){0};
}

/* What the kernel does when a process ends. */
static void reap(void)
{
    for (int i = 0; i < MAX_CLIENTS; i++)
        if (fabric->clients[i].id && is_dead(fabric->clients[i].pid))
            retire(&fabric->clients[i]);
}

bool take(struct context *context, enum resource what, uint64_t amount)
{
    struct adapter *adapter = context->adapter;
    bool fits;

    lock(&fabric->lock);
    if (adapter->used[what] + amount > context->limit[what])
        reap();
    fits = adapter->used[what] + amount <= context->limit[what];
    if (fits) {
        adapter->made[what] += amount;
        adapter->used[what] += amount;
        context->client->used[what] += amount;
    } else {
        adapter->denied[what]++;
    }
    if (!fits || adapter->used[what] > adapter->peak[what]) {
        if (fits)
            adapter->peak[what] = adapter->used[what];
        write_usage(context);
    }
    write_commands(context, what);
    unlock(&fabric->lock);
    return fits;
}

void give(struct context *context, enum resource what, uint64_t amount)
{
    lock(&fabric->lock);
    context->adapter->used[what] -= amount;
    context->client->used[what] -= amount;
    write_commands(context, what);
    unlock(&fabric->lock);
}

/* Entries are used in turn, so that a stale number names nothing for a long
 * time. 0 and 1 are InfiniBand's special queue pairs. */
static uint32_t claim(struct context *context, void *table, size_t size,
                      uint32_t count, uint32_t *last)
{
    lock(&fabric->lock);
    for (uint32_t tries = 0; tries < count; tries++) {
        const uint32_t index = *last = (*last + 1) % count;
        uint32_t *owner = (uint32_t *)((char *)table + index * size);

        if (index > 1 && !client_of(*owner)) {
            memset(owner, 0, size);
            *owner = context->client->id;
            unlock(&fabric->lock);
            return index;
        }
    }
    unlock(&fabric->lock);
    /* This must not pass for a limit of the adapter. */
    fputs("verbsim: a table of the emulator is full\n", stderr);
    abort();
}

#define CLAIM(context, table, last)                       \
    claim(context, fabric->table, sizeof(*fabric->table), \
          sizeof(fabric->table) / sizeof(*fabric->table), &fabric->last)

uint32_t claim_queue(struct context *context, uint32_t depth)
{
    const uint32_t index = CLAIM(context, queues, last_queue);

    fabric->queues[index].depth = depth ? depth : 1;
    return index;
}

uint32_t claim_endpoint(struct context *context)
{
    return CLAIM(context, qps, last_qp);
}

uint32_t claim_region(struct context *context)
{
    return CLAIM(context, regions, last_region);
}

/* The file is large, but sparse. */
static void map_fabric(void)
{
    char path[PATH_MAX];
    void *memory = MAP_FAILED;
    int fd;

    /* UCX asks for huge pages, and clearing them is half of a small job. */
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    snprintf(path, sizeof(path), "%s/../.verbsim", tree_root());
    fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd >= 0 && ftruncate(fd, sizeof(*fabric)) == 0)
        memory = mmap(NULL, sizeof(*fabric), PROT_READ | PROT_WRITE, MAP_SHARED,
                      fd, 0);
    if (memory == MAP_FAILED) {
        fprintf(stderr, "verbsim: %s: %m\n", path);
    } else {
        madvise(memory, sizeof(*fabric), MADV_DONTDUMP);
        madvise(memory, sizeof(*fabric), MADV_RANDOM);
        fabric = memory;
    }
    if (fd >= 0)
        close(fd);
}

static bool enrol(struct context *context, const char *path)
{
    struct adapter *adapter = fabric->adapters;

    reap();
    while (*adapter->path && strcmp(adapter->path, path) != 0)
        if (++adapter == fabric->adapters + MAX_ADAPTERS)
            return false;
    snprintf(adapter->path, sizeof(adapter->path), "%s", path);
    context->adapter = adapter;
    for (int i = 0; i < MAX_CLIENTS; i++) {
        context->client = &fabric->clients[++fabric->last_id % MAX_CLIENTS];
        if (!context->client->id) {
            *context->client = (struct client){
                fabric->last_id, adapter - fabric->adapters, getpid(), {0}};
            return true;
        }
    }
    return false;
}

int join_fabric(struct context *context, const struct ibv_device *device)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    char path[PATH_MAX];
    bool enrolled;

    pthread_once(&once, map_fabric);
    if (!fabric)
        return ENODEV;
    lock(&fabric->lock);
    enrolled = enrol(context, device->ibdev_path);
    unlock(&fabric->lock);
    if (!enrolled)
        return ENOMEM;
    for (int i = 0; i < RESOURCES; i++) {
        snprintf(path, sizeof(path), "sim/max_%s", resource_names[i]);
        context->limit[i] = read_number(device, 0, path);
    }
    snprintf(path, sizeof(path), "%s/sim/usage", device->ibdev_path);
    context->usage_fd = open(path, O_WRONLY | O_CLOEXEC);
    open_counters(context, device);
    return 0;
}

void leave_fabric(struct context *context)
{
    lock(&fabric->lock);
    write_usage(context);
    retire(context->client);
    write_commands(context, QPS);
    write_commands(context, REGIONS);
    unlock(&fabric->lock);
    close_counters(context);
    close(context->usage_fd);
}
