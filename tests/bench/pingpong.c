/* Two ranks pass one word to and fro for two seconds. Rank 0 prints the mean
 * latency in nanoseconds, which any time that is taken from them raises. */
#include <mpi.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    int rank, go_on = 1;
    long rounds = 0;
    double start;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    for (start = MPI_Wtime(); go_on; rounds++) {
        if (rank == 0) {
            go_on = MPI_Wtime() - start < 2;
            MPI_Send(&go_on, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
        }
        MPI_Recv(&go_on, 1, MPI_INT, !rank, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
        if (rank == 1)
            MPI_Send(&go_on, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
    }
    if (rank == 0)
        printf("%f\n", (MPI_Wtime() - start) * 1e9 / 2 / (double)rounds);
    return MPI_Finalize();
}
