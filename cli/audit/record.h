/* SPDX-License-Identifier: MIT */
#ifndef CLI_AUDIT_RECORD_H
#define CLI_AUDIT_RECORD_H

/* An audit record as it is read back. */

#include "cli.h"
#include "fabric_policy/usage.h"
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
    M_ACCOUNT,
    M_POLICY_HASH,
    M_VERDICT,
    M_MODE,
    M_ENFORCED,
    M_STACK,
    M_RULES,
    M_BUDGETS,
    M_REFUSAL, /* its code */
    M_STACK_SOURCE,
    M_FABRIC,
    M_RAISE_MEMLOCK,
    M_ENV,
    M_EXIT_STATUS,
    M_TRANSPORT,
    M_SEEN_PROGRAM,
    M_SEEN_MPI,
    M_NOTICE,
    M_ERROR,
    M_REPORTED_BY,
    M_MISSED,
    M_TRUNCATED,
    MEMBER_COUNT,
};

enum { RECORD_MAX_RULES = 2048, RECORD_MAX_MISSED = 16 };

/* The short members as text: all that a filter or a count needs. It is valid
 * until the next line is read. */
struct record {
    const char *json;
    size_t json_len;
    const char *values[MEMBER_COUNT]; /* NULL where absent, null or a list */
    int64_t time;                     /* in seconds since 1970 */
    enum verdict verdict;
    bool is_plan;
    bool has_edits;
    bool was_made_to_fit; /* for some budget; see budget_was_met() */
    struct strings rules;
    struct strings missed;

    const char *rule_slots[RECORD_MAX_RULES];
    const char *missed_slots[RECORD_MAX_MISSED];
    char storage[LINE_MAX_BYTES + 1];
};

/* Whether the step asked for more than there is, and no longer does. A step is
 * also adjusted to keep it within its share, or in line with its other nodes.
 * And what it could register is only a bound, which few programs reach. */
bool budget_was_met(const struct budget *budget);

/* False if the text is no whole record. */
bool record_scan(const char *json, size_t len, struct record *record);

/* Whether the member is the JSON value true. */
bool record_says(const struct record *record, enum member member);

/* The same for all copies of a record, whole or truncated. */
uint64_t record_fingerprint(const struct record *record);

/* Whether all of it is JSON, and not just the short members. */
bool record_is_valid(const struct record *record);

/* "JOB.STEP", or "JOB.batch". */
const char *record_step_name(struct arena *arena, const struct record *record);

/* The user's name, or else number. */
const char *record_user(const struct record *record);

/* As a tree (record_doc.c). */

/* All of the record, or NULL if it is damaged. Null members are left out. */
const struct doc *record_parse(struct arena *arena,
                               const struct record *record);

/* The same for any JSON. */
const struct doc *json_parse(struct arena *arena, const char *json, size_t len);

/* A map's member: its text or NULL, its number or UNKNOWN, and its list, which
 * is empty if there is none. */
const char *doc_text(const struct doc *map, const char *key);
int64_t doc_number(const struct doc *map, const char *key);
const struct doc *doc_list(const struct doc *map, const char *key);

/* An entry of "devices", in an end record's "used". */
struct device_use record_device_use(const struct doc *device);

/* For people (print.c). */

/* Add a line that may hold text which is not the tool's own. */
void print_line(struct text *out, const char *fmt, ...) PRINTF_LIKE(2);

/* One line, and with `doc` the details too. */
void record_print(struct text *out, const struct record *record,
                  const struct doc *doc);

enum { RECORD_NUMBER_SIZE = 32 };

/* Tools that hold every number as a double write 7 as 7.0, or 0.7e1. Return the
 * `*len` bytes of `text`, with such a number as the plugin wrote it, and set
 * `*len` anew. The result may be in `whole`. */
const char *record_number(const char *text, size_t *len,
                          char whole[RECORD_NUMBER_SIZE]);

#endif
