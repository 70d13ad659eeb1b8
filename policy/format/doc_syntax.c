/* SPDX-License-Identifier: MIT */
/* libyaml's syntax errors, put in terms of what to change. */
#include <string.h>

#include "doc_internal.h"

static const char quote_it[] = "put a value in quotes if it holds any of [ ] { "
                               "} , : # or starts with * & ! > | % @";

static const struct {
    const char *problem;
    const char *cure;
} cures[] = {
    {"UTF-8", "save the file as UTF-8"},
    {"control characters", "save the file as UTF-8 text"},
    {"end of stream", "a quote is not closed, or the file is cut short"},
    {"tab character", "indent with spaces, not tabs"},
    {"no-break space", "replace it with a plain one"},
    {"mapping values are not allowed",
     "check the indentation, and put a value in quotes if it holds \": \""},
    {"expected key", "check the indentation"},
    {"expected '-'", "check the indentation"},
    {"expected ':'", "a key needs a colon and a space after it"},
};

/* A reader error has no line, only an offset. */
static struct place place_of_offset(const char *file, const char *bytes,
                                    size_t offset)
{
    struct place place = {file, 1, 1};

    for (size_t i = 0; i < offset; i++) {
        place.column = bytes[i] == '\n' ? 1 : place.column + 1;
        place.line += bytes[i] == '\n';
    }
    return place;
}

static size_t start_of_line(const char *bytes, size_t size, size_t line)
{
    size_t i = 0;

    for (; i < size && line > 1; i++)
        line -= bytes[i] == '\n';
    return i;
}

static bool line_starts_with_tab(const char *bytes, size_t size, unsigned line)
{
    size_t i = start_of_line(bytes, size, line);

    while (i < size && (bytes[i] == ' ' || bytes[i] == '\0'))
        i++;
    return i < size && bytes[i] == '\t';
}

/* Text from a web page has these after a key's colon, where they look right.
 * libyaml may stumble only lines later. */
static const char *false_space(const char *bytes, size_t size, unsigned line)
{
    static const char colon_and_nbsp[] = ":\xc2\xa0";

    return memmem(bytes, start_of_line(bytes, size, (size_t)line + 1),
                  colon_and_nbsp, strlen(colon_and_nbsp));
}

static const char *cure_for(const char *problem)
{
    for (size_t i = 0; i < COUNT_OF(cures); i++)
        if (strstr(problem, cures[i].problem))
            return cures[i].cure;
    return quote_it;
}

void doc_report_syntax(const yaml_parser_t *parser, const char *file,
                       const char *bytes, size_t size,
                       struct problems *problems)
{
    const char *problem = text_or(parser->problem, "cannot be parsed");
    struct place place = {file, (unsigned)parser->problem_mark.line + 1,
                          (unsigned)parser->problem_mark.column + 1};
    const char *context = "";
    const char *colon = false_space(bytes, size, place.line);

    if (parser->error == YAML_MEMORY_ERROR) {
        problems->arena->failed = true;
        return;
    }
    if (parser->error == YAML_READER_ERROR && parser->problem_offset <= size) {
        place = place_of_offset(file, bytes, parser->problem_offset);
    } else if (line_starts_with_tab(bytes, size, place.line)) {
        problem = "found a tab character";
    } else if (colon) {
        place = place_of_offset(file, bytes, (size_t)(colon + 1 - bytes));
        problem = "found a no-break space";
    } else if (parser->context && parser->context_mark.line + 1 != place.line) {
        context = arena_printf(problems->arena, " %s from line %zu",
                               parser->context, parser->context_mark.line + 1);
    }
    problem_error(problems, place, "%s%s; %s", problem, context,
                  cure_for(problem));
}
