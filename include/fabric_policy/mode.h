/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_MODE_H
#define FABRIC_POLICY_MODE_H

/* How far the plugin may go with a step, and how it ends one that it refuses.
 */

enum mode { MODE_OFF, MODE_OBSERVE, MODE_ADJUST, MODE_STRICT };

extern const char *const mode_names[];

enum { EXIT_BUSY = 75, EXIT_REFUSED = 78 }; /* EX_TEMPFAIL, EX_CONFIG */

/* The job's words, where --fabric-policy does not give them. */
#define OPTIONS_VARIABLE "FABRIC_POLICY"

/* The marker: what a plan changed in the job, so that a later one can undo it.
 */
#define APPLIED_VARIABLE "FABRIC_POLICY_APPLIED"

#endif
