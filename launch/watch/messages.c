/* SPDX-License-Identifier: MIT */
/* What passes between a planner and its watcher. */
#include "../launch.h"
#include "watch.h"

static void wire_device_use(struct wire *wire, void *item)
{
    struct device_use *use = item;

    wire_string(wire, &use->name);
    WIRE_ENUM(wire, use->resource, RESOURCE_DOORBELLS);
    WIRE(wire, use->supply);
    WIRE(wire, use->at_start);
    WIRE(wire, use->now);
    WIRE(wire, use->peak);
    WIRE(wire, use->failures);
}

static void wire_port_use(struct wire *wire, void *item)
{
    struct port_use *port = item;

    wire_string(wire, &port->name);
    WIRE(wire, port->port);
    WIRE(wire, port->bytes);
    WIRE(wire, port->errors);
    WIRE(wire, port->descriptors);
}

void wire_seen_ranks(struct wire *wire, void *message)
{
    struct seen_ranks *ranks = message;

    WIRE(wire, ranks->launch);
    wire_string(wire, &ranks->program);
    WIRE(wire, ranks->count);
    wire_bool(wire, &ranks->by_mpirun);
    wire_bool(wire, &ranks->links_mpi);
    wire_bool(wire, &ranks->has_nccl);
    wire_bool(wire, &ranks->in_container);
    wire_strings(wire, &ranks->env);
    wire_stack(wire, &ranks->stack);
}

static void wire_usage(struct wire *wire, struct usage *usage)
{
    WIRE(wire, usage->samples);
    WIRE(wire, usage->tcp_bytes);
    WIRE(wire, usage->ipoib_bytes);
    WIRE(wire, usage->pinned_bytes);
    wire_bool(wire, &usage->has_device);
    wire_bool(wire, &usage->had_device);
    WIRE_LIST(wire, usage->devices, wire_device_use);
    WIRE_LIST(wire, usage->ports, wire_port_use);
    WIRE_LIST(wire, usage->ranks, wire_seen_ranks);
    wire->failed |= usage->ipoib_bytes < 0;
}

void wire_watch_request(struct wire *wire, void *message)
{
    struct watch_request *request = message;

    wire_release(wire, NULL);
    wire_string(wire, &request->sysroot);
    WIRE(wire, request->stepd);
    wire_bool(wire, &request->tasks_are_ranks);
    WIRE(wire, request->nodes);
    WIRE(wire, request->tasks);
    wire_optional(wire, &request->node_list);
    wire_usage(wire, &request->usage);
}

void wire_watch_report(struct wire *wire, void *message)
{
    struct watch_report *report = message;

    wire_usage(wire, &report->usage);
    wire_bool(wire, &report->is_last);
}
