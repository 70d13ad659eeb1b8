/* SPDX-License-Identifier: MIT */
#ifndef POLICY_FORMAT_FIELD_VALUE_H
#define POLICY_FORMAT_FIELD_VALUE_H

#include "fabric_policy/cpuset.h"
#include "fabric_policy/field.h"
#include "fabric_policy/number.h"

/* Any field's value, as its record holds it. */
union field_value {
    bool flag;
    int choice;
    unsigned bits;
    int64_t number;
    const char *text;
    char chars[FIELD_MAX_BYTES];
    struct strings list;
    struct pairs map;
    struct cpuset cpus;
};

void field_initial(struct arena *arena, const struct field *field,
                   union field_value *value);

#endif
