/* SPDX-License-Identifier: MIT */
/* Broadcast 16 MiB, and print how many memory regions that left registered on
 * the node, as the kernel counts them. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BYTES = 16 << 20 };

static int count_regions(int rank)
{
    int count = 0;

    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0) {
        /* NOLINTNEXTLINE(cert-env33-c): a fixed command, in the test's VM */
        FILE *list = popen("rdma resource show mr", "r");

        for (int c; list && (c = getc(list)) != EOF;)
            count += c == '\n';
        if (!list || pclose(list) != 0)
            MPI_Abort(MPI_COMM_WORLD, 2);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return count;
}

int main(int argc, char **argv)
{
    char *data = malloc(BYTES);
    int rank, before, after;

    if (!data)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(data, rank == 0, BYTES);
    before = count_regions(rank);
    MPI_Bcast(data, BYTES, MPI_BYTE, 0, MPI_COMM_WORLD);
    after = count_regions(rank);
    if (memchr(data, 0, BYTES))
        MPI_Abort(MPI_COMM_WORLD, 3);
    if (rank == 0)
        printf("regions %d\n", after - before);
    MPI_Finalize();
    free(data);
    return 0;
}
