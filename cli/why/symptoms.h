/* SPDX-License-Identifier: MIT */
#ifndef CLI_WHY_SYMPTOMS_H
#define CLI_WHY_SYMPTOMS_H

/* Error texts, and what they mean. */

#include <stddef.h>

/* A log is explained by the first line of its strongest kind. */
enum strength {
    CONSEQUENCE, /* of some earlier error */
    WARNING,     /* a job can run in spite of it */
    VAGUE,       /* a real failure, which a more exact line may explain */
    CAUSE,
};

struct symptom {
    const char *id;
    enum strength strength;
    const char *text;
    const char *also;  /* later on the same line; may be NULL */
    const char *below; /* on it or within the next few lines; may be NULL */
    const char *cause;
    const char *cure;
};

/* Of the rows that match a line, the first counts. */
extern const struct symptom symptoms[];
extern const size_t symptom_count;

#endif
