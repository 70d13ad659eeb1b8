/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_WORDS_H
#define FABRIC_POLICY_WORDS_H

/* The words of --fabric-policy and FABRIC_POLICY. */

#include "fabric_policy/policy.h"

#define WORDS_VARIABLE "FABRIC_POLICY"

enum { WORDS_MAX_BYTES = 1024, WORDS_MAX_ENDPOINTS = 1024 };

/* When a word is repeated, the last one counts. */
struct words {
    const char *mode; /* "on", or one of mode_names; NULL if not given */
    const char *profile;
    const char *stack;
    const char *fork;
    const char *endpoints;
    bool explain;
    bool help;
};

/* `text` may be NULL, for no words. */
int words_parse(struct arena *arena, const char *text, struct words *words,
                struct fp_error *err);

/* Fail if the profile is not in the policy. */
int words_check_profile(struct arena *arena, const struct words *words,
                        const struct policy *policy, struct fp_error *err);

/* Fail if `users_may` does not allow one of the words. */
int words_check_allowed(struct arena *arena, const struct words *words,
                        const struct settings *settings, struct fp_error *err);

/* Fail unless `entry` can stand in `users_may`. */
int words_check_permission(struct arena *arena, const char *entry,
                           struct fp_error *err);

/* The help text, in lines; `policy` is NULL if it cannot be read. */
const char *words_help(struct arena *arena, const struct policy *policy);

#endif
