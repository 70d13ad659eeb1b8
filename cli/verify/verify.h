/* SPDX-License-Identifier: MIT */
#ifndef CLI_VERIFY_VERIFY_H
#define CLI_VERIFY_VERIFY_H

/* fabric-policy verify: jobs on both sides of each boundary of the plan, run
 * untouched and planned, and held against their forecasts. */

#include "audit/record.h"

enum { VERIFY_NODES = 2 };

struct verify_options {
    const char *nodelist;
    const char *partition;
    const char *mpicc;
    const char *mpi;
    bool exhaust;
    enum format format;
};

enum ending { ENDING_FAILED, ENDING_REFUSED, ENDING_WELL };

/* One job, by its output and what its nodes say that it used. */
struct run {
    enum ending ending;
    const char *first_error; /* of one that did not end well */
    int64_t records;
    bool was_enforced;
    bool was_alone;
    const char *mpi;
    const char *kernel;
    enum transport transport;
    int64_t tcp_bytes;
    LIST(struct device_use) uses; /* of both nodes */
    int64_t latency_ns;
    int64_t messages_per_s;
};

/* Those from FINDING_NOT_SAVED on fail the command. */
enum finding {
    FINDING_RAN_BOTH_WAYS,
    FINDING_SAVED,
    FINDING_REFUSED,   /* and it does fail untouched */
    FINDING_FORBIDDEN, /* by a rule of the site's, which binds both runs */
    FINDING_NOT_SAVED,
    FINDING_ON_TCP,
    FINDING_WRONG_FORECAST,
    FINDING_HARMED,
};

extern const char *const finding_names[];

struct trial {
    int64_t ranks;   /* on each node */
    int64_t buffers; /* of each rank, to exhaust the adapter; or 0 */
    int64_t buffer_kib;
    const char *plan; /* in a few words */
    struct run untouched;
    struct run planned;
    enum finding finding;
    const char *detail; /* of a finding that fails */
};

struct trials {
    struct trial *at;
    size_t count;
};

/* Work in the allocation, with the site's own commands (testbed.c). */

struct testbed {
    struct arena *arena;
    const struct verify_options *options;
    const char *tool;
    const char *dir; /* which both nodes must see */
    const char *program;
    int64_t cpus; /* of the smaller node */
};

int testbed_build(struct testbed *bed, struct fp_error *err);
void testbed_clean_up(const struct testbed *bed);

/* The JSON of `fabric-policy plan` for the program on one of the nodes, or
 * NULL. With `sweep` it is for up to `ranks`. */
const struct doc *testbed_plan(const struct testbed *bed, int64_t ranks,
                               bool sweep, struct fp_error *err);

/* It fails only if srun cannot be started, or others hold the nodes' cards. */
int testbed_run(const struct testbed *bed, const struct trial *trial,
                enum mode mode, struct run *run, struct fp_error *err);

/* Fill in its finding (judge.c). */
void trial_judge(struct arena *arena, struct trial *trial);

/* Neither form names a host or a user (report.c). */
void trials_print(struct arena *arena, struct trials trials);
void trials_print_json(struct arena *arena, struct trials trials,
                       const char *slurm);

size_t trials_failed(struct trials trials);

#endif
