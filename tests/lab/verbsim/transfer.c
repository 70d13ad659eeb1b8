/* SPDX-License-Identifier: MIT */
/* Moving data. The sender does the work of both adapters: it takes the peer's
 * receive request, copies into the peer's memory and writes the peer's
 * completion. So, as with hardware, the target need not be running. */
#include <arpa/inet.h>
#include <string.h>
#include <sys/uio.h>

#include "verbsim.h"

/* One more part than a request has, for the header of a datagram. */
struct buffer {
    struct iovec part[MAX_SGE + 1];
    int count;
    size_t length;
};

static void append(struct buffer *buffer, uint64_t address, size_t length)
{
    buffer->part[buffer->count++] = (struct iovec){pointer_to(address), length};
    buffer->length += length;
}

/* Add to the buffer the memory that the keys name, if they allow the access. */
static bool resolve(struct buffer *buffer, uint32_t pd,
                    const struct ibv_sge *sge, int count, uint32_t access)
{
    for (; count > 0; sge++, count--) {
        const struct region *region =
            &fabric->regions[(sge->lkey >> 8) % MAX_REGIONS];
        const uint64_t offset = sge->addr - region->iova;

        if (!sge->length)
            continue;
        if (!client_of(region->owner) || region->key != sge->lkey
            || region->pd != pd || (access & ~region->access)
            || offset > region->length || sge->length > region->length - offset)
            return false;
        append(buffer, region->address + offset, sge->length);
    }
    return true;
}

static int copy(const struct endpoint *peer, const struct buffer *local,
                const struct buffer *remote, bool reads)
{
    const struct client *client = client_of(peer->owner);
    ssize_t done;

    if (!client)
        return NO_ANSWER;
    if (!local->length)
        return IBV_WC_SUCCESS;
    done = (reads ? process_vm_readv : process_vm_writev)(
        client->pid, local->part, local->count, remote->part, remote->count, 0);
    if (done == (ssize_t)local->length)
        return IBV_WC_SUCCESS;
    return done < 0 && errno == ESRCH ? NO_ANSWER : IBV_WC_REM_OP_ERR;
}

static bool reaches(const struct port *from, const struct ibv_ah_attr *address,
                    const struct port *to)
{
    if (!from->active || !to->active || from->ethernet != to->ethernet
        || from->network != to->network)
        return false;
    return to->ethernet ? !memcmp(&address->grh.dgid, &to->gid, sizeof(to->gid))
                        : address->dlid == to->lid;
}

static bool can_receive(const struct endpoint *qp)
{
    return client_of(qp->owner)
           && (qp->state == IBV_QPS_RTR || qp->state == IBV_QPS_RTS);
}

/* Use up one of the peer's receives. Its queue stays locked during the copy, so
 * that the peer cannot stop the queue pair and reuse the memory meanwhile. */
static int deliver(struct endpoint *peer, const struct buffer *data,
                   struct ibv_wc wc, bool solicited)
{
    struct queue *queue = &fabric->queues[peer->receives];
    const struct receive *receive;
    struct buffer room = {0};
    int status;

    lock(&queue->lock);
    receive =
        &fabric->rings[peer->receives].receives[queue->head % queue->depth];
    if (!can_receive(peer)) {
        status = NO_ANSWER;
    } else if (queue->head == queue->tail) {
        status = NOT_READY;
    } else if (!resolve(&room, peer->pd, receive->sge, receive->count,
                        IBV_ACCESS_LOCAL_WRITE)) {
        wc.status = IBV_WC_LOC_PROT_ERR;
        status = IBV_WC_REM_OP_ERR;
    } else if (room.length < data->length) {
        wc.status = IBV_WC_LOC_LEN_ERR;
        status = IBV_WC_REM_INV_REQ_ERR;
    } else if ((status = copy(peer, data, &room, false)) > 0) {
        wc.status = IBV_WC_LOC_PROT_ERR;
    }
    if (status >= 0) {
        wc.wr_id = receive->id;
        wc.qp_num = peer - fabric->qps;
        queue->head++;
        complete(peer->cq, &wc, solicited);
    }
    unlock(&queue->lock);
    return status;
}

static int rdma(const struct endpoint *peer, const struct ibv_send_wr *wr,
                const struct buffer *local)
{
    const bool reads = wr->opcode == IBV_WR_RDMA_READ;
    const struct ibv_sge sge = {wr->wr.rdma.remote_addr, local->length,
                                wr->wr.rdma.rkey};
    struct buffer remote = {0};

    if (!resolve(&remote, peer->pd, &sge, 1,
                 reads ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE))
        return IBV_WC_REM_ACCESS_ERR;
    return copy(peer, local, &remote, reads);
}

static int atomic(const struct endpoint *peer, const struct ibv_send_wr *wr,
                  const struct buffer *local)
{
    const struct ibv_sge sge = {wr->wr.atomic.remote_addr, sizeof(uint64_t),
                                wr->wr.atomic.rkey};
    struct buffer remote = {0}, scratch = {0};
    uint64_t value;
    int status;

    if (local->count != 1 || local->length != sizeof(value))
        return IBV_WC_LOC_LEN_ERR;
    if (!resolve(&remote, peer->pd, &sge, 1, IBV_ACCESS_REMOTE_ATOMIC))
        return IBV_WC_REM_ACCESS_ERR;
    append(&scratch, (uintptr_t)&value, sizeof(value));
    lock(&fabric->lock);
    if ((status = copy(peer, &scratch, &remote, true)) == IBV_WC_SUCCESS) {
        const bool adds = wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD;

        memcpy(local->part[0].iov_base, &value, sizeof(value));
        if (adds || value == wr->wr.atomic.compare_add) {
            value =
                adds ? value + wr->wr.atomic.compare_add : wr->wr.atomic.swap;
            status = copy(peer, &scratch, &remote, false);
        }
    }
    unlock(&fabric->lock);
    return status;
}

enum ibv_wc_opcode completion_of(enum ibv_wr_opcode opcode)
{
    switch (opcode) {
    case IBV_WR_SEND:
    case IBV_WR_SEND_WITH_IMM:
        return IBV_WC_SEND;
    case IBV_WR_RDMA_WRITE:
    case IBV_WR_RDMA_WRITE_WITH_IMM:
        return IBV_WC_RDMA_WRITE;
    case IBV_WR_RDMA_READ:
        return IBV_WC_RDMA_READ;
    case IBV_WR_ATOMIC_CMP_AND_SWP:
        return IBV_WC_COMP_SWAP;
    default:
        return IBV_WC_FETCH_ADD;
    }
}

/* Add the sender's side of the request to the buffer. */
static bool gather(struct buffer *local, const struct endpoint *self,
                   const struct ibv_send_wr *wr)
{
    const enum ibv_wc_opcode kind = completion_of(wr->opcode);
    const bool is_written = kind != IBV_WC_SEND && kind != IBV_WC_RDMA_WRITE;

    if (!(wr->send_flags & IBV_SEND_INLINE))
        return resolve(local, self->pd, wr->sg_list, wr->num_sge,
                       is_written ? IBV_ACCESS_LOCAL_WRITE : 0);
    for (int i = 0; i < wr->num_sge; i++)
        append(local, wr->sg_list[i].addr, wr->sg_list[i].length);
    return true;
}

static bool accepts(const struct endpoint *peer, const struct endpoint *self,
                    const struct ibv_send_wr *wr)
{
    if (!can_receive(peer) || peer->type != self->type)
        return false;
    if (self->type == IBV_QPT_UD)
        return peer->qkey == wr->wr.ud.remote_qkey;
    return peer->peer == self - fabric->qps;
}

/* wc is the peer's completion, should the request use up one of its receives.
 */
static int perform(struct endpoint *peer, const struct ibv_send_wr *wr,
                   const struct buffer *local, struct ibv_wc wc)
{
    const bool solicited = wr->send_flags & IBV_SEND_SOLICITED;
    int status;

    if (wr->opcode == IBV_WR_SEND_WITH_IMM
        || wr->opcode == IBV_WR_RDMA_WRITE_WITH_IMM) {
        wc.wc_flags |= IBV_WC_WITH_IMM;
        wc.imm_data = wr->imm_data;
    }
    switch (wr->opcode) {
    case IBV_WR_SEND:
    case IBV_WR_SEND_WITH_IMM:
        return deliver(peer, local, wc, solicited);
    case IBV_WR_RDMA_READ:
    case IBV_WR_RDMA_WRITE:
        return rdma(peer, wr, local);
    case IBV_WR_RDMA_WRITE_WITH_IMM:
        if ((status = rdma(peer, wr, local)) != IBV_WC_SUCCESS)
            return status;
        wc.opcode = IBV_WC_RECV_RDMA_WITH_IMM;
        return deliver(peer, &(struct buffer){0}, wc, solicited);
    default:
        return atomic(peer, wr, local);
    }
}

int transmit(struct qp *qp, const struct ibv_send_wr *wr)
{
    const struct endpoint *self = &fabric->qps[qp->verbs.qp_num];
    const bool ud = self->type == IBV_QPT_UD;
    const struct ibv_ah_attr *address =
        ud ? &((struct ah *)wr->wr.ud.ah)->attr : &qp->attr.ah_attr;
    struct endpoint *peer =
        &fabric->qps[(ud ? wr->wr.ud.remote_qpn : self->peer) % MAX_QPS];
    struct ibv_grh header = {.version_tclass_flow = htonl(6 << 28),
                             .sgid = self->port.gid,
                             .dgid = peer->port.gid};
    struct ibv_wc wc = {.opcode = IBV_WC_RECV,
                        .src_qp = qp->verbs.qp_num,
                        .slid = self->port.lid};
    struct buffer local = {0};
    int status = NO_ANSWER;

    if (self->state == IBV_QPS_ERR)
        return IBV_WC_WR_FLUSH_ERR;
    if (ud) {
        append(&local, (uintptr_t)&header, sizeof(header));
        wc.wc_flags = address->is_global ? IBV_WC_GRH : 0;
    }
    if (!gather(&local, self, wr))
        return IBV_WC_LOC_PROT_ERR;
    if (ud && local.length > sizeof(header) + MTU)
        return IBV_WC_LOC_LEN_ERR;
    wc.byte_len = local.length;
    if (accepts(peer, self, wr) && reaches(&self->port, address, &peer->port))
        status = perform(peer, wr, &local, wc);
    if (status == IBV_WC_SUCCESS && peer->port.node != self->port.node)
        count_sent(context_of(qp->verbs.context), ud, local.length);
    return ud ? IBV_WC_SUCCESS : status; /* a datagram is lost in silence */
}
