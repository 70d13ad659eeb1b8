/* SPDX-License-Identifier: MIT */
/* Protection domains, and the regions and address handles in them. */
#include <stdlib.h>
#include <sys/mman.h>

#include "verbsim.h"

#undef ibv_reg_mr

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    struct ibv_pd *pd = zeroed(sizeof(*pd));

    lock(&fabric->lock);
    *pd = (struct ibv_pd){context, ++fabric->last_id};
    unlock(&fabric->lock);
    return pd;
}

int ibv_dealloc_pd(struct ibv_pd *pd)
{
    free(pd);
    return 0;
}

/* The pages that a region touches. mlx4 gives it a power of two of segments. */
static uint64_t cost_of(const struct context *context, void *address,
                        size_t length)
{
    const uint64_t bytes =
        ((uintptr_t)address % PAGE + length + PAGE - 1) / PAGE * PAGE;
    uint64_t cost = context->mtt_segment;

    while (cost && cost < bytes)
        cost *= 2;
    return cost ? cost : bytes;
}

struct ibv_mr *ibv_reg_mr_iova2(struct ibv_pd *pd, void *address, size_t length,
                                uint64_t iova, unsigned access)
{
    struct context *context = context_of(pd->context);
    const size_t skew = (uintptr_t)address % PAGE;
    struct region *region;
    struct ibv_mr *mr;
    uint32_t index;

    if (access & IBV_ACCESS_ON_DEMAND)
        return fail(EOPNOTSUPP);
    if (msync((char *)address - skew, length + skew, MS_ASYNC) < 0)
        return fail(EFAULT);
    if (!take(context, REGIONS, 1))
        return fail(ENOMEM);
    if (!take(context, BYTES, cost_of(context, address, length))) {
        give(context, REGIONS, 1);
        return fail(ENOMEM);
    }
    context->adapter->registrations++;
    index = claim_region(context);
    region = &fabric->regions[index];
    region->key = index << 8 | (region->owner & 0xff);
    region->pd = pd->handle;
    region->access = access;
    region->address = (uintptr_t)address;
    region->iova = iova;
    region->length = length;
    mr = zeroed(sizeof(*mr));
    *mr = (struct ibv_mr){pd->context, pd,          address,    length,
                          index,       region->key, region->key};
    return mr;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *address, size_t length,
                          int access)
{
    return ibv_reg_mr_iova2(pd, address, length, (uintptr_t)address, access);
}

int ibv_dereg_mr(struct ibv_mr *mr)
{
    struct context *context = context_of(mr->context);

    fabric->regions[mr->handle].owner = 0;
    give(context, REGIONS, 1);
    give(context, BYTES, cost_of(context, mr->addr, mr->length));
    free(mr);
    return 0;
}

struct ibv_ah *ibv_create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
    struct ah *ah = zeroed(sizeof(*ah));

    *ah = (struct ah){{pd->context, pd, 0}, *attr};
    return &ah->verbs;
}

int ibv_destroy_ah(struct ibv_ah *ah)
{
    free(ah);
    return 0;
}
