/* SPDX-License-Identifier: MIT */
/* What all the processes of a fabric share, in the file .verbsim beside its
 * nodes' trees. All zeros is a valid, empty fabric. */
#ifndef VERBSIM_FABRIC_H
#define VERBSIM_FABRIC_H

#include <infiniband/verbs.h>
#include <stdatomic.h>
#include <stdbool.h>

enum {
    MAX_ADAPTERS = 256,
    MAX_CLIENTS = 4096,
    MAX_QUEUES = 8192,
    MAX_QPS = 1 << 18,
    MAX_REGIONS = 1 << 20,
    MAX_DEPTH = 1 << 15,
    MAX_RECV_SGE = 2,
};

/* What an adapter has a limit on. */
enum resource { QPS, CQS, REGIONS, BYTES, RESOURCES };

/* The holder, so that the lock of a process that was killed can be taken. */
typedef _Atomic pid_t lock_t;

struct adapter {
    char path[IBV_SYSFS_PATH_MAX];
    uint64_t made[RESOURCES]; /* ever */
    uint64_t used[RESOURCES], peak[RESOURCES], denied[RESOURCES];
    _Atomic uint64_t registrations;    /* calls that succeeded */
    _Atomic uint64_t rc_sent, ud_sent; /* bytes, to or from other nodes */
};

/* An open device. What it owns is free as soon as its id is gone. */
struct client {
    uint32_t id, adapter;
    pid_t pid;
    uint64_t used[RESOURCES];
};

struct port {
    bool active, ethernet;
    uint16_t lid;
    union ibv_gid gid;
    uint32_t node, network;
};

/* A region, an endpoint and a queue begin with their owner, for claim(). */
struct region {
    uint32_t owner, key, pd, access;
    uint64_t address, iova, length;
};

/* What the peers of a queue pair need to know of it. */
struct endpoint {
    uint32_t owner, pd, receives, cq, qkey, peer;
    enum ibv_qp_type type;
    _Atomic enum ibv_qp_state state;
    struct port port;
};

struct receive {
    uint64_t id;
    int count;
    struct ibv_sge sge[MAX_RECV_SGE];
};

/* A receive queue or a completion queue. Its entries are in the ring of the
 * same index. */
struct queue {
    uint32_t owner, depth;
    lock_t lock;
    _Atomic uint64_t head, tail;
    enum { QUIET, ON_SOLICITED, ON_ANY } armed;
    int wake_fd;       /* these two mean something */
    struct ibv_cq *cq; /* only in the owner */
};

union ring {
    struct ibv_wc completions[MAX_DEPTH];
    struct receive receives[MAX_DEPTH];
};

struct fabric {
    lock_t lock;
    uint32_t last_id, last_queue, last_qp, last_region;
    struct adapter adapters[MAX_ADAPTERS];
    struct client clients[MAX_CLIENTS];
    struct queue queues[MAX_QUEUES];
    struct endpoint qps[MAX_QPS];
    struct region regions[MAX_REGIONS];
    union ring rings[MAX_QUEUES];
};

#endif
