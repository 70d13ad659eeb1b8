/* SPDX-License-Identifier: MIT */
/* /etc/ld.so.cache. Before glibc 2.32 a table in an older format
 * comes first. */
#include <string.h>

#include "detect.h"

static const char old_magic[] = "ld.so-1.7.0";
static const char new_magic[] = "glibc-ld.so.cache1.1";

enum {
    OLD_COUNT_AT = 12,
    OLD_HEADER_BYTES = 16,
    OLD_ENTRY_BYTES = 12,
    COUNT_AT = 20,
    HEADER_BYTES = 48,
    ENTRY_BYTES = 24,
    NAME_AT = 4, /* in an entry: offsets from the start of the header */
    PATH_AT = 8,
};

static size_t word_at(const char *bytes)
{
    uint32_t word;

    memcpy(&word, bytes, sizeof(word));
    return word;
}

const char *ld_cache_lookup(const struct text *cache, const char *soname,
                            size_t skip)
{
    const char *table = cache->at;
    size_t size = cache->len;

    if (size >= OLD_HEADER_BYTES && text_starts(table, old_magic)) {
        const size_t old =
            (OLD_HEADER_BYTES + word_at(table + OLD_COUNT_AT) * OLD_ENTRY_BYTES
             + 7)
            / 8 * 8;

        if (old > size)
            return NULL;
        table += old;
        size -= old;
    }
    if (size < HEADER_BYTES || !text_starts(table, new_magic)
        || word_at(table + COUNT_AT) > (size - HEADER_BYTES) / ENTRY_BYTES)
        return NULL;
    for (size_t i = 0, count = word_at(table + COUNT_AT); i < count; i++) {
        const size_t name =
            word_at(table + HEADER_BYTES + i * ENTRY_BYTES + NAME_AT);
        const size_t path =
            word_at(table + HEADER_BYTES + i * ENTRY_BYTES + PATH_AT);

        if (name < size && path < size && !strcmp(table + name, soname)
            && skip-- == 0)
            return table + path;
    }
    return NULL;
}
