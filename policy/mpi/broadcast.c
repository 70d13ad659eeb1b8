/* SPDX-License-Identifier: MIT */
/* Open MPI sends a large broadcast in small segments, and UCX caches a region
 * for each. Larger segments need fewer. */
#include "mpi.h"
#include "paths.h"

#define SEGMENT_BYTES "4194304"

/* A job that has tuned its broadcasts is left alone. Only a file can give a
 * rule for large messages alone. Where that is missing, as in a container, Open
 * MPI makes its own choice (ompi/mca/coll/tuned/coll_tuned_component.c). */
static void enlarge_tuned(struct planner *p, struct cause cause)
{
    static const char file[] = "OMPI_MCA_coll_tuned_dynamic_rules_filename";

    if (mca_get(p, MCA_TUNED_RULES).origin == MCA_UNSET && !env_value(p, file)
        && !env_value(p, "OMPI_MCA_coll_tuned_bcast_algorithm")
        && !env_value(p, "OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize")
        && mca_set(p, MCA_TUNED_RULES, "1", cause))
        env_default(p, file, DATA_DIR "/openmpi-bcast.rules", cause);
}

void mpi_enlarge_broadcasts(struct planner *p, const char *rule)
{
    const char *const brief = "larger broadcast segments";

    if (!step_gets(p->step, GETS_TRANSPORTS))
        return;
    if (openmpi_has(p->stack, OMPI_TUNED_FLOODS))
        enlarge_tuned(p, to_fit(rule, brief,
                                "Open MPI before 4.1 registers a region for "
                                "every 128 KiB of a broadcast"));
    /* han is for several nodes. */
    if (openmpi_has(p->stack, OMPI_HAN_FLOODS) && p->step->layout.nodes > 1
        && mca_get(p, MCA_HAN_SEGMENT).origin == MCA_UNSET)
        mca_set(p, MCA_HAN_SEGMENT, SEGMENT_BYTES,
                to_fit(rule, brief,
                       "Open MPI 5 registers a region for every 64 KiB of "
                       "a broadcast"));
}
