/* SPDX-License-Identifier: MIT */
/* MPI traffic of a chosen shape, with every word checked.
 *   fabrictest init                 MPI_Init and MPI_Finalize alone
 *   fabrictest alltoall KIB         each rank exchanges KIB with every rank
 *   fabrictest ring KIB             ... with the ranks before and after it
 *   fabrictest bcast KIB            rank 0 broadcasts KIB
 *   fabrictest buffers KIB COUNT [ROUNDS]
 *                                   exchanges with the rank half the job away,
 *                                   through COUNT buffers, one after another,
 *                                   and then through the same again
 * Rank 0 prints the job's size, "ok SHAPE" if no rank found a word damaged, and
 * "ok finalize". With LINGER in the environment, the ranks stay as long again
 * as they have run and a little more, which is time for a watcher to see them.
 */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static int rank, size;
static int words; /* in a block */
static int rounds;
static long damaged;

static uint64_t *allocate(int blocks)
{
    uint64_t *memory = calloc((size_t)blocks * words, sizeof(*memory));

    if (!memory)
        abort();
    return memory;
}

static uint64_t *block_at(uint64_t *memory, int index)
{
    return memory + (size_t)index * words;
}

static uint64_t word(int from, int tag, int index)
{
    return (uint64_t)(from + 1) << 48 | (uint64_t)tag << 32 | (unsigned)index;
}

static void fill(uint64_t *block, int tag)
{
    for (int i = 0; i < words; i++)
        block[i] = word(rank, tag, i);
}

static void check(const uint64_t *block, int from, int tag)
{
    for (int i = 0; i < words; i++)
        damaged += block[i] != word(from, tag, i);
}

/* Each exchange has blocks of its own, with gaps that keep the MPI from merging
 * their registrations. */
static void exchange(int count, int even_distance, int odd_distance)
{
    uint64_t *memory = allocate(4 * count);

    for (int turn = 0; turn < rounds * count; turn++) {
        const int i = turn % count;
        const int distance = i % 2 ? odd_distance : even_distance;
        const int from = (rank + size - distance) % size;
        uint64_t *out = block_at(memory, 4 * i), *in = block_at(out, 2);

        fill(out, turn);
        MPI_Sendrecv(out, words, MPI_UINT64_T, (rank + distance) % size, 0, in,
                     words, MPI_UINT64_T, from, 0, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
        check(in, from, turn);
    }
    free(memory);
}

static void alltoall(void)
{
    uint64_t *out = allocate(size), *in = allocate(size);

    for (int peer = 0; peer < size; peer++)
        fill(block_at(out, peer), peer);
    MPI_Alltoall(out, words, MPI_UINT64_T, in, words, MPI_UINT64_T,
                 MPI_COMM_WORLD);
    for (int peer = 0; peer < size; peer++)
        check(block_at(in, peer), peer, rank);
    free(out);
    free(in);
}

static void bcast(void)
{
    uint64_t *data = allocate(1);

    if (rank == 0)
        fill(data, 0);
    MPI_Bcast(data, words, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    check(data, 0, 0);
    free(data);
}

static void stop(const char *problem)
{
    fprintf(stderr, "fabrictest: %s\n", problem);
    MPI_Abort(MPI_COMM_WORLD, 3);
}

static void communicate(const char *shape, int count)
{
    if (!strcmp(shape, "alltoall"))
        alltoall();
    else if (!strcmp(shape, "ring"))
        exchange(2, 1, size - 1);
    else if (!strcmp(shape, "bcast"))
        bcast();
    else if (!strcmp(shape, "buffers"))
        exchange(count, size / 2, size / 2);
    else
        stop("no such shape");
    MPI_Allreduce(MPI_IN_PLACE, &damaged, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
    if (damaged)
        stop("words were damaged");
}

/* Let UD's last acknowledgements arrive. With some PMIx servers the barrier in
 * MPI_Finalize covers only the node, and a peer may leave before it answers. */
static void settle(double seconds)
{
    const double end = MPI_Wtime() + seconds;
    int found;

    while (MPI_Wtime() < end) {
        MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found,
                   MPI_STATUS_IGNORE);
        usleep(2000);
    }
}

int main(int argc, char **argv)
{
    const time_t start = time(NULL);
    const char *shape = argc > 1 ? argv[1] : "init";
    const int kib = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1;
    const int count = argc > 3 ? (int)strtol(argv[3], NULL, 10) : 1;

    rounds = argc > 4 ? (int)strtol(argv[4], NULL, 10) : 1;
    words = kib * (int)(1024 / sizeof(uint64_t));
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (rank == 0)
        printf("ranks %d\n", size);
    if (strcmp(shape, "init") != 0)
        communicate(shape, count);
    if (rank == 0)
        printf("ok %s\n", shape);
    settle(getenv("LINGER") ? (double)(time(NULL) - start) + 1.5 : 0.5);
    MPI_Finalize();
    if (rank == 0)
        printf("ok finalize\n");
    return 0;
}
