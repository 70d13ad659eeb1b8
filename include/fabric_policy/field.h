/* SPDX-License-Identifier: MIT */
#ifndef FABRIC_POLICY_FIELD_H
#define FABRIC_POLICY_FIELD_H

/* A table of fields describes a struct to YAML and JSON. Reading, defaults,
 * printing and the list of valid keys all follow from its rows. */

#include "fabric_policy/doc.h"
#include "fabric_policy/writer.h"

struct pair {
    const char *name;
    const char *value;
};

struct pairs {
    struct pair *at;
    size_t count;
};

enum field_type {
    FIELD_BOOL,   /* bool */
    FIELD_MAYBE,  /* enum maybe */
    FIELD_CHOICE, /* an enum; `names` in its order */
    FIELD_FLAGS,  /* unsigned; `names` in the order of its bits */
    FIELD_NUMBER, /* int64_t */
    FIELD_HEX,    /* int64_t */
    FIELD_SIZE,   /* int64_t bytes; 32G is understood */
    FIELD_RATIO,  /* int64_t thousandths */
    FIELD_TEXT,   /* const char * */
    FIELD_CHARS,  /* char[] */
    FIELD_LIST,   /* struct strings */
    FIELD_MAP,    /* struct pairs */
    FIELD_CPUS,   /* struct cpuset */
};

struct field {
    const char *name; /* "key", or "section.key" */
    enum field_type type;
    size_t offset;
    size_t size;
    const char *const *names;
    int64_t min;
    int64_t max;              /* 0 for no limit */
    const char *unknown_word; /* what UNKNOWN is called, such as "auto" */
    const char *initial;      /* as it would be written; else unknown or zero */
    /* For text, or each value of a list or map. */
    int (*check)(struct arena *arena, const char *value, struct fp_error *err);
    const char *pattern; /* the nearest that a JSON Schema gets to `check` */
    const char *help;
};

struct fields {
    const struct field *at;
    size_t count;
};

#define FIELDS(array) ((struct fields){array, COUNT_OF(array)})

enum { FIELD_MAX_BYTES = 1024 };

/* The size of a member. One that is too large to be read does not compile. */
#define FIELD_SIZE_OF(type) \
    sizeof(char[sizeof(type) <= FIELD_MAX_BYTES ? (int)sizeof(type) : -1])

/* The start of a row. */
#define FIELD(record, member, key, field_type) \
    .name = (key), .type = FIELD_##field_type, \
    .offset = offsetof(struct record, member), \
    .size = FIELD_SIZE_OF(__typeof__(((struct record *)0)->member))

void fields_init(struct arena *arena, struct fields fields, void *record);
const struct field *fields_find(struct fields fields, const char *name);

/* Store one value. On an error the record keeps its old one. */
int field_read(const struct field *field, const struct doc *value, void *record,
               struct problems *problems);

/* Read a map of undotted fields. `others`, a NULL-terminated table or NULL,
 * names the keys that the caller reads itself. */
void fields_read(struct fields fields, const struct doc *map,
                 const char *const *others, void *record,
                 struct problems *problems);

void field_write(struct writer *w, const char *key, const struct field *field,
                 const void *record);

/* Write all fields but the unknown or empty ones that have no `initial`. */
void fields_write(struct writer *w, struct fields fields, const void *record);

/* true, yes, on and their opposites, in any case. */
int field_parse_bool(const char *text);

#endif
