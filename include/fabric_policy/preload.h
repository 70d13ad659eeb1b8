/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_PRELOAD_H
#define FABRIC_POLICY_PRELOAD_H

/* Between the preloaded library and the tool that it runs. The tool writes a
 * NUL as soon as it has started. Then come "NAME=VALUE" or "NAME", each with a
 * NUL, and last a verdict. Without that the reply counts for nothing. */

#include <stdint.h>

/* Where the library finds the tool. */
#define TOOL_VARIABLE "FABRIC_POLICY_TOOL"

/* Where a rank sends its record: the name of an abstract socket. */
#define RECORDS_VARIABLE "FABRIC_POLICY_RECORDS"

enum { PRELOAD_MAGIC = 0x46505631 };

struct preload_verdict {
    uint32_t magic;
    uint16_t exit_status; /* not 0: the rank is refused */
    uint16_t raise_memlock;
};

#endif
