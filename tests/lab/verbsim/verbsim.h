/* SPDX-License-Identifier: MIT */
/* verbsim: InfiniBand and RoCE adapters in user space. A program that links or
 * preloads it finds its functions before those of libibverbs. They return as
 * their manual pages say. See README.md. */
#ifndef VERBSIM_H
#define VERBSIM_H

#include "fabric.h"

#define UNUSED __attribute__((unused))

enum { COMMAND_FILES = 3 };
enum { MAX_SGE = 16, MAX_INLINE = 256, MTU = 4096, PAGE = 4096 };

/* Each of these begins with the structure that the program is given. */

struct context {
    struct ibv_context verbs;
    struct client *client;
    struct adapter *adapter;
    uint64_t limit[RESOURCES];
    uint64_t mtt_segment; /* bytes; 0 if regions are not rounded up */
    int usage_fd;
    int device_fd, sent_fd;
    int command_fds[RESOURCES][COMMAND_FILES]; /* see counters.c */
    struct event *events; /* that ibv_get_async_event has yet to give */
};

struct ah {
    struct ibv_ah verbs;
    struct ibv_ah_attr attr;
};

struct qp {
    struct ibv_qp verbs;
    struct ibv_qp_init_attr init;
    struct ibv_qp_attr attr;
    struct request *first, *last; /* sends that wait for the peer */
    struct qp *next_waiting;
    double deadline;            /* of the first one's retries; 0 if none runs */
    _Atomic int unacknowledged; /* events */
};

static inline struct context *context_of(struct ibv_context *verbs)
{
    return (struct context *)verbs;
}

static inline void *fail(int error)
{
    errno = error;
    return NULL;
}

/* Verbs hold addresses as integers. */
static inline void *pointer_to(uint64_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

#pragma GCC visibility push(hidden)

/* counters.c. The second is called with the fabric's lock. */
void open_counters(struct context *context, const struct ibv_device *device);
void write_commands(const struct context *context, enum resource what);
void count_sent(struct context *context, bool over_ud, uint64_t bytes);
void close_counters(struct context *context);

/* tree.c. Port 0 means the device's own directory; a missing file reads 0. */

const char *tree_root(void); /* NULL if VERBSIM_ROOT is not set */
uint64_t read_number(const struct ibv_device *device, int port,
                     const char *name);
bool read_port(const struct ibv_device *device, int number, struct port *port);

/* fabric.c */

extern struct fabric *fabric;

/* Aborts without memory, which must not pass for a limit of the adapter. */
void *zeroed(size_t size);
void lock(lock_t *word);
void unlock(lock_t *word);

/* Make the context a client of the device's adapter. Returns 0 or an errno. */
int join_fabric(struct context *context, const struct ibv_device *device);
void leave_fabric(struct context *context);
struct client *client_of(uint32_t id); /* NULL once it has gone */

/* Count against the adapter's limit. A denial is counted too. */
bool take(struct context *context, enum resource what, uint64_t amount);
void give(struct context *context, enum resource what, uint64_t amount);

/* The index of a cleared entry, which the context owns until owner is 0. */
uint32_t claim_queue(struct context *context, uint32_t depth);
uint32_t claim_endpoint(struct context *context);
uint32_t claim_region(struct context *context);

/* queues.c. A queue is named by its index. */

void complete(uint32_t index, const struct ibv_wc *wc, bool solicited);
int take_completions(uint32_t index, int most, struct ibv_wc *wc);
int req_notify_cq(struct ibv_cq *verbs, int solicited_only);
int post_receives(uint32_t index, struct ibv_recv_wr *wr,
                  struct ibv_recv_wr **bad);
int post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr,
                  struct ibv_recv_wr **bad);

/* transfer.c */

/* Besides an ibv_wc_status: the peer has no receive posted, or is not there. */
enum { NOT_READY = -1, NO_ANSWER = -2 };

/* Carry out one request, if the peer allows it now. Returns its status. */
int transmit(struct qp *qp, const struct ibv_send_wr *wr);
enum ibv_wc_opcode completion_of(enum ibv_wr_opcode opcode);

/* qp.c */

extern pthread_mutex_t qp_mutex; /* for all of a process's queue pairs */

void set_state(struct qp *qp, enum ibv_qp_state state); /* under qp_mutex */
int post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr,
              struct ibv_recv_wr **bad);

/* send.c */

/* Under qp_mutex: try the waiting sends again, and discard those of dropped. */
void retry_sends(const struct qp *dropped);
int post_send(struct ibv_qp *verbs, struct ibv_send_wr *wr,
              struct ibv_send_wr **bad);
int poll_cq(struct ibv_cq *verbs, int most, struct ibv_wc *wc);

#pragma GCC visibility pop

#endif
