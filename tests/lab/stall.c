/* SPDX-License-Identifier: MIT */
/* stall FILE: until it is killed, make every open of FILE hang, as it would on
 * a dead network file system or a sick adapter. Prints "ready" first. Needs
 * root. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/fanotify.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    const int group = fanotify_init(FAN_CLASS_CONTENT | FAN_CLOEXEC, O_RDONLY);

    if (argc != 2 || group < 0
        || fanotify_mark(group, FAN_MARK_ADD, FAN_OPEN_PERM, AT_FDCWD, argv[1])
               < 0) {
        perror("stall");
        return 1;
    }
    puts("ready");
    fclose(stdout);
    pause();
    return 0;
}
