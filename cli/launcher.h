/* SPDX-License-Identifier: MIT */
#ifndef CLI_LAUNCHER_H
#define CLI_LAUNCHER_H

/* What a rank can learn of the job from its launcher's variables. PMIx must not
 * be asked: connecting and leaving before MPI_Init breaks the job, by
 * a race. */

#include "fabric_policy/plan.h"

/* Fill in the layout of `step`, whose environment is set, and this rank's
 * place. False if srun started the rank and the plugin has planned for it
 * already. */
bool launcher_read(struct arena *arena, struct step *step, struct rank *rank,
                   bool plugin_enabled);

/* Give the step the job's share of this node, or all of it outside Slurm. */
void launcher_read_share(const struct node *node, struct step *step);

#endif
