/* SPDX-License-Identifier: MIT */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "monitor/monitor.h"

void scene_init(struct arena *arena, struct scene *scene)
{
    static const char policy[] = "profiles: {p: {omnipath: {ofi_btl: keep}}}";
    struct problems problems = {.arena = arena};

    policy_init(arena, &scene->policy);
    policy_add(&scene->policy, "policy", policy, strlen(policy), &problems);
    node_init(arena, &scene->node);
    scene->node.cores = 16;
    for (int unit = 0; unit < 2; unit++) {
        struct device card;

        device_init(arena, &card);
        snprintf(card.name, sizeof(card.name), "hfi1_%d", unit);
        text_copy(card.driver, sizeof(card.driver), "hfi1");
        card.contexts = 8;
        LIST_ADD(arena, scene->node.devices, card);
    }
    step_init(arena, &scene->step);
    scene->step.node = "n07";
    scene->step.uid = 1000;
    scene->step.id = "1.0";
    scene->step.local_ranks = 20;
    scene->step.layout = layout_even(40, 20, 16);
    stack_init(&scene->stack, STACK_OPENMPI, "4.1.4");
    scene->stack.source = SOURCE_PROGRAM;
}

static void require_printable(const char *text)
{
    for (size_t len; *text; text += len) {
        unsigned code;

        len = text_decode(text, &code);
        REQUIRE(len > 0 && (code == '\n' || !text_is_control(code)));
    }
}

void scene_plan(struct arena *arena, const struct scene *scene)
{
    const struct request request = {&scene->policy, &scene->node, &scene->step,
                                    &scene->stack, .max_mode = MODE_STRICT};
    const struct audit_subject subject = {.step = &scene->step};
    struct rank rank = {0};
    struct plan plan;
    struct fp_error err;
    const char *line;

    REQUIRE(plan_compute(arena, &request, &plan, &err) == 0);
    rank.port = plan_pick_port(&plan, 0, NULL);
    require_printable(report_text(arena, &plan, &rank));
    require_printable(report_message(arena, &plan, &rank));
    require_printable(line = audit_plan(arena, &subject, &request, &plan, 0));
    REQUIRE(body_is_sound(line, (uint32_t)scene->step.uid));
    plan_claims(arena, &plan, NULL);
    plan_applied(arena, &plan, plan_for_rank(arena, &plan, plan.edits, &rank));
}

const char *file_holding(const char *text, size_t size)
{
    static char path[64];
    static int fd = -1;

    if (fd < 0)
        fd = memfd_create("fuzz", 0);
    REQUIRE(ftruncate(fd, 0) == 0
            && pwrite(fd, text, size, 0) == (ssize_t)size);
    snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
    return path;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};

    fuzz(&arena, arena_strndup(&arena, (const char *)data, size), size);
    arena_release(&arena);
    return 0;
}
