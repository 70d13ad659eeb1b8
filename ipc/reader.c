/* SPDX-License-Identifier: MIT */
#include "reader.h"

#include <unistd.h>

#include "fabric_policy/number.h"

void wire_query(struct wire *wire, void *message)
{
    struct query *query = message;

    WIRE_ENUM(wire, query->input, INPUT_COUNT - 1);
    wire_blob(wire, &query->about);
    wire_blob(wire, &query->last);
}

void wire_reading(struct wire *wire, void *message)
{
    struct reading *reading = message;

    WIRE_ENUM(wire, reading->state, READ_FAILED);
    wire_blob(wire, &reading->bytes);
    wire->failed |= reading->state == READ_FAILED && !reading->bytes.at;
}

struct reading reading_of(struct arena *arena, wire_f *members, void *value)
{
    return (struct reading){.bytes = wire_encode(arena, members, value)};
}

struct reading reading_failed(struct arena *arena, const char *fmt, ...)
{
    const char *cause;
    va_list ap;

    va_start(ap, fmt);
    cause = arena_vprintf(arena, fmt, ap);
    va_end(ap);
    return (struct reading){READ_FAILED, blob_of_string(cause), -1};
}

void reader_serve(int fd, read_f *read, const void *context)
{
    struct arena arena = {0};

    for (;;) {
        struct query query = {0};
        struct reading reading;

        if (!wire_receive(&arena, fd, UNLIMITED, wire_query, &query))
            _exit(0);
        reading = read(&arena, &query, context);
        if (arena.failed || !wire_send(fd, UNLIMITED, wire_reading, &reading))
            _exit(1);
        if (query.input == INPUT_LEDGER && reading.state == READ_PRESENT) {
            wire_send_fd(fd, reading.fd);
            close(reading.fd);
        }
    }
}
