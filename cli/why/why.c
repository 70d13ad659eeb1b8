/* SPDX-License-Identifier: MIT */
/* fabric-policy why */
#include <stdio.h>
#include <string.h>

#include "cli.h"
#include "lines.h"
#include "symptoms.h"

enum { LINES_BELOW = 12, QUOTED_BYTES = 240 };

struct why_options {
    enum format format;
};

static const struct field options[] = {
    OPTION_FORMAT(why_options, text_or_json,
                  "text|json\tthe form of the output"),
};

struct sighting {
    const struct symptom *symptom; /* NULL for none */
    size_t line;
    char text[QUOTED_BYTES + 1];
};

struct search {
    struct sighting best;
    struct sighting open; /* whose meaning depends on the lines below it */
};

static bool shows(const char *text, const struct symptom *symptom)
{
    const char *found = strstr(text, symptom->text);

    return found && (!symptom->also || strstr(found, symptom->also));
}

static void consider(struct search *search, const struct sighting *sighting)
{
    const struct symptom *best = search->best.symptom;

    if (!best || sighting->symptom->strength > best->strength)
        search->best = *sighting;
}

static void settle_open(struct search *search, const struct line *line)
{
    if (!search->open.symptom || line->number > search->open.line + LINES_BELOW)
        return;
    for (size_t i = 0; i < symptom_count; i++) {
        if (symptoms[i].below
            && text_equal(symptoms[i].text, search->open.symptom->text)
            && strstr(line->text, symptoms[i].below)) {
            search->open.symptom = &symptoms[i];
            consider(search, &search->open);
        }
    }
}

/* Output saved as UTF-16, or written by ranks at once, has NUL bytes in it. */
static void drop_nuls(struct line *line)
{
    char *to = line->text;

    for (size_t i = 0; i < line->len; i++)
        if (line->text[i] != '\0' && line->text[i] != '\r')
            *to++ = line->text[i];
    *to = '\0';
}

static bool visit(struct line *line, void *arg)
{
    struct search *search = arg;

    drop_nuls(line);
    for (size_t i = 0; i < symptom_count; i++) {
        struct sighting sighting;

        if (!shows(line->text, &symptoms[i]))
            continue;
        sighting = (struct sighting){&symptoms[i], line->number, ""};
        text_copy(sighting.text, sizeof(sighting.text),
                  line->text + strspn(line->text, " \t"));
        if (symptoms[i].below) {
            search->open = sighting;
            continue;
        }
        consider(search, &sighting);
        break;
    }
    settle_open(search, line);
    return !search->best.symptom || search->best.symptom->strength < CAUSE;
}

static void print_text(const char *path, const struct sighting *best,
                       bool recognised)
{
    if (!best->symptom) {
        cli_print("Not recognised: nothing in %s is a known fabric error.",
                  path);
        return;
    }
    if (!recognised)
        cli_print("Not recognised. This line only follows from an earlier "
                  "error, which is not a known one:");
    cli_print("%s:%zu: %s", path, best->line, best->text);
    if (!recognised)
        return;
    cli_print("%s: %s",
              best->symptom->strength == WARNING
                  ? "Only a warning, which may not be why the job failed"
                  : "Cause",
              best->symptom->cause);
    cli_print("Cure: %s", best->symptom->cure);
}

static void print_json(struct arena *arena, const struct sighting *best,
                       bool recognised)
{
    struct text out = {.arena = arena};
    struct writer w = {.out = &out};

    write_map(&w, NULL);
    write_bool(&w, "recognised", recognised);
    write_string(&w, "id", recognised ? best->symptom->id : NULL);
    write_bool(&w, "only_a_warning",
               recognised && best->symptom->strength == WARNING);
    write_number(&w, "line", best->symptom ? (int64_t)best->line : UNKNOWN);
    write_string(&w, "text", best->symptom ? best->text : NULL);
    write_string(&w, "cause", recognised ? best->symptom->cause : NULL);
    write_string(&w, "cure", recognised ? best->symptom->cure : NULL);
    write_end(&w);
    fputs(text_str(&out), stdout);
}

static int run(struct arena *arena, const struct subcommand *self, int argc,
               char **argv)
{
    struct why_options o = {0};
    const struct strings files =
        cli_parse(arena, self, FIELDS(options), &o, argc, argv);
    struct search search = {0};
    struct fp_error err;
    bool recognised;

    if (files.count != 1)
        return cli_fail("why takes one file, or - for the standard input");
    if (lines_read(files.at[0], visit, &search, &err) < 0)
        return cli_fail("%s", err.text);
    recognised =
        search.best.symptom && search.best.symptom->strength > CONSEQUENCE;
    if (o.format == FORMAT_JSON)
        print_json(arena, &search.best, recognised);
    else
        print_text(files.at[0], &search.best, recognised);
    return recognised ? 0 : EXIT_CHECK_FAILED;
}

const struct subcommand why_command = {
    "why", "FILE",
    "Name the cause and the cure in a failed job's output or a kernel log",
    run};
