/* SPDX-License-Identifier: MIT */
/* fabric-policy probe. The work is done by another program, so that nothing
 * else links libpmix. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "paths.h"

#define PROBE_NAME "fabric-policy-probe"

/* In a build tree the two programs are side by side. */
static int run(struct arena *arena, const struct subcommand *self, int argc,
               char **argv)
{
    char own[PATH_MAX] = "";

    (void)self;
    (void)argc;
    if (readlink("/proc/self/exe", own, sizeof(own) - 1) > 0)
        execv(arena_printf(arena, "%s/" PROBE_NAME, text_dirname(arena, own)),
              argv);
    execv(LIBEXEC_DIR "/" PROBE_NAME, argv);
    return cli_fail("cannot run " LIBEXEC_DIR "/" PROBE_NAME
                    ", which is built only with PMIx: %s",
                    strerror(errno));
}

const struct subcommand probe_command = {
    "probe", "", "Run as the job, and report the nodes that disagree", run};
