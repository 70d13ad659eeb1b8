/* SPDX-License-Identifier: MIT */
/* After src/common/parse_config.c in Slurm. */
#include "slurm_conf.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "fabric_policy/file.h"
#include "paths.h"

#define BLANKS " \t\r"

const char *path_beside(struct arena *arena, const char *file, const char *path)
{
    return path[0] == '/'
               ? path
               : arena_printf(arena, "%s/%s", text_dirname(arena, file), path);
}

bool includes_enter(struct arena *arena, struct includes *includes)
{
    if (includes->error)
        return false;
    if (includes->depth == CONF_MAX_INCLUDE_DEPTH)
        includes->error = arena_printf(
            arena,
            "the includes go in a circle, or deeper than the limit of %d",
            CONF_MAX_INCLUDE_DEPTH);
    else if (includes->count == CONF_MAX_INCLUDES
             || includes->bytes > CONF_MAX_BYTES)
        includes->error = arena_printf(arena,
                                       "the includes go in a circle, or pass "
                                       "the limit of %d files or %d MiB",
                                       CONF_MAX_INCLUDES, CONF_MAX_BYTES >> 20);
    if (includes->error)
        return false;
    includes->count++;
    includes->depth++;
    return true;
}

void includes_leave(struct includes *includes)
{
    includes->depth--;
}

static const char **setting_of(struct slurm_conf *conf, const char *key,
                               size_t len)
{
    const struct {
        const char *key;
        const char **value;
    } wanted[] = {{"ClusterName", &conf->cluster},
                  {"PlugStackConfig", &conf->plugstack},
                  {"PluginDir", &conf->plugin_dir},
                  {"TaskProlog", &conf->task_prolog}};

    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (len == strlen(wanted[i].key)
            && !strncasecmp(key, wanted[i].key, len))
            return wanted[i].value;
    return NULL;
}

/* A line may hold several KEY=VALUE pairs, with blanks around the sign. */
static void take_pairs(struct arena *arena, const char *line,
                       struct slurm_conf *conf)
{
    while (*(line += strspn(line, BLANKS))) {
        const size_t key_len = strcspn(line, BLANKS "=");
        const char **setting = setting_of(conf, line, key_len);
        const char *value = line + key_len + strspn(line + key_len, BLANKS "=");
        const bool quoted = *value == '"';
        const size_t len = strcspn(value + quoted, quoted ? "\"" : BLANKS);

        if (setting)
            *setting = arena_strndup(arena, value + quoted, len);
        line = value + quoted + len;
        line += *line == '"';
    }
}

/* The next line, without its comment, and joined to those that continue it. */
static char *next_line(char **rest)
{
    char *line = *rest;
    char *end = line;

    for (char *part; (part = strsep(rest, "\n"));) {
        size_t len = strcspn(part, "#");

        while (len && strchr(BLANKS, part[len - 1]))
            len--;
        memmove(end, part, len);
        end += len;
        if (!len || end[-1] != '\\') {
            *end = '\0';
            break;
        }
        *--end = '\0';
    }
    return line;
}

/* The name is relative to the top file, and %c is the cluster in lower case. */
static const char *included_file(struct arena *arena, const char *line,
                                 const struct slurm_conf *conf)
{
    struct text name = {.arena = arena};

    if (strncasecmp(line, "include", strlen("include")) != 0)
        return NULL;
    line += strlen("include");
    if (!strspn(line, BLANKS))
        return NULL;
    for (line += strspn(line, BLANKS); *line && !strchr(BLANKS, *line);
         line++) {
        if (!text_starts(line, "%c")) {
            text_append(&name, line, 1);
            continue;
        }
        for (const char *c = text_or(conf->cluster, ""); *c; c++)
            text_addf(&name, "%c", tolower((unsigned char)*c));
        line++;
    }
    return path_beside(arena, conf->path, text_str(&name));
}

static void read_file(struct arena *arena, const char *path,
                      struct includes *includes, struct slurm_conf *conf)
{
    struct text content = {.arena = arena};
    const int rc = file_read(path, CONF_MAX_BYTES, &content, NULL);

    includes->bytes += content.len;
    for (char *rest = rc == 0 ? content.at : NULL; rest;) {
        const char *line = next_line(&rest);
        const char *included = included_file(arena, line, conf);

        if (!included) {
            take_pairs(arena, line, conf);
        } else if (includes_enter(arena, includes)) {
            read_file(arena, included, includes, conf);
            includes_leave(includes);
        } else if (!conf->error) {
            conf->error = arena_printf(arena, "%s: %s", path, includes->error);
        }
    }
}

/* The last is where a configless slurmd keeps its copy. */
static const char *find_file(void)
{
    static const char *const usual[] = {SLURM_CONF_DIR "/slurm.conf",
                                        "/etc/slurm/slurm.conf",
                                        "/run/slurm/conf/slurm.conf"};
    const char *given = getenv("SLURM_CONF");

    for (size_t i = 0; !given && i < COUNT_OF(usual); i++)
        if (file_exists(usual[i]))
            return usual[i];
    return text_or(given, usual[0]);
}

void slurm_conf_read(struct arena *arena, struct slurm_conf *conf)
{
    *conf = (struct slurm_conf){.path = find_file()};
    read_file(arena, conf->path, &(struct includes){0}, conf);
}
