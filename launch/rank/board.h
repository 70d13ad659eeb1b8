/* SPDX-License-Identifier: MIT */
#ifndef CLI_BOARD_H
#define CLI_BOARD_H

/* How the ranks of one launch on a node come to plan from the same free counts.
 * A late rank must not count what its siblings have opened since, so the first
 * posts what it read, and the others go by that. */

#include "fabric_policy/plan.h"

/* The counts again, for a second plan in the same rank. */
#define COUNTS_VARIABLE "FABRIC_POLICY_COUNTS"

/* Give `node` the counts of the launch that `launch` identifies, and return
 * them as the value of COUNTS_VARIABLE. NULL if the ranks cannot share any. */
const char *board_share_counts(struct arena *arena, const char *launch,
                               const struct step *step, struct node *node);

#endif
