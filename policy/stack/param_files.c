/* SPDX-License-Identifier: MIT */
/* Open MPI's parameter files. A variable replaces a file's value whole, so a
 * list can be extended only by someone who has read them. */
#include <errno.h>
#include <string.h>

#include "detect.h"
#include "fabric_policy/file.h"

enum { MAX_FILES = 16, MAX_QUOTED_BYTES = PARAM_VALUE_SIZE + 2 };

/* The grammar is that of opal/util/keyval/keyval_lex.l, in which a carriage
 * return is no blank. */
#define BLANKS " \t\f\v"
#define LETTERS \
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

struct parser {
    struct arena *arena;
    struct stack *stack;
    const char *path;
    enum mca_origin origin;
    const char *at;
    const char *counted; /* `line` is the line of this */
    unsigned line;
};

/* The end of a path says more than its start. */
static const char *brief_path(struct arena *arena, const char *path)
{
    const size_t room =
        sizeof(((struct mca_setting *)0)->place) - sizeof("...");

    return strlen(path) > room
               ? arena_printf(arena, "...%s", path + strlen(path) - room)
               : path;
}

static void note_limit(struct stack *stack, const char *text)
{
    text_copy(stack->over_limit, sizeof(stack->over_limit), text);
}

bool read_within_limit(struct detector *d, const char *path,
                       struct text *content)
{
    bool is_too_large;

    if (!detector_has_file(d, path)
        || file_read(path, PARAM_FILE_MAX_BYTES, content, NULL) == 0)
        return true;
    is_too_large = errno == EFBIG;
    *content = (struct text){.arena = content->arena};
    if (is_too_large)
        note_limit(d->stack,
                   arena_printf(d->arena, "%s is over the limit of %d MiB",
                                brief_path(d->arena, path),
                                PARAM_FILE_MAX_BYTES >> 20));
    return !is_too_large;
}

bool copy_within_limit(struct arena *arena, struct stack *stack,
                       const char *path, char to[PARAM_VALUE_SIZE],
                       const char *value)
{
    char *last_comma;

    text_copy(to, PARAM_VALUE_SIZE, value);
    if (strlen(value) < PARAM_VALUE_SIZE)
        return true;
    if ((last_comma = strrchr(to, ',')))
        *last_comma = '\0';
    note_limit(stack, arena_printf(
                          arena, "a value in %s is over the limit of %d bytes",
                          brief_path(arena, path), PARAM_VALUE_SIZE - 1));
    return false;
}

static void note_place(struct parser *p, struct mca_setting *setting)
{
    for (; p->counted < p->at; p->counted++)
        p->line += *p->counted == '\n';
    text_copy(setting->place, sizeof(setting->place),
              brief_path(p->arena,
                         arena_printf(p->arena, "%s:%u", p->path, p->line)));
}

static void take(struct parser *p, const char *name, const char *value)
{
    for (enum mca_param param = 0; param < MCA_PARAM_COUNT; param++) {
        struct mca_setting *setting = &p->stack->mca[param];

        if (names_find(mca_param_names(param), name) < 0)
            continue;
        setting->origin = p->origin;
        setting->unread = MCA_UNSET;
        if (!copy_within_limit(p->arena, p->stack, p->path, setting->value,
                               value))
            setting->unread = p->origin;
        note_place(p, setting);
    }
}

/* The next `len` bytes. The blanks after them are passed over. */
static const char *consume(struct parser *p, size_t len)
{
    const char *text = arena_strndup(p->arena, p->at, len);

    p->at += len;
    p->at += strspn(p->at, BLANKS);
    return text;
}

/* A "#" does not end it. */
static const char *rest_of_line(struct parser *p)
{
    size_t len = strcspn(p->at, "\n");

    while (len && strchr(" \t", p->at[len - 1]))
        len--;
    return consume(p, len);
}

/* One word, or up to the line's last quote that has a blank after it. Where no
 * quote closes it within the limit, the value is all that was looked at. */
static const char *option_value(struct parser *p)
{
    const char quote = *p->at;
    size_t len = strcspn(p->at, " \t\n");
    size_t i = len;
    const char *value;

    if (quote != '"' && quote != '\'')
        return consume(p, len);
    for (; i < MAX_QUOTED_BYTES && !strchr("\n", p->at[i]); i++)
        if (p->at[i - 1] == quote && strchr(BLANKS, p->at[i]))
            len = i;
    if (i >= MAX_QUOTED_BYTES && p->at[len - 1] != quote) {
        p->at++;
        return consume(p, i - 1);
    }
    value = consume(p, len);
    if (strlen(value) < 2 || value[len - 1] != quote)
        return value;
    return arena_strndup(p->arena, value + 1, len - 2);
}

/* "name = value", "--mca name value" or "-x NAME=value". */
static void parse_statement(struct parser *p)
{
    const char *word = consume(p, strspn(p->at, LETTERS));

    if (text_equal(word, "-mca") || text_equal(word, "--mca")) {
        word = consume(p, strspn(p->at, LETTERS));
        if (*p->at != '\n')
            take(p, word, option_value(p));
    } else if (text_equal(word, "-x") || text_equal(word, "--x")) {
        consume(p, strspn(p->at, LETTERS));
        if (*p->at == '=') {
            consume(p, 1);
            option_value(p);
        }
    } else if (*p->at == '=') {
        consume(p, 1);
        take(p, word, rest_of_line(p));
    }
}

void parse_param_file(struct arena *arena, const char *path, const char *text,
                      enum mca_origin origin, struct stack *stack)
{
    struct parser p = {arena, stack, path, origin, text, text, 1};
    /* A comment needs its line feed. */
    const char *last_feed = text_or(strrchr(text, '\n'), text);

    while (*p.at) {
        if (text_starts(p.at, "/*")) {
            if (!(p.at = strstr(p.at + 2, "*/")))
                return;
            p.at += 2;
        } else if ((*p.at == '#' || text_starts(p.at, "//"))
                   && p.at < last_feed) {
            p.at += strcspn(p.at, "\n");
        } else if (strchr("=" LETTERS, *p.at)) {
            parse_statement(&p);
        } else {
            p.at++;
        }
    }
}

/* A file that was not read may give any parameter. */
static void mark_unread(struct stack *stack, enum mca_origin origin)
{
    for (enum mca_param param = 0; param < MCA_PARAM_COUNT; param++)
        stack->mca[param].unread = origin;
}

/* Its words take many times its size, so their memory is given back. */
static void read_file(struct detector *d, const char *dir, const char *name,
                      enum mca_origin origin)
{
    struct arena scratch = {0};
    struct text content = {.arena = &scratch};
    const char *path;

    if (!dir)
        return;
    path = arena_printf(d->arena, "%s%s", dir, name);
    if (read_within_limit(d, path, &content))
        parse_param_file(&scratch, path, text_str(&content), origin, d->stack);
    else
        mark_unread(d->stack, origin);
    d->arena->failed |= scratch.failed;
    arena_release(&scratch);
}

/* The leftmost file of a list wins. */
static void read_list(struct detector *d, const char *list)
{
    struct strings paths = text_split(d->arena, list, ",:");

    if (paths.count > MAX_FILES) {
        paths.count = MAX_FILES;
        mark_unread(d->stack, MCA_USER_FILE);
        note_limit(
            d->stack,
            arena_printf(d->arena,
                         "a list of parameter files is over the limit of %d",
                         MAX_FILES));
    }
    for (size_t i = paths.count; i > 0; i--)
        read_file(d, "", paths.at[i - 1], MCA_USER_FILE);
}

void read_param_files(struct detector *d, const char *sysconfdir)
{
    const char *list = job_getenv(d, "OMPI_MCA_mca_base_param_files");

    d->params_read = true;
    read_library_files(d);
    if (list || sysconfdir)
        d->stack->features |= HAS_PARAM_FILES;
    if (text_equal(list, "none"))
        return;
    if (list) {
        read_list(d, list);
    } else {
        read_file(d, sysconfdir, "/openmpi-mca-params.conf", MCA_SYSTEM_FILE);
        read_file(d, job_getenv(d, "HOME"), "/.openmpi/mca-params.conf",
                  MCA_USER_FILE);
    }
    read_list(d, job_getenv(d, "OMPI_MCA_mca_base_envar_file_prefix"));
    read_file(d, sysconfdir, "/openmpi-mca-params-override.conf",
              MCA_OVERRIDE_FILE);
}
