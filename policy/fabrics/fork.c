/* SPDX-License-Identifier: MIT */
/* fork() and registered memory. Without protection an old kernel can corrupt
 * the parent's buffers; with it, a child that touches them crashes. A kernel
 * with copy-on-fork needs none, and there protection can only hurt. */
#include "fabrics.h"

#define RULE "fork_safety"
#define FIRST_KERNEL_THAT_COPIES VERSION(5, 12, 0)

static const char *const switches[] = {
    "IBV_FORK_SAFE",
    "RDMAV_FORK_SAFE",
    "RDMAV_HUGEPAGES_SAFE",
    "CXI_FORK_SAFE",
    "CXI_FORK_SAFE_HP",
    "FI_EFA_FORK_SAFE",
    NULL,
};

/* All but EFA's have readers that test only whether they are set. */
bool fork_switch_misleads(const char *name, const char *value)
{
    return value
           && (text_equal(value, "0") || !*value
               || field_parse_bool(value) == 0)
           && names_find(switches, name) >= 0
           && !text_equal(name, "FI_EFA_FORK_SAFE");
}

static enum maybe copy_on_fork(struct planner *p)
{
    if (p->node->copy_on_fork == MAYBE_UNKNOWN)
        p->plan->verbs_wanted |= QUERY_COPY_ON_FORK;
    return p->node->copy_on_fork;
}

static bool kernel_is_old(const struct node *node)
{
    const int64_t series = version_parse(node->kernel, 0);

    return series >= 0 && series < FIRST_KERNEL_THAT_COPIES;
}

/* What the kernel really does. libibverbs says no whenever netlink fails it
 * (get_copy_on_fork() in ibdev_nl.c). MLNX_OFED 5.5 to 23.07 make it say yes on
 * any kernel (nldev.c), though an old one may truly have the patches. */
static enum maybe kernel_copies(struct planner *p)
{
    if (version_parse(p->node->kernel, 0) >= FIRST_KERNEL_THAT_COPIES)
        return MAYBE_YES;
    if (copy_on_fork(p) == MAYBE_YES && kernel_is_old(p->node))
        return MAYBE_UNKNOWN;
    return copy_on_fork(p);
}

static bool verbs_switch_is_set(const struct planner *p)
{
    return env_value(p, "IBV_FORK_SAFE") || env_value(p, "RDMAV_FORK_SAFE");
}

/* What makes the EFA provider fail once fork safety is on, or NULL. */
static const char *efa_conflict(const struct planner *p)
{
    if (env_value(p, "RDMAV_HUGEPAGES_SAFE"))
        return "RDMAV_HUGEPAGES_SAFE";
    if (text_is_true(env_value(p, "FI_EFA_USE_HUGE_PAGE")))
        return "FI_EFA_USE_HUGE_PAGE";
    return NULL;
}

/* A switch that is "0" is replaced, but only when protection was asked for. */
static void protect(struct planner *p, const char *reason)
{
    const struct cause cause = by_default(RULE, reason);
    const char *name = "IBV_FORK_SAFE";

    if (p->plan->fabric == FABRIC_EFA)
        name = "FI_EFA_FORK_SAFE";
    if (p->plan->fabric == FABRIC_SLINGSHOT)
        name = "CXI_FORK_SAFE";
    if (p->plan->options.fork && text_equal(env_value(p, name), "0"))
        env_replace(p, name, "1", cause);
    env_default(p, name, "1", cause);
    if (p->plan->fabric == FABRIC_SLINGSHOT && p->node->huge_pages)
        env_default(p, "CXI_FORK_SAFE_HP", "1",
                    by_default(RULE, "this node has huge pages"));
}

static bool uses_verbs_switch(const struct planner *p)
{
    return p->plan->fabric != FABRIC_EFA && p->plan->fabric != FABRIC_SLINGSHOT;
}

static void turn_on(struct planner *p)
{
    protect(p, "fork safety was asked for");
    if (!uses_verbs_switch(p))
        return;
    if (kernel_copies(p) == MAYBE_YES)
        plan_warn(p,
                  "this kernel copies registered pages on fork, so fork safety "
                  "is not needed and can only crash children that touch them");
    else if (p->node->huge_pages && !env_value(p, "RDMAV_HUGEPAGES_SAFE"))
        plan_warn(p, "with fork safety, registering huge pages fails unless "
                     "RDMAV_HUGEPAGES_SAFE=1 is set, which makes all "
                     "registration far slower");
}

static void turn_off(struct planner *p)
{
    for (const char *const *name = switches; *name; name++)
        env_replace(
            p, *name, NULL,
            by_default(RULE, "fork safety is off, and even 0 can mean on"));
    if (!may_use_rdma(p) || p->plan->fabric == FABRIC_OMNIPATH)
        return;
    if (kernel_copies(p) == MAYBE_NO)
        plan_warn(
            p, "fork safety is off and this kernel does not copy registered "
               "pages on fork, so a program that forks can corrupt its data");
    else if (kernel_is_old(p->node))
        plan_warn(
            p, "fork safety is off and this kernel may not copy registered "
               "pages on fork, so a program that forks may corrupt its data");
}

/* The EFA provider aborts at a fork unless libibverbs says that the kernel
 * copies, whatever the truth. */
static void decide_for_efa(struct planner *p)
{
    if (copy_on_fork(p) != MAYBE_YES && !efa_conflict(p))
        protect(p, "this kernel is not known to copy registered pages on fork");
}

/* Protection crashes a forked worker that reads its parent's buffers, so it is
 * not set on a doubt. It also breaks the registration of huge pages. */
static void decide_by_kernel(struct planner *p)
{
    const bool is_set = uses_verbs_switch(p) && verbs_switch_is_set(p);

    if (kernel_copies(p) == MAYBE_YES && is_set)
        plan_warn(p, "IBV_FORK_SAFE and RDMAV_FORK_SAFE are not needed on "
                     "this kernel, and can crash forked children; "
                     "--fabric-policy=fork=off unsets them");
    if (kernel_copies(p) == MAYBE_NO && !is_set
        && !(uses_verbs_switch(p) && p->node->huge_pages))
        protect(p, "this kernel does not copy registered pages on fork");
}

/* PSM and PSM2 read none of the switches. Protection is not for a script, whose
 * every command is a child. */
static void decide(struct planner *p)
{
    const enum fabric fabric = p->plan->fabric;

    if (!may_use_rdma(p) || !step_gets(p->step, GETS_MPI_DEFAULTS)
        || fabric == FABRIC_OMNIPATH || fabric == FABRIC_TRUESCALE)
        return;
    if (fabric == FABRIC_EFA)
        decide_for_efa(p);
    else
        decide_by_kernel(p);
}

static void check_switches(struct planner *p)
{
    const char *efa_switch = env_value(p, "FI_EFA_FORK_SAFE");

    for (const char *const *name = switches; *name; name++)
        if (fork_switch_misleads(*name, env_value(p, *name)))
            plan_warn(p, "%s can mean on; to turn it off, unset it",
                      env_show(p, *name));
    if (p->plan->fabric == FABRIC_EFA && efa_conflict(p)
        && (verbs_switch_is_set(p)
            || (efa_switch && !text_equal(efa_switch, "0")))
        && copy_on_fork(p) != MAYBE_YES)
        plan_warn(p,
                  "%s together with fork safety makes the EFA provider fail; "
                  "unset one of them",
                  env_show(p, efa_conflict(p)));
}

static void plan(struct planner *p)
{
    switch (p->settings->fork_safety) {
    case FORK_ON:
        turn_on(p);
        break;
    case FORK_OFF:
        turn_off(p);
        break;
    case FORK_AUTO:
        decide(p);
        break;
    case FORK_KEEP:
        break;
    }
    if (may_use_rdma(p) && step_gets(p->step, GETS_VERDICT))
        check_switches(p);
}

static void check(struct health *health)
{
    if (health->settings->fork_safety == FORK_AUTO
        && (ON(health->fabric) & ON_VERBS) && kernel_is_old(health->node)
        && health->node->copy_on_fork != MAYBE_NO)
        health_add(health, HEALTH_WARN, "copy-on-fork",
                   "if its vendor has added that, write \"fork_safety: keep\"; "
                   "if not, \"on\"",
                   "Linux %s may not copy registered pages on fork, and some "
                   "drivers wrongly say that it does",
                   health->node->kernel);
}

const struct fabric_ops fork_ops = {
    .fabrics = ON_VERBS | ON(FABRIC_EFA) | ON(FABRIC_SLINGSHOT)
               | ON(FABRIC_OMNIPATH) | ON(FABRIC_TRUESCALE),
    .plan = plan,
    .check = check,
};
