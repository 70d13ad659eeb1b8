/* SPDX-License-Identifier: MIT */
/* All that a job says: a line of words, a command line, then its variables. */
#include "fuzz.h"

void fuzz(struct arena *arena, const char *text, size_t size)
{
    static const char *const drivers[] = {"hfi1", "hfi1", "mlx5", "mlx4",
                                          "efa",  "cxi",  "gni",  "qib"};
    struct strings lines = text_split(arena, text, "\n");
    struct scene scene;

    if (lines.count < 2)
        return;
    scene_init(arena, &scene);
    FOR_EACH (device, scene.node.devices) {
        text_copy(device->driver, sizeof(device->driver),
                  drivers[size % COUNT_OF(drivers)]);
        device->max_qp = device->mtt_bytes = device->rgids = 9;
    }
    scene.step.kind = (enum step_kind)(size % (STEP_EXEC + 1));
    LIST_ADD(arena, lines, NULL);
    step_set_job(arena, &scene.step, lines.at + 2,
                 text_split(arena, lines.at[1], " "));
    scene.step.option = lines.at[0];
    scene_plan(arena, &scene);
}
