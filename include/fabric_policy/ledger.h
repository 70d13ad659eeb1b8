/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_LEDGER_H
#define FABRIC_POLICY_LEDGER_H

/* What running steps are expected to open on a node. A card's free count misses
 * a step that has started but not yet reached MPI_Init; the ledger covers that
 * gap. It also tells who has a device open, as the steps' watchers see that.
 *
 * It is one root-only file of slots. A slot counts for as long as its owner
 * holds a lock on it, so the kernel forgets a killed process for us. The
 * monitor opens the file, and hands the descriptor to the step's planner. */

#include "fabric_policy/node.h"

enum { LEDGER_WAIT_MS = 200, LEDGER_MAX_CLAIMS = 32 };

struct claim {
    const char *node;
    const char *device;
    int64_t job;
    int64_t step; /* UNKNOWN for a job's script */
    int64_t contexts;
    /* Then it is no forecast, and is in the card's own count already. On other
     * fabrics it has no device, and 1 for its contexts. */
    bool is_open;
};

struct claims {
    struct claim *at;
    size_t count;
};

/* Start with LEDGER_CLOSED, and set `fd`. On a closed ledger every call is
 * harmless. */
struct ledger {
    int fd;
    int64_t slot;
};

#define LEDGER_CLOSED             \
    {                             \
        .fd = -1, .slot = UNKNOWN \
    }

/* Open it only to read; a ledger that was never made is left closed. */
int ledger_inspect(struct arena *arena, const char *state_dir,
                   struct ledger *ledger, struct fp_error *err);

/* Give up the claim, if any. */
void ledger_close(struct ledger *ledger);

/* Take turns, so that reading and claiming are one act. The wait is at most
 * LEDGER_WAIT_MS. */
int ledger_begin(struct ledger *ledger, struct fp_error *err);
void ledger_end(struct ledger *ledger);

/* Others' live claims on `node`, or on any if that is NULL. A damaged slot is
 * passed over. */
struct claims ledger_read(struct arena *arena, const struct ledger *ledger,
                          const char *node);

/* Record one step's claims, in place of its earlier ones. */
int ledger_claim(struct ledger *ledger, struct claims claims,
                 struct fp_error *err);

/* Those that are open, and the forecasts of other steps. */
struct claims claims_holders(struct arena *arena, struct claims claims);

/* "job 12 (step 0)" */
const char *claim_owner(struct arena *arena, const struct claim *claim);

/* The sum of the forecasts. */
int64_t claims_on(struct claims claims, const char *device);

#endif
