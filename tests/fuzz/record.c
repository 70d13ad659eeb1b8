/* SPDX-License-Identifier: MIT */
/* The two ways into the audit log: a planner's body, which the monitor checks,
 * and a rank's line, which the planner writes anew. */
#include <string.h>

#include "fuzz.h"
#include "launch/node/planner.h"
#include "monitor/monitor.h"

enum { UID = 1000 };

/* What the monitor takes is one printable line, whose head is its own. */
static void check_as_body(struct arena *arena, const char *body)
{
    const struct audit_head head = {AUDIT_PLAN, "n1", 7, 0};
    struct problems problems = {.arena = arena};
    const struct doc *record;
    const char *line;

    if (!body_is_sound(body, UID))
        return;
    line = audit_line(arena, &head, body);
    REQUIRE(text_equal(text_printable(arena, line),
                       text_replace(arena, line, "\n", "\\x0a")));
    REQUIRE(strchr(line, '\n') == line + strlen(line) - 1);
    record = doc_parse("record", line, strlen(line), &problems);
    if (record && !problems.errors)
        REQUIRE(text_equal(doc_get(record, "job")->text, "7")
                && text_equal(doc_get(record, "uid")->text, "1000"));
}

void fuzz(struct arena *arena, const char *text, size_t size)
{
    const struct identity job = {.node = "n1", .job = 7, .uid = UID};
    const char *body = rank_record_rewrite(arena, text, &job, "user");

    (void)size;
    check_as_body(arena, text);
    if (!body)
        return;
    REQUIRE(strstr(body, "\"reported_by\":\"user\""));
    check_as_body(arena, body);
}
