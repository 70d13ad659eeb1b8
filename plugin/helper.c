/* SPDX-License-Identifier: MIT */
/* Asking a child about the node, the user and the program. Sysfs, a directory
 * service, a network file system and an adapter can all hang. */
#include <grp.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "plugin.h"

enum { SURVEY_MS = 1000, VERBS_MS = 500, MAX_GROUPS = 1024 };

struct node_reply {
    int rc;
    struct fp_error error;
    struct node node; /* its devices follow */
};

struct names_reply {
    char user[256];
    size_t groups_size; /* that many bytes follow: names, each after a colon */
};

static void send_node(const struct node *node, int rc,
                      const struct fp_error *error)
{
    const struct node_reply reply = {rc, *error, *node};

    child_send(&reply, sizeof(reply));
    child_send(node->devices.at, node->devices.count * sizeof(struct device));
}

static void send_names(struct launch *launch)
{
    const struct passwd *user = getpwuid(launch->uid);
    struct text groups = {.arena = &launch->arena};
    struct names_reply reply = {0};
    gid_t gids[MAX_GROUPS + 1] = {launch->gid};
    const int count = launch->policy.needs_groups
                          ? 1 + (int)larger(getgroups(MAX_GROUPS, gids + 1), 0)
                          : 0;

    if (user)
        text_copy(reply.user, sizeof(reply.user), user->pw_name);
    for (int i = 0; i < count; i++) {
        const struct group *group = getgrgid(gids[i]);

        text_addf(&groups, ":%u:%s", gids[i], group ? group->gr_name : "");
    }
    reply.groups_size = groups.len;
    child_send(&reply, sizeof(reply));
    child_send(groups.at, groups.len);
}

/* The node and the names come first. Until child_become() the child reads with
 * the user's rights but cannot be signalled by the user, who could otherwise
 * kill it to escape a rule. */
static void survey(void *arg)
{
    struct launch *launch = arg;
    struct fp_error error = {""};
    const int rc = node_read_sysfs(&launch->arena, launch->setup.sysroot,
                                   NODE_FOR_LAUNCH, &launch->node, &error);

    send_node(&launch->node, rc, &error);
    send_names(launch);
    child_become(launch->uid, launch->gid);
    stack_detect(&launch->arena, &launch->step.command, launch->step.env,
                 &launch->stack);
    child_send(&launch->stack, sizeof(launch->stack));
}

static int receive_node(struct launch *launch, const struct child *child)
{
    struct node_reply reply;
    size_t size;

    if (child_receive(child, &reply, sizeof(reply))) {
        size = reply.node.devices.count * sizeof(struct device);
        if (!(reply.node.devices.at = arena_alloc(&launch->arena, size)))
            return arena_check(&launch->arena, &launch->error);
        if (child_receive(child, reply.node.devices.at, size)) {
            launch->node = reply.node;
            launch->error = reply.error;
            return reply.rc;
        }
    }
    return errorf(&launch->error,
                  "the node's fabric could not be read within %d ms",
                  SURVEY_MS);
}

static bool receive_names(struct launch *launch, const struct child *child)
{
    struct names_reply reply;
    char *groups;

    if (!child_receive(child, &reply, sizeof(reply))
        || !(groups = arena_alloc(&launch->arena, reply.groups_size + 1))
        || !child_receive(child, groups, reply.groups_size))
        return false;
    if (reply.user[0])
        launch->step.user = arena_printf(&launch->arena, "%s", reply.user);
    launch->step.groups = text_split(&launch->arena, groups, ":");
    return true;
}

static int receive_survey(struct launch *launch, const struct child *child)
{
    if (receive_node(launch, child) < 0)
        return -1;
    if (!receive_names(launch, child)
        && (launch->policy.needs_user || launch->policy.needs_groups))
        return errorf(&launch->error,
                      "the user's name and groups, which a rule tests, were "
                      "not found within %d ms",
                      SURVEY_MS);
    /* This part was made from the user's files, so it is checked as input. */
    if (!child_receive(child, &launch->stack, sizeof(launch->stack))
        || !stack_is_valid(&launch->stack)) {
        slurm_info(LOG_PREFIX "the program could not be examined within %d ms",
                   SURVEY_MS);
        stack_init(&launch->stack, STACK_UNKNOWN, "");
    }
    return 0;
}

int helper_survey(struct launch *launch)
{
    struct child *child = &launch->surveyor;
    int rc;

    if (child_start(child, SURVEY_MS, survey, launch, &launch->error) < 0)
        return -1;
    rc = receive_survey(launch, child);
    child_kill(child);
    return rc;
}

struct verbs_job {
    struct launch *launch;
    unsigned queries;
};

/* The kernel is asked before any adapter, so a sick one costs only its own
 * facts. */
static void query_verbs(void *arg)
{
    const struct verbs_job *job = arg;
    struct node *node = &job->launch->node;

    child_become(job->launch->uid, job->launch->gid);
    node_query_verbs(node, job->queries & QUERY_COPY_ON_FORK);
    child_send(&node->copy_on_fork, sizeof(node->copy_on_fork));
    node_query_verbs(node, job->queries & QUERY_MAX_QP);
    FOR_EACH (device, node->devices)
        child_send(&device->max_qp, sizeof(device->max_qp));
}

static bool receive_verbs(struct node *node, const struct child *child)
{
    enum maybe copy_on_fork;
    int64_t max_qp;

    if (!child_receive(child, &copy_on_fork, sizeof(copy_on_fork)))
        return false;
    if (copy_on_fork == MAYBE_YES || copy_on_fork == MAYBE_NO)
        node->copy_on_fork = copy_on_fork;
    FOR_EACH (device, node->devices) {
        if (!child_receive(child, &max_qp, sizeof(max_qp)))
            return false;
        device->max_qp = max_qp > 0 ? max_qp : UNKNOWN;
    }
    return true;
}

void helper_query_verbs(struct launch *launch, unsigned queries)
{
    struct verbs_job job = {launch, queries};
    struct child child;
    struct fp_error err;

    if (child_start(&child, VERBS_MS, query_verbs, &job, &err) < 0) {
        slurm_info(LOG_PREFIX "%s", err.text);
        return;
    }
    if (!receive_verbs(&launch->node, &child))
        slurm_info(LOG_PREFIX "libibverbs gave no answer within %d ms",
                   VERBS_MS);
    child_kill(&child);
    child_reap(&child);
}
