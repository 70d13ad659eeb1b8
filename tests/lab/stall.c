/* SPDX-License-Identifier: MIT */
/* stall FILE [deny]: until it is killed, make every open of FILE hang, as it
 * would on a dead network file system or a sick adapter; or with "deny", fail
 * at once. If STALL_ONLY is set, that befalls only processes whose names start
 * with it. Prints "ready" first. Needs root. */
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/fanotify.h>
#include <unistd.h>

static bool is_spared(int pid)
{
    const char *only = getenv("STALL_ONLY");
    char name[32] = "";
    char path[32];
    int fd;

    if (!only)
        return false;
    snprintf(path, sizeof(path), "/proc/%d/comm", pid);
    if ((fd = open(path, O_RDONLY | O_CLOEXEC)) >= 0) {
        (void)!read(fd, name, sizeof(name) - 1);
        close(fd);
    }
    return strncmp(name, only, strlen(only)) != 0;
}

int main(int argc, char **argv)
{
    const int group = fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC, O_RDONLY);
    struct fanotify_event_metadata event;

    if (argc < 2 || group < 0
        || fanotify_mark(group, FAN_MARK_ADD, FAN_OPEN_PERM, AT_FDCWD, argv[1])
               < 0) {
        perror("stall");
        return 1;
    }
    puts("ready");
    fclose(stdout);
    /* An event that is read and not answered stays pending. */
    while (read(group, &event, sizeof(event)) > 0) {
        const bool spared = is_spared(event.pid);
        const struct fanotify_response response = {event.fd, spared ? FAN_ALLOW
                                                                    : FAN_DENY};

        if (!spared && argc == 2)
            continue;
        (void)!write(group, &response, sizeof(response));
        close(event.fd);
    }
    perror("stall");
    return 1;
}
