/* SPDX-License-Identifier: MIT */
#ifndef CLI_AUDIT_READER_H
#define CLI_AUDIT_READER_H

/* The records of some logs, each once however many copies there are. */

#include "filter.h"
#include "keys.h"

/* Start with `arena`, `filter`, `visit` and `arg`. */
struct reader {
    struct arena *arena;
    const struct filter *filter; /* NULL for all records */
    /* False if the record turns out to be damaged. `scratch` lasts as long as
     * the record. */
    bool (*visit)(struct arena *scratch, const struct record *record,
                  void *arg);
    void *arg;

    size_t records; /* that were visited */
    size_t copies;
    size_t damaged;
    const char *first_damaged; /* FILE:LINE */

    struct record *record;
    struct keys seen;
    struct strings truncated; /* held back, in case the whole record follows */
};

/* If the file fails part of the way through, the records before that count. */
int reader_read(struct reader *reader, const char *path, struct fp_error *err);

/* Call this after the last file. */
void reader_finish(struct reader *reader);

/* The files that a command's operands stand for, or else the site's log and its
 * rotated copies (logs.c). For one `job`, which may be NULL, that is
 * job_logs(). It prints what is wrong, and returns 0 or a status. */
int find_logs(struct arena *arena, const struct sources *sources,
              const char *job, struct strings operands, struct strings *files);

/* Those of the site's logs that the caller can read, and the caller's own
 * copies of the job's records. */
struct strings job_logs(struct arena *arena, const struct policy *policy,
                        const char *job);

/* Where a job's records are, for one who has found none. */
const char *job_logs_hint(struct arena *arena, const struct policy *policy);

#endif
