/* SPDX-License-Identifier: MIT */
#include "child.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fabric_policy/clock.h"
#include "fabric_policy/file.h"
#include "fabric_policy/number.h"

enum { PIPE_FD = 3, REAP_USEC = 50000, REAP_RETRY_USEC = 20 };

static void close_from(int first)
{
    struct arena arena = {0};
    struct strings open_fds;
    struct fp_error ignored;

#ifdef SYS_close_range
    if (syscall(SYS_close_range, first, ~0U, 0) == 0)
        return;
#endif
    if (file_list(&arena, "/proc/self/fd", SIZE_MAX - 1, &open_fds, &ignored)
            < 0
        || arena.failed)
        _exit(1);
    FOR_EACH (fd, open_fds)
        if (number_parse(*fd) >= first)
            close((int)number_parse(*fd));
}

/* slurmstepd's stderr is the job's by now, and a stuck child would hold it
 * open. */
static void keep_only(int pipe_fd)
{
    int null;

    if (dup2(pipe_fd, PIPE_FD) < 0)
        _exit(1);
    close_from(PIPE_FD + 1);
    if ((null = open("/dev/null", O_RDWR | O_CLOEXEC)) < 0)
        _exit(1);
    for (int fd = 0; fd < PIPE_FD; fd++)
        dup2(null, fd);
}

int child_start(struct child *child, int timeout_ms, void (*work)(void *arg),
                void *arg, struct fp_error *err)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return errorf(err, "cannot make a pipe: %s", strerror(errno));
    *child = (struct child){fork(), ends[0],
                            clock_usec() + timeout_ms * INT64_C(1000)};
    if (child->pid == 0) {
        keep_only(ends[1]);
        work(arg);
        _exit(0);
    }
    if (child->pid < 0) {
        errorf(err, "cannot fork: %s", strerror(errno));
        close(ends[0]);
    }
    close(ends[1]);
    return child->pid < 0 ? -1 : 0;
}

bool child_receive(const struct child *child, void *data, size_t size)
{
    for (char *at = data; size > 0;) {
        struct pollfd waiting = {.fd = child->fd, .events = POLLIN};
        const int64_t left_ms =
            divide_up(larger(child->deadline - clock_usec(), 0), 1000);
        const int ready = poll(&waiting, 1, (int)left_ms);
        const ssize_t got = ready > 0 ? read(child->fd, at, size) : ready;

        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0)
            return false;
        at += got;
        size -= (size_t)got;
    }
    return true;
}

/* The pid is still ours, since nothing else reaps during a hook. */
void child_kill(const struct child *child)
{
    close(child->fd);
    kill(child->pid, SIGKILL);
}

/* One that is stuck is left to slurmstepd, which waits for any child. Others
 * must not be: it sleeps 100 ms after reaping a child that is not a task. */
void child_reap(struct child *child)
{
    const int64_t deadline = clock_usec() + REAP_USEC;

    while (child->pid > 0 && waitpid(child->pid, NULL, WNOHANG) == 0
           && clock_usec() < deadline)
        clock_sleep_usec(REAP_RETRY_USEC);
    child->pid = 0;
}

void child_send(const void *data, size_t size)
{
    for (const char *at = data; size > 0;) {
        const ssize_t sent = write(PIPE_FD, at, size);

        if (sent < 0 && errno != EINTR)
            _exit(1);
        if (sent > 0) {
            at += sent;
            size -= (size_t)sent;
        }
    }
}

/* In user_init Slurm has already taken on the user's groups and effective uid.
 * The child holds a copy of slurmstepd's memory, so the user may not
 * trace it. */
void child_become(uid_t uid, gid_t gid)
{
    if (geteuid() == 0 && uid != 0 && setgroups(1, &gid) < 0)
        _exit(1);
    if ((getuid() == 0 && setresgid(gid, gid, gid) < 0)
        || setresuid(uid, uid, uid) < 0 || prctl(PR_SET_DUMPABLE, 0) < 0)
        _exit(1);
}
