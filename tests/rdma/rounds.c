/* SPDX-License-Identifier: MIT */
/* Rank 0 sends to rank 1 through the same buffers again and again, and prints
 * the mean time of a message. The first round, which fills the registration
 * cache, is not counted. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The gaps keep UCX from merging the buffers' registrations. */
enum { BYTES = 512 << 10, STRIDE = 2 * BYTES, BUFFERS = 20, ROUNDS = 5 };

static void one_round(char *memory, int rank)
{
    for (size_t i = 0; i < BUFFERS; i++) {
        if (rank == 0)
            MPI_Send(memory + i * STRIDE, BYTES, MPI_BYTE, 1, 0,
                     MPI_COMM_WORLD);
        else
            MPI_Recv(memory + i * STRIDE, BYTES, MPI_BYTE, 0, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
}

int main(int argc, char **argv)
{
    char *memory = calloc(BUFFERS, STRIDE);
    double start;
    int rank;

    if (!memory)
        return 2;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    memset(memory, 1, (size_t)BUFFERS * STRIDE);
    one_round(memory, rank);
    start = MPI_Wtime();
    for (int i = 0; i < ROUNDS; i++)
        one_round(memory, rank);
    if (rank == 0)
        printf("%.1f\n", (MPI_Wtime() - start) * 1000 / (ROUNDS * BUFFERS));
    MPI_Finalize();
    free(memory);
    return 0;
}
