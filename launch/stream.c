/* SPDX-License-Identifier: MIT */
/* Files that the user names, which may be pipes. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "fabric_policy/file.h"
#include "install.h"

bool is_stream(const char *path)
{
    static const char *const descriptors[] = {"/dev/stdin", "/dev/fd/*",
                                              "/proc/self/fd/*", NULL};

    return text_equal(path, "-") || names_match(descriptors, path);
}

int read_input(const char *path, size_t limit, struct text *out,
               struct fp_error *err)
{
    const bool is_stdin = text_equal(path, "-");
    char chunk[4096];
    FILE *stream;
    int cause;

    if (!is_stream(path))
        return file_read(path, limit, out, err);
    if (is_stdin && feof(stdin))
        return errorf(err, "only one input can be -");
    if (!(stream = is_stdin ? stdin : fopen(path, "re")))
        return errorf(err, "%s: %s", path, strerror(errno));
    while (out->len <= limit && !out->arena->failed && !feof(stream)
           && !ferror(stream))
        text_append(out, chunk, fread(chunk, 1, sizeof(chunk), stream));
    cause = ferror(stream) ? errno : 0;
    if (!is_stdin)
        fclose(stream);
    if (cause)
        return errorf(err, "%s: %s", path, strerror(cause));
    if (out->len > limit)
        return errorf(err, "%s: larger than the limit of %zu KiB", path,
                      limit >> 10);
    return arena_check(out->arena, err);
}
