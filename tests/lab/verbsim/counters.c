/* SPDX-License-Identifier: MIT */
/* What the real drivers show of an adapter's use, in sysfs and debugfs. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "verbsim.h"

/* The port's counter is written as it passes each multiple of this. */
enum { SENT_STEP = 16 << 10 };

static const char *const command_files[RESOURCES][COMMAND_FILES] = {
    [QPS] = {"CREATE_QP/n", "CREATE_QP/failed", "DESTROY_QP/n"},
    [REGIONS] = {"CREATE_MKEY/n", "CREATE_MKEY/failed", "DESTROY_MKEY/n"},
};

/* Every number only grows, so the old text is always covered. */
static void write_number(int fd, uint64_t number)
{
    char text[32];

    if (fd >= 0 && pwrite(fd, text, sprintf(text, "%lu\n", number), 0) < 0)
        perror("verbsim: a counter");
}

void open_counters(struct context *context, const struct ibv_device *device)
{
    char path[2 * PATH_MAX];
    char pci[PATH_MAX] = "";

    snprintf(path, sizeof(path), "%s/dev/infiniband/%s.held", tree_root(),
             device->dev_name);
    context->device_fd = open(path, O_RDONLY | O_CLOEXEC);
    snprintf(path, sizeof(path), "%s/ports/1/counters/port_xmit_data",
             device->ibdev_path);
    context->sent_fd = open(path, O_WRONLY | O_CLOEXEC);
    snprintf(path, sizeof(path), "%s/device", device->ibdev_path);
    if (!realpath(path, pci))
        abort();
    for (int what = 0; what < RESOURCES; what++) {
        for (int i = 0; i < COMMAND_FILES; i++) {
            context->command_fds[what][i] = -1;
            if (!command_files[what][i])
                continue;
            snprintf(path, sizeof(path),
                     "%s/sys/kernel/debug/mlx5/%s/commands/%s", tree_root(),
                     basename(pci), command_files[what][i]);
            context->command_fds[what][i] = open(path, O_WRONLY | O_CLOEXEC);
        }
    }
}

/* In this order, a reader never finds more in use than there is. */
void write_commands(const struct context *context, enum resource what)
{
    const struct adapter *adapter = context->adapter;
    const int *fds = context->command_fds[what];

    write_number(fds[2], adapter->made[what] - adapter->used[what]);
    write_number(fds[1], adapter->denied[what]);
    write_number(fds[0], adapter->made[what] + adapter->denied[what]);
}

/* The counter is of words of four bytes. */
void count_sent(struct context *context, bool over_ud, uint64_t bytes)
{
    struct adapter *adapter = context->adapter;
    uint64_t total;

    *(over_ud ? &adapter->ud_sent : &adapter->rc_sent) += bytes;
    total = adapter->ud_sent + adapter->rc_sent;
    if (total % SENT_STEP < bytes) {
        lock(&fabric->lock);
        write_number(context->sent_fd,
                     (adapter->ud_sent + adapter->rc_sent) / 4);
        unlock(&fabric->lock);
    }
}

void close_counters(struct context *context)
{
    close(context->device_fd);
    close(context->sent_fd);
    for (int what = 0; what < RESOURCES; what++)
        for (int i = 0; i < COMMAND_FILES; i++)
            if (context->command_fds[what][i] >= 0)
                close(context->command_fds[what][i]);
}
