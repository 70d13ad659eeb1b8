/* SPDX-License-Identifier: MIT */
#include "sysfs.h"

#include <errno.h>
#include <string.h>

#include "fabric_policy/file.h"

enum { MAX_ATTRIBUTE_BYTES = 65536, MAX_ENTRIES = 8192 };

const char *sysfs_path(const struct sysfs *fs, const char *fmt, ...)
{
    const char *path;
    va_list ap;

    va_start(ap, fmt);
    path = arena_vprintf(fs->arena, fmt, ap);
    va_end(ap);
    return arena_printf(fs->arena, "%s%s", fs->root, path);
}

static bool says_nothing_of_file(int error_number)
{
    return error_number == EACCES || error_number == EPERM
           || error_number == EMFILE || error_number == ENFILE
           || error_number == ENOMEM;
}

const char *sysfs_line(const struct sysfs *fs, const char *dir,
                       const char *name)
{
    struct text content = {.arena = fs->arena};
    struct fp_error err;

    if (file_read(arena_printf(fs->arena, "%s/%s", dir, name),
                  MAX_ATTRIBUTE_BYTES, &content, &err)
        < 0) {
        if (says_nothing_of_file(errno) && fs->depth == NODE_FOR_LAUNCH) {
            *fs->has_failed = true;
            errorf(fs->err, "%s", err.text);
        }
        return NULL;
    }
    if (content.at)
        content.at[strcspn(content.at, "\n")] = '\0';
    return text_str(&content);
}

int64_t sysfs_number(const struct sysfs *fs, const char *dir, const char *name)
{
    return number_parse(sysfs_line(fs, dir, name));
}

struct strings sysfs_list(const struct sysfs *fs, const char *dir)
{
    struct strings names;

    if (file_list(fs->arena, dir, MAX_ENTRIES, &names, NULL) < 0)
        return (struct strings){0};
    return names;
}
