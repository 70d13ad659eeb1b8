/* Make 3 queue pairs and 5 regions on the first device, and print by how much
 * the watcher's counts from netlink have risen. */
#include <infiniband/verbs.h>
#include <stdio.h>

#include "launch/watch/netlink.h"

int main(void)
{
    static char memory[5][4096];
    struct ibv_device *device = ibv_get_device_list(NULL)[0];
    const char *name = ibv_get_device_name(device);
    struct ibv_context *context = ibv_open_device(device);
    struct ibv_pd *pd = ibv_alloc_pd(context);
    struct ibv_cq *cq = ibv_create_cq(context, 1, NULL, NULL, 0);
    struct ibv_qp_init_attr attr = {.send_cq = cq,
                                    .recv_cq = cq,
                                    .cap = {1, 1, 1, 1, 0},
                                    .qp_type = IBV_QPT_RC};
    const int64_t qps = rdma_count(name, "qp");
    const int64_t regions = rdma_count(name, "mr");

    for (int i = 0; i < 3; i++)
        ibv_create_qp(pd, &attr);
    for (int i = 0; i < 5; i++)
        ibv_reg_mr(pd, memory[i], sizeof(memory[i]), IBV_ACCESS_LOCAL_WRITE);
    printf("%ld %ld\n", rdma_count(name, "qp") - qps,
           rdma_count(name, "mr") - regions);
    return 0;
}
