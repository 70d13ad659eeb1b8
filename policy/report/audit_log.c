/* SPDX-License-Identifier: MIT */
#include "fabric_policy/audit_log.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <time.h>
#include <unistd.h>

const char *const audit_head_keys[] = {"schema", "event", "time", "node",
                                       "job",    "step",  NULL};

static const char *json_id(struct arena *arena, int64_t id)
{
    return id < 0 ? "null" : number_text(arena, id);
}

const char *audit_line(struct arena *arena, const struct audit_head *head,
                       const char *body)
{
    const time_t now = time(NULL);
    const char *node = text_printable(arena, text_or(head->node, ""));
    char utc[sizeof("2000-01-01T00:00:00Z")] = "";
    struct tm parts;

    if (gmtime_r(&now, &parts))
        strftime(utc, sizeof(utc), "%FT%TZ", &parts);
    node = text_replace(arena, text_replace(arena, node, "\\", "\\\\"), "\"",
                        "\\\"");
    return arena_printf(arena,
                        "{\"schema\":%d,\"event\":\"%s\",\"time\":\"%s\","
                        "\"node\":\"%s\",\"job\":%s,\"step\":%s,%s",
                        AUDIT_SCHEMA, head->event == AUDIT_END ? "end" : "plan",
                        utc, node, json_id(arena, head->job),
                        json_id(arena, head->step), body + strlen("{"));
}

/* syslog(3) would wait for a stalled daemon, and would use Slurm's name. */
static int send_to_syslog(int priority, const char *tag, const char *line,
                          struct fp_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = _PATH_LOG};
    char header[64];
    const int header_len = snprintf(header, sizeof(header),
                                    "<%d>%s[%d]: ", priority, tag, getpid());
    struct iovec parts[] = {{header, (size_t)header_len},
                            {(char *)line, strcspn(line, "\n")}};
    const struct msghdr message = {.msg_name = &address,
                                   .msg_namelen = sizeof(address),
                                   .msg_iov = parts,
                                   .msg_iovlen = COUNT_OF(parts)};
    const int fd =
        socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int cause = 0;

    if (fd < 0 || sendmsg(fd, &message, MSG_NOSIGNAL) < 0)
        cause = errno;
    if (fd >= 0)
        close(fd);
    errno = cause;
    return cause ? errorf(err, "cannot write to syslog: %s", strerror(cause))
                 : 0;
}

int audit_syslog(const char *line, enum audit_event event, struct fp_error *err)
{
    if (event == AUDIT_RANK_PLAN)
        return send_to_syslog(LOG_USER | LOG_INFO, "fabric-policy-exec", line,
                              err);
    return send_to_syslog(LOG_DAEMON | LOG_INFO, "fabric-policy", line, err);
}

void audit_syslog_warning(const char *text)
{
    send_to_syslog(LOG_DAEMON | LOG_WARNING, "fabric-policy-monitor", text,
                   NULL);
}
