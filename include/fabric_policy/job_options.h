/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_JOB_OPTIONS_H
#define FABRIC_POLICY_JOB_OPTIONS_H

/* The words of --fabric-policy and FABRIC_POLICY. */

#include "fabric_policy/policy.h"

enum { OPTIONS_MAX_BYTES = 1024, OPTIONS_MAX_ENDPOINTS = 1024 };

/* When a word is repeated, the last one counts. */
struct job_options {
    const char *mode; /* "on", or one of mode_names; NULL if not given */
    const char *profile;
    const char *stack;
    const char *fork;
    const char *endpoints;
    const char *preload; /* "on" or "off" */
    bool explain;
    bool record;
    bool help;
};

/* `text` may be NULL, for no words. */
int job_options_parse(struct arena *arena, const char *text,
                      struct job_options *options, struct fp_error *err);

/* Fail if the profile is not in the policy. */
int job_options_check_profile(struct arena *arena,
                              const struct job_options *options,
                              const struct policy *policy,
                              struct fp_error *err);

/* Fail if `users_may` does not allow one of the words. */
int job_options_check_allowed(struct arena *arena,
                              const struct job_options *options,
                              const struct settings *settings,
                              struct fp_error *err);

/* Fail unless `entry` can stand in `users_may`. */
int job_options_check_permission(struct arena *arena, const char *entry,
                                 struct fp_error *err);

/* The help text, in lines; `policy` is NULL if it cannot be read. */
const char *job_options_help(struct arena *arena, const struct policy *policy);

#endif
