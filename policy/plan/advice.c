/* SPDX-License-Identifier: MIT */
/* A refusal's way out. It is found by planning again with other inputs, so it
 * holds for every fabric and cannot disagree with the plan. */
#include <ctype.h>

#include "planner.h"

enum { MOST_HOLDERS_NAMED = 8 };

static bool fits(struct planner *p, const struct request *request)
{
    struct arena scratch = {0};
    struct plan plan;
    struct planner trial = {
        .arena = &scratch, .request = request, .plan = &plan};
    bool result;

    plan_draft(&trial);
    result = plan.refusal.code == REFUSAL_NONE;
    p->arena->failed |= scratch.failed;
    arena_release(&scratch);
    return result;
}

/* The request on a node where nobody else holds anything. */
static struct request idle_request(struct planner *p, struct node *idle)
{
    struct request request = *p->request;

    *idle = *request.node;
    idle->devices.at = NULL;
    idle->devices.count = 0;
    FOR_EACH (device, request.node->devices)
        LIST_ADD(p->arena, idle->devices, *device);
    FOR_EACH (device, idle->devices)
        device->free_contexts = device->contexts;
    request.node = idle;
    request.claims = (struct claims){0};
    return request;
}

static const char *describe_holders(struct planner *p)
{
    struct text holders = {.arena = p->arena};
    size_t named = 0;

    FOR_EACH (claim, p->request->claims) {
        if (named++ == MOST_HOLDERS_NAMED) {
            text_add(&holders, ", ...");
            break;
        }
        text_join(&holders, ", ",
                  say(p, "job %ld (step %ld) holds %ld on %s", claim->job,
                      claim->step, claim->contexts, claim->device));
    }
    return named ? text_str(&holders) : "other processes hold the rest";
}

/* The step as `per_node` would have it, with `cores` cores on each node. */
static bool layout_fits(struct planner *p, struct request request,
                        int64_t per_node, int64_t cores)
{
    const int64_t threads =
        p->node->cpus > p->node->cores ? p->node->cpus / p->node->cores : 1;
    struct step step = *p->step;
    int64_t core = UNKNOWN;

    step.env = p->request->step->env;
    step.cores = (struct cpuset){0};
    for (int64_t i = 0;
         i < cores && (core = cpuset_next(&p->step->cores, core)) >= 0; i++)
        cpuset_add_range(&step.cores, core, 1);
    if (cores < cpuset_count(&p->step->cores))
        step.job_cores = cores;
    step.local_ranks = per_node;
    step.layout =
        layout_even(step.layout.ranks, per_node, step.job_cores * threads);
    request.step = &step;
    return fits(p, &request);
}

/* With fewer ranks on a node, a job may get fewer of its cores, or the same. */
static bool spread_fits(struct planner *p, const struct request *request,
                        int64_t per_node)
{
    const int64_t cores = cpuset_count(&p->step->cores);
    const int64_t fewer = divide_up(cores * per_node, p->step->local_ranks);

    return layout_fits(p, *request, per_node, cores)
           && (fewer >= cores || layout_fits(p, *request, per_node, fewer));
}

/* The even layout on the fewest nodes that fits, or one of no nodes. */
static struct layout find_layout(struct planner *p,
                                 const struct request *request)
{
    const int64_t ranks = p->step->layout.ranks;
    struct layout best = {0};
    int64_t low = 1;
    int64_t high = p->step->local_ranks - 1;

    while (low <= high) {
        const int64_t middle = low + (high - low) / 2;
        const int64_t even = divide_up(ranks, divide_up(ranks, middle));

        if (spread_fits(p, request, even)) {
            best = layout_even(ranks, even, UNKNOWN);
            low = middle + 1;
        } else {
            high = middle - 1;
        }
    }
    return best;
}

/* Given --nodes as well, Slurm may ignore --ntasks-per-node. */
static const char *resubmit(struct planner *p, const struct layout *layout,
                            const char *more)
{
    return say(p,
               "Resubmit with %s--ntasks=%ld --ntasks-per-node=%ld, without "
               "--nodes (%ld node%s).",
               more, layout->ranks, layout->most_ranks, layout->nodes,
               plural(layout->nodes));
}

static void suggest_layout(struct planner *p, const struct request *idle,
                           struct refusal *refusal)
{
    struct layout layout = find_layout(p, idle);
    const char *advice;

    if (layout.nodes == 0)
        return;
    if (spread_fits(p, p->request, layout.most_ranks)) {
        refusal->suggestion = layout;
        advice = resubmit(p, &layout, "");
    } else {
        advice = resubmit(p, &layout, "--exclusive ");
    }
    if (refusal->way_out && *refusal->way_out)
        advice = say(p, "%s Or %c%s", advice, tolower(*refusal->way_out),
                     refusal->way_out + 1);
    refusal->way_out = advice;
}

void advise(struct planner *p)
{
    struct refusal *refusal = &p->plan->refusal;
    struct node node;
    const struct request idle = idle_request(p, &node);

    if (fits(p, &idle)) {
        refusal->code = REFUSAL_BUSY;
        refusal->message =
            say(p, "%s; %s", refusal->message, describe_holders(p));
        refusal->way_out = "Try again later, or resubmit with --exclusive.";
    } else if (!p->request->verdict_only) {
        suggest_layout(p, &idle, refusal);
    }
}
