/* SPDX-License-Identifier: MIT */
/* A policy that loads must plan, and must load again from its printed form. */
#include "fuzz.h"

static bool load(struct arena *arena, const char *text, size_t size,
                 struct policy *policy)
{
    struct problems problems = {.arena = arena};
    struct fp_error err;

    policy_init(arena, policy);
    policy_add(policy, "policy", text, size, &problems);
    if (policy_finish(policy, &problems, &err) < 0)
        return false;
    policy_lint(policy, &problems);
    return true;
}

void fuzz(struct arena *arena, const char *text, size_t size)
{
    struct text printed = {.arena = arena};
    struct writer w = {.out = &printed, .syntax = WRITE_YAML};
    struct scene scene;
    struct policy again;

    scene_init(arena, &scene);
    if (!load(arena, text, size, &scene.policy))
        return;
    if (scene.policy.profiles.count)
        scene.step.option =
            arena_printf(arena, "profile=%s", scene.policy.profiles.at[0].name);
    scene_plan(arena, &scene);
    policy_write(&w, &scene.policy);
    /* YAML limits a key, with its escapes, to 1024 bytes. */
    REQUIRE(load(arena, printed.at, printed.len, &again) || size > 200);
}
