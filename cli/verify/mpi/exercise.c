/* SPDX-License-Identifier: MIT */
/* The job of `fabric-policy verify`, which builds it with the site's MPI. Half
 * of the ranks are on each of two nodes. All talk to all, and then each to its
 * partner on the other node. With BUFFERS and KIB as arguments, partners also
 * exchange through so many buffers, which the MPI will register.
 * If every word has arrived, rank 0 prints one line of JSON. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

enum {
    LIMIT_S = 60,
    WINDOW = 64,
    ROUNDS = 50,   /* between two looks at the clock */
    BULK_MIB = 48, /* well above what tells TCP from wire-up */
    MIB = 1 << 20,
};

static const double timed_s = 0.3;
static int rank, size, partner;

static void stop(const char *problem)
{
    fprintf(stderr, "verify: rank %d: %s\n", rank, problem);
    MPI_Abort(MPI_COMM_WORLD, 3);
    exit(3);
}

static int *allocate(size_t bytes)
{
    int *memory = calloc(1, bytes);

    if (!memory)
        stop("out of memory");
    return memory;
}

static void pause_for(double seconds)
{
    const time_t whole = (time_t)seconds;
    const struct timespec time = {whole,
                                  (long)((seconds - (double)whole) * 1e9)};

    nanosleep(&time, NULL);
}

/* A barrier that leaves the cores to the ranks that are being timed. */
static void wait_for_all(void)
{
    MPI_Request request;
    int done = 0;

    MPI_Ibarrier(MPI_COMM_WORLD, &request);
    while (MPI_Test(&request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done)
        pause_for(0.002);
}

static void talk_to_all(void)
{
    for (int distance = 1; distance < size; distance++) {
        const int from = (rank + size - distance) % size;
        int word = -1;

        MPI_Sendrecv(&rank, 1, MPI_INT, (rank + distance) % size, 0, &word, 1,
                     MPI_INT, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        if (word != from)
            stop("a message was damaged");
    }
}

/* Gaps keep the MPI from merging the buffers' registrations. */
static void exchange(long turns, long buffers, long bytes)
{
    const int words = (int)(bytes / (long)sizeof(int));
    int *memory = allocate((size_t)(4 * buffers * bytes));

    for (long turn = 0; turn < turns; turn++) {
        int *out = memory + 4L * words * (turn % buffers);
        int *in = out + 2L * words;

        for (int i = 0; i < words; i++)
            out[i] = rank + i;
        MPI_Sendrecv(out, words, MPI_INT, partner, 1, in, words, MPI_INT,
                     partner, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (int i = 0; i < words; i++)
            if (in[i] != partner + i)
                stop("a message was damaged");
    }
    free(memory);
}

/* Rank 0 sends `window` small messages, and its partner answers with one. */
static void send_window(int window)
{
    static int words[WINDOW];
    MPI_Request requests[WINDOW];

    for (int i = 0; i < window; i++) {
        if (rank == 0)
            MPI_Isend(&words[i], 1, MPI_INT, partner, 2, MPI_COMM_WORLD,
                      &requests[i]);
        else
            MPI_Irecv(&words[i], 1, MPI_INT, partner, 2, MPI_COMM_WORLD,
                      &requests[i]);
    }
    for (int i = 0; i < window; i++)
        MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    if (rank == 0)
        MPI_Recv(words, 1, MPI_INT, partner, 3, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    else
        MPI_Send(words, 1, MPI_INT, partner, 3, MPI_COMM_WORLD);
}

/* The seconds of one window, in the best of the batches. */
static double time_window(int window)
{
    const double start = MPI_Wtime();
    double best = LIMIT_S;

    for (int go_on = 1; go_on;) {
        const double before = MPI_Wtime();
        double took;

        for (int i = 0; i < ROUNDS; i++)
            send_window(window);
        took = (MPI_Wtime() - before) / ROUNDS;
        if (took < best)
            best = took;
        go_on = MPI_Wtime() - start < timed_s;
        if (rank == 0)
            MPI_Send(&go_on, 1, MPI_INT, partner, 4, MPI_COMM_WORLD);
        else
            MPI_Recv(&go_on, 1, MPI_INT, partner, 4, MPI_COMM_WORLD,
                     MPI_STATUS_IGNORE);
    }
    return best;
}

int main(int argc, char **argv)
{
    const time_t start = time(NULL);
    double round_trip = 1;
    double window = 1;
    struct utsname system;

    alarm(LIMIT_S);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size % 2)
        stop("the ranks did not find each other; try another --mpi");
    partner = (rank + size / 2) % size;
    talk_to_all();
    if (argc == 3) {
        const long buffers = strtol(argv[1], NULL, 10);

        exchange(buffers, buffers, strtol(argv[2], NULL, 10) << 10);
    }
    if (rank == 0 || partner == 0) {
        round_trip = time_window(1);
        window = time_window(WINDOW);
        exchange(BULK_MIB, 1, MIB);
    }
    wait_for_all();
    /* The watcher's samples are at most a quarter of the step's age apart. */
    pause_for((double)(time(NULL) - start + 2) / 3);
    wait_for_all();
    MPI_Finalize();
    if (rank == 0 && uname(&system) == 0)
        printf("{\"latency_ns\":%.0f,\"messages_per_s\":%.0f,"
               "\"kernel\":\"%s\"}\n",
               round_trip / 2 * 1e9, WINDOW / window, system.release);
    return 0;
}
