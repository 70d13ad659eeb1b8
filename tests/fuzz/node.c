/* SPDX-License-Identifier: MIT */
/* Any node file that loads must be planned for, with any stack. */
#include "fabric_policy/health.h"
#include "fuzz.h"

void fuzz(struct arena *arena, const char *text, size_t size)
{
    static const char *const options[] = {"stack=openmpi-4.0",
                                          "stack=openmpi-4.1", "stack=mpich",
                                          "stack=unknown"};
    struct problems problems = {.arena = arena};
    const struct doc *doc = doc_parse("node", text, size, &problems);
    struct scene scene;
    struct health health = {.arena = arena,
                            .node = &scene.node,
                            .settings = &scene.policy.settings};

    scene_init(arena, &scene);
    if (!doc || node_from_doc(doc, &scene.node, &problems) < 0)
        return;
    scene.step.option = options[size % COUNT_OF(options)];
    scene_plan(arena, &scene);
    health_check_fabrics(&health);
}
