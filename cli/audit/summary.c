/* SPDX-License-Identifier: MIT */
/* fabric-policy audit --summary. Memory grows with the number of users, rules,
 * nodes and policies, but not with the number of records. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "record.h"

enum {
    JOB_ID_BITS = 26, /* higher bits name a federated cluster */
    NODES_NAMED = 8,
    TIME_SIZE = 32,
};

struct tally {
    const char *name;
    int64_t verdicts[VERDICT_REFUSE + 1];
    char last_time[TIME_SIZE]; /* of a node */
    struct tally *policy;      /* that a node last used */
    struct strings nodes;      /* that last used a policy */
};

struct table {
    void *tree;
    LIST(struct tally *) rows;
};

struct job_set {
    unsigned char *bits;
    int64_t count;
};

struct summary {
    struct arena *arena;
    struct tally total;
    int64_t errors;
    struct table rules, users, policies, nodes;
    struct job_set flagged, ended, failed;
};

struct summary *summary_create(struct arena *arena)
{
    struct summary *summary = arena_alloc(arena, sizeof(*summary));

    if (summary)
        summary->arena = arena;
    return summary;
}

static void owned_by_arena(void *tally)
{
    (void)tally;
}

void summary_destroy(struct summary *summary)
{
    struct table *tables[] = {&summary->rules, &summary->users,
                              &summary->policies, &summary->nodes};

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        tdestroy(tables[i]->tree, owned_by_arena);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const struct tally *)a)->name,
                  ((const struct tally *)b)->name);
}

/* NULL if memory has run out. */
static struct tally *count(struct arena *arena, struct table *table,
                           const char *name, int verdict)
{
    const struct tally key = {.name = name};
    struct tally **found = tfind(&key, &table->tree, compare_names);
    struct tally *tally = found ? *found : arena_alloc(arena, sizeof(*tally));

    if (!tally)
        return NULL;
    if (!found) {
        tally->name = arena_printf(arena, "%s", name);
        arena->failed |= !tsearch(tally, &table->tree, compare_names);
        LIST_ADD(arena, table->rows, tally);
    }
    tally->verdicts[verdict]++;
    return tally;
}

static void add_job(struct arena *arena, struct job_set *set, const char *job)
{
    const int64_t number = number_parse(job);
    const size_t id = (size_t)number & ((1U << JOB_ID_BITS) - 1);

    if (number < 0
        || (!set->bits
            && !(set->bits = arena_alloc(arena, 1U << (JOB_ID_BITS - 3)))))
        return;
    set->count += !(set->bits[id / 8] >> id % 8 & 1);
    set->bits[id / 8] |= (unsigned char)(1U << id % 8);
}

static void add_plan(struct summary *s, const struct record *record,
                     int verdict)
{
    const char *const *values = record->values;
    struct tally *policy =
        count(s->arena, &s->policies,
              text_or(values[M_POLICY_HASH], "unreadable"), verdict);
    struct tally *node =
        count(s->arena, &s->nodes, text_or(values[M_NODE], "-"), verdict);

    s->total.verdicts[verdict]++;
    s->errors += values[M_ERROR] != NULL;
    count(s->arena, &s->users,
          text_or(values[M_USER], text_or(values[M_UID], "-")), verdict);
    for (size_t i = 0; i < record->rule_count; i++)
        count(s->arena, &s->rules, record->rules[i], verdict);
    if (node && strcmp(values[M_TIME], node->last_time) >= 0) {
        text_copy(node->last_time, sizeof(node->last_time), values[M_TIME]);
        node->policy = policy;
    }
}

void summary_add(struct summary *s, const struct record *record)
{
    const char *const *values = record->values;
    const int verdict = names_find(verdict_names, values[M_VERDICT]);
    const bool flagged =
        verdict > VERDICT_ALLOW && text_equal(values[M_ENFORCED], "false");

    if (verdict >= 0 && text_equal(values[M_EVENT], "plan"))
        add_plan(s, record, verdict);
    if (!flagged)
        return;
    add_job(s->arena, &s->flagged, values[M_JOB]);
    if (values[M_EXIT_STATUS])
        add_job(s->arena, &s->ended, values[M_JOB]);
    if (number_parse(values[M_EXIT_STATUS]) > 0)
        add_job(s->arena, &s->failed, values[M_JOB]);
}

/* Most refused first, then most adjusted. */
static int compare_rows(const void *left, const void *right)
{
    const struct tally *a = *(struct tally *const *)left;
    const struct tally *b = *(struct tally *const *)right;

    for (int verdict = VERDICT_REFUSE; verdict >= VERDICT_ALLOW; verdict--)
        if (a->verdicts[verdict] != b->verdicts[verdict])
            return a->verdicts[verdict] < b->verdicts[verdict] ? 1 : -1;
    return strcmp(a->name, b->name);
}

static void sort(struct table *table)
{
    if (table->rows.at)
        qsort(table->rows.at, table->rows.count, sizeof(struct tally *),
              compare_rows);
}

static const char *describe_nodes(struct arena *arena, struct strings nodes)
{
    const struct strings named = {
        nodes.at, nodes.count < NODES_NAMED ? nodes.count : NODES_NAMED};

    if (nodes.count == 0)
        return "";
    return arena_printf(arena, "  now on %zu node%s: %s%s", nodes.count,
                        plural((int64_t)nodes.count),
                        strings_join(arena, named, ","),
                        nodes.count > named.count ? ",..." : "");
}

static void print_table(struct arena *arena, const char *title,
                        const struct table *table)
{
    if (table->rows.count == 0)
        return;
    putchar('\n');
    cli_print("%-28s %9s %9s %9s", title, "allow", "adjust", "refuse");
    FOR_EACH (row, table->rows)
        cli_print("%-28s %9ld %9ld %9ld%s", (*row)->name,
                  (*row)->verdicts[VERDICT_ALLOW],
                  (*row)->verdicts[VERDICT_ADJUST],
                  (*row)->verdicts[VERDICT_REFUSE],
                  describe_nodes(arena, (*row)->nodes));
}

static int64_t policies_in_use(const struct summary *s)
{
    int64_t in_use = 0;

    FOR_EACH (policy, s->policies.rows)
        in_use += (*policy)->nodes.count > 0;
    return in_use;
}

static int64_t records_in(const struct tally *tally)
{
    return tally->verdicts[VERDICT_ALLOW] + tally->verdicts[VERDICT_ADJUST]
           + tally->verdicts[VERDICT_REFUSE];
}

static void print_text(const struct summary *s)
{
    const int64_t *verdicts = s->total.verdicts;

    cli_print("%ld plan%s, one for each step and node: %ld allow, %ld adjust, "
              "%ld refuse",
              records_in(&s->total), plural(records_in(&s->total)),
              verdicts[VERDICT_ALLOW], verdicts[VERDICT_ADJUST],
              verdicts[VERDICT_REFUSE]);
    if (s->errors)
        cli_print(
            "%ld of them followed on_error, for want of a policy or a node",
            s->errors);
    if (s->flagged.count)
        cli_print(
            "observe flagged %ld job%s: %ld ended, and %ld of those failed",
            s->flagged.count, plural(s->flagged.count), s->ended.count,
            s->failed.count);
    if (policies_in_use(s) > 1)
        cli_print("drift: the nodes last used %ld different policies",
                  policies_in_use(s));
    print_table(s->arena, "Rule", &s->rules);
    print_table(s->arena, "User", &s->users);
    print_table(s->arena, "Policy", &s->policies);
}

static void write_tally(struct writer *w, const char *key,
                        const struct tally *tally)
{
    write_map(w, key);
    for (int verdict = VERDICT_ALLOW; verdict <= VERDICT_REFUSE; verdict++)
        write_number(w, verdict_names[verdict], tally->verdicts[verdict]);
    if (tally->nodes.count)
        write_strings(w, "nodes", tally->nodes);
    write_end(w);
}

static void write_table(struct writer *w, const char *key,
                        const struct table *table)
{
    write_map(w, key);
    FOR_EACH (row, table->rows)
        write_tally(w, (*row)->name, *row);
    write_end(w);
}

static void print_json(const struct summary *s, size_t damaged)
{
    struct text out = {.arena = s->arena};
    struct writer w = {.out = &out};

    write_map(&w, NULL);
    write_number(&w, "plans", records_in(&s->total));
    write_number(&w, "errors", s->errors);
    write_number(&w, "damaged", (int64_t)damaged);
    write_tally(&w, "verdicts", &s->total);
    write_map(&w, "observed_jobs");
    write_number(&w, "flagged", s->flagged.count);
    write_number(&w, "ended", s->ended.count);
    write_number(&w, "failed", s->failed.count);
    write_end(&w);
    write_bool(&w, "drift", policies_in_use(s) > 1);
    write_table(&w, "rules", &s->rules);
    write_table(&w, "users", &s->users);
    write_table(&w, "policies", &s->policies);
    write_end(&w);
    fputs(text_str(&out), stdout);
}

void summary_print(struct summary *s, size_t damaged, enum format format)
{
    FOR_EACH (node, s->nodes.rows)
        if ((*node)->policy)
            LIST_ADD(s->arena, (*node)->policy->nodes, (*node)->name);
    sort(&s->rules);
    sort(&s->users);
    sort(&s->policies);
    if (format == FORMAT_JSON)
        print_json(s, damaged);
    else
        print_text(s);
}
