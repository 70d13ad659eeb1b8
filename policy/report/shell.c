/* SPDX-License-Identifier: MIT */
/* Edits as commands. Names are known to be plain; values are always quoted. */
#include "fabric_policy/report.h"

static void add_posix(struct text *out, const struct edit *edit)
{
    if (!edit->value) {
        text_addf(out, "unset %s\n", edit->name);
        return;
    }
    text_addf(out, "export %s='", edit->name);
    for (const char *c = edit->value; *c; c++) {
        if (*c == '\'')
            text_add(out, "'\\''");
        else
            text_append(out, c, 1);
    }
    text_add(out, "'\n");
}

static void add_lua(struct text *out, const struct edit *edit)
{
    if (!edit->value) {
        text_addf(out, "unsetenv(\"%s\")\n", edit->name);
        return;
    }
    text_addf(out, "setenv(\"%s\", \"", edit->name);
    for (const char *c = edit->value; *c; c++) {
        if (*c < ' ' || *c > '~' || *c == '"' || *c == '\\')
            text_addf(out, "\\%03u", (unsigned char)*c);
        else
            text_append(out, c, 1);
    }
    text_add(out, "\")\n");
}

const char *report_commands(struct arena *arena, struct edits edits,
                            enum shell shell)
{
    struct text out = {.arena = arena};

    FOR_EACH (edit, edits)
        (shell == SHELL_LUA ? add_lua : add_posix)(&out, edit);
    return text_str(&out);
}
