/* SPDX-License-Identifier: MIT */
#include "fabric_policy/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

int errorf(struct fp_error *err, const char *fmt, ...)
{
    const int saved_errno = errno;
    va_list ap;

    va_start(ap, fmt);
    vsnprintf(err->text, sizeof(err->text), fmt, ap);
    va_end(ap);
    errno = saved_errno;
    return -1;
}
