/* SPDX-License-Identifier: MIT */
#ifndef CLI_PROBE_TABLE_H
#define CLI_PROBE_TABLE_H

/* What the probe's ranks report, folded by node and compared. */

#include "cli.h"

/* One rank's report. It crosses PMIx as one string. */
enum column {
    COL_NODE,
    COL_LOCAL_SIZE,
    COL_ASSUMED_SIZE,
    COL_POLICY,
    COL_DEVICE,
    COL_TRANSPORTS,
    COL_COUNT
};

const char *report_own_rank(struct arena *arena, uint32_t local_size);

/* Print the table, and return the exit status. */
int report_ranks(struct arena *arena, struct strings reports,
                 enum format format);

#endif
