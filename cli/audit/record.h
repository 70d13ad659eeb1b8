/* SPDX-License-Identifier: MIT */
#ifndef CLI_AUDIT_RECORD_H
#define CLI_AUDIT_RECORD_H

/* An audit record as it is read back. */

#include "cli.h"
#include "lines.h"

enum member {
    M_SCHEMA,
    M_EVENT,
    M_TIME,
    M_NODE,
    M_JOB,
    M_STEP,
    M_KIND,
    M_ARRAY_JOB,
    M_ARRAY_TASK,
    M_USER,
    M_UID,
    M_PARTITION,
    M_PROGRAM,
    M_OPTION,
    M_POLICY_HASH,
    M_VERDICT,
    M_MODE,
    M_ENFORCED,
    M_STACK,
    M_EXIT_STATUS,
    M_ERROR,
    M_REPORTED_BY,
    MEMBER_COUNT,
};

enum { RECORD_MAX_RULES = 2048 };

/* The short members as text: all that a filter or a summary needs. It is valid
 * until the next line is read. */
struct record {
    const char *json;
    size_t json_len;
    const char *values[MEMBER_COUNT]; /* NULL where absent or null */
    const char *rules[RECORD_MAX_RULES];
    size_t rule_count;
    char storage[LINE_MAX_BYTES + 1];
};

enum record_result { RECORD_OK, RECORD_BLANK, RECORD_DAMAGED };

/* A prefix, such as syslog's, is passed over. */
enum record_result record_scan(const struct line *line, struct record *record);

/* Whether all of it is JSON, and not just the short members. */
bool record_is_valid(const struct record *record);

/* All of the record, or NULL if it is damaged. Null members are left out. */
const struct doc *record_parse(struct arena *arena,
                               const struct record *record);

/* The text of a map's member, or NULL. */
const char *doc_text(const struct doc *map, const char *key);

/* "JOB.STEP", or "JOB.batch". */
const char *record_step_name(struct arena *arena, const struct record *record);

/* Printing (print.c): one line, and with `doc` the details too. */
void record_print(struct arena *arena, const struct record *record,
                  const struct doc *doc);

/* Counting (summary.c). */
struct summary *summary_create(struct arena *arena);
void summary_add(struct summary *summary, const struct record *record);
void summary_print(struct summary *summary, size_t damaged, enum format format);
void summary_destroy(struct summary *summary);

/* Planning again (replay.c). */
struct replay {
    struct policy policy;
    enum mode max_mode;
    enum format format;
    size_t steps;
    size_t changed;
    size_t without_inputs;
};

void replay_record(struct arena *arena, struct replay *replay,
                   const struct record *record, const struct doc *doc);
void replay_print_totals(const struct replay *replay);

#endif
