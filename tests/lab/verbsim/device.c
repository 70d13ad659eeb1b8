/* SPDX-License-Identifier: MIT */
/* Finding and opening adapters, and what they say of themselves. */
#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "verbsim.h"

#undef ibv_query_port

enum { MAX_DEVICES = 16 };

struct device {
    struct ibv_device verbs;
    void *provider[8]; /* null, so that no real provider takes it for its own */
};

static struct device devices[MAX_DEVICES];
static int device_count;

static void find_devices(void)
{
    struct dirent **names;
    char dir[PATH_MAX];
    int count;

    if (!tree_root())
        return;
    snprintf(dir, sizeof(dir), "%s/sys/class/infiniband", tree_root());
    if ((count = scandir(dir, &names, NULL, alphasort)) < 0)
        return;
    for (int i = 0; i < count; free(names[i++])) {
        struct ibv_device *device = &devices[device_count].verbs;

        if (strncmp(names[i]->d_name, "mlx", 3) != 0
            || device_count == MAX_DEVICES
            || snprintf(device->ibdev_path, sizeof(device->ibdev_path), "%s/%s",
                        dir, names[i]->d_name)
                   >= (int)sizeof(device->ibdev_path))
            continue;
        device->node_type = IBV_NODE_CA;
        device->transport_type = IBV_TRANSPORT_IB;
        snprintf(device->name, sizeof(device->name), "%.63s", names[i]->d_name);
        sprintf(device->dev_name, "uverbs%d", device_count++);
    }
    free(names);
}

struct ibv_device **ibv_get_device_list(int *count)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct ibv_device **list =
        zeroed(sizeof(struct ibv_device * [MAX_DEVICES + 1]));

    pthread_once(&once, find_devices);
    for (int i = 0; i < device_count; i++)
        list[i] = &devices[i].verbs;
    if (count)
        *count = device_count;
    return list;
}

void ibv_free_device_list(struct ibv_device **list)
{
    free(list);
}

const char *ibv_get_device_name(struct ibv_device *device)
{
    return device->name;
}

/* The kernel has no number for it. */
int ibv_get_device_index(struct ibv_device *device UNUSED)
{
    return -1;
}

__be64 ibv_get_device_guid(struct ibv_device *device)
{
    return htobe64(read_number(device, 0, "sim/guid"));
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct context *context = zeroed(sizeof(*context));
    const int error = join_fabric(context, device);

    if (error) {
        free(context);
        return fail(error);
    }
    context->mtt_segment = read_number(device, 0, "sim/mtt_segment");
    context->verbs = (struct ibv_context){
        .device = device,
        .ops = {.poll_cq = poll_cq,
                .req_notify_cq = req_notify_cq,
                .post_srq_recv = post_srq_recv,
                .post_send = post_send,
                .post_recv = post_recv},
        .cmd_fd = -1,
        .async_fd = eventfd(0, EFD_SEMAPHORE | EFD_CLOEXEC),
        .num_comp_vectors = 1,
    };
    return &context->verbs;
}

int ibv_close_device(struct ibv_context *verbs)
{
    leave_fabric(context_of(verbs));
    close(verbs->async_fd);
    free(context_of(verbs));
    return 0;
}

int ibv_query_device(struct ibv_context *verbs, struct ibv_device_attr *attr)
{
    const uint64_t *limit = context_of(verbs)->limit;
    struct port port;

    *attr = (struct ibv_device_attr){
        .fw_ver = "verbsim",
        .node_guid = ibv_get_device_guid(verbs->device),
        .sys_image_guid = ibv_get_device_guid(verbs->device),
        .max_mr_size = UINT64_MAX,
        .page_size_cap = PAGE,
        .vendor_id = 0x2c9,
        .vendor_part_id = read_number(verbs->device, 0, "device/device"),
        .max_qp = (int)limit[QPS],
        .max_qp_wr = MAX_DEPTH,
        .max_sge = MAX_SGE,
        .max_sge_rd = MAX_SGE,
        .max_cq = (int)limit[CQS],
        .max_cqe = MAX_DEPTH,
        .max_mr = 1 << 24, /* like the firmware, it hides the real limit */
        .max_pd = 1 << 23,
        .max_qp_rd_atom = 16,
        .max_qp_init_rd_atom = 16,
        .max_res_rd_atom = 1 << 21,
        .atomic_cap = IBV_ATOMIC_HCA,
        .max_ah = INT_MAX,
        .max_srq = MAX_QUEUES,
        .max_srq_wr = MAX_DEPTH,
        .max_srq_sge = MAX_RECV_SGE,
        .max_pkeys = 1,
    };
    while (read_port(verbs->device, attr->phys_port_cnt + 1, &port))
        attr->phys_port_cnt++;
    return 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t number,
                   struct _compat_ibv_port_attr *out)
{
    struct ibv_port_attr attr;
    struct port port;

    if (!read_port(context->device, number, &port))
        return errno = EINVAL;
    attr = (struct ibv_port_attr){
        .state = port.active ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
        .max_mtu = IBV_MTU_4096,
        .active_mtu = IBV_MTU_4096,
        .gid_tbl_len = 1,
        .max_msg_sz = 1 << 30,
        .pkey_tbl_len = 1,
        .lid = port.lid,
        .max_vl_num = 1,
        .active_width = 2, /* four lanes */
        .active_speed = read_number(context->device, number, "sim_speed"),
        .phys_state = read_number(context->device, number, "phys_state"),
        .link_layer =
            port.ethernet ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
    };
    memcpy(out, &attr, offsetof(struct ibv_port_attr, port_cap_flags2));
    return 0;
}

int ibv_query_gid(struct ibv_context *context, uint8_t number, int index,
                  union ibv_gid *gid)
{
    struct port port;

    if (index || !read_port(context->device, number, &port)) {
        errno = EINVAL;
        return -1;
    }
    *gid = port.gid;
    return 0;
}

int _ibv_query_gid_ex(struct ibv_context *context, uint32_t number,
                      uint32_t index, struct ibv_gid_entry *entry,
                      uint32_t flags UNUSED, size_t size UNUSED)
{
    struct port port;

    if (index || !read_port(context->device, (int)number, &port))
        return EINVAL;
    *entry = (struct ibv_gid_entry){
        .gid = port.gid,
        .port_num = number,
        .gid_type = port.ethernet ? IBV_GID_TYPE_ROCE_V2 : IBV_GID_TYPE_IB};
    return 0;
}

/* Private to rdma-core, for ibv_devinfo -v: 1 is RoCE v2. */
int ibv_query_gid_type(struct ibv_context *context, uint8_t number,
                       unsigned index UNUSED, int *type)
{
    struct port port;

    if (!read_port(context->device, number, &port))
        return -1;
    *type = port.ethernet;
    return 0;
}

int ibv_query_pkey(struct ibv_context *context UNUSED, uint8_t number UNUSED,
                   int index, __be16 *pkey)
{
    *pkey = 0xffff;
    return index ? -1 : 0;
}
