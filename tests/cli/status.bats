#!/usr/bin/env bats
# `status` on a node whose adapter is sick. Its usual output is in doctor.bats and metrics.bats.
# shellcheck disable=SC2016,SC2154 # $PWD is for the inner shell, and bats sets $stderr

load ../lib

setup() {
    need_root
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -m 755 state
    verbs_port root mlx5_0 mlx5_core
}

teardown() {
    [ ! -s stuck ] || xargs kill <stuck
}

# A stand-in for libibverbs. If ./sick exists, opening the adapter hangs, and leaves a
# process that the tool's signal does not end, as one inside a driver would be.
verbs() {
    library lib/libibverbs.so.1 <<'END'
#include <infiniband/verbs.h>
#include <stdio.h>
#include <unistd.h>
#undef ibv_get_device_list
static struct ibv_device adapter, *list[] = {&adapter, NULL};
static struct ibv_context context;
struct ibv_device **ibv_get_device_list(int *count) { return list; }
void ibv_free_device_list(struct ibv_device **devices) {}
const char *ibv_get_device_name(struct ibv_device *device) { return "mlx5_0"; }
int ibv_close_device(struct ibv_context *c) { return 0; }
int ibv_query_device(struct ibv_context *c, struct ibv_device_attr *a) { return !(a->max_qp = 77); }
struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    if (access("sick", F_OK) < 0)
        return &context;
    if (fork() == 0) {
        FILE *stuck = fopen("stuck", "a");
        fprintf(stuck, "%d\n", getpid());
        fclose(stuck);
    }
    sleep(60);
    _exit(1);
}
END
}

# live_status: with ./root as the machine's own, in a private mount namespace.
live_status() {
    run -0 --separate-stderr unshare --mount sh -c 'mount --bind root/sys/class /sys/class &&
        LD_LIBRARY_PATH=lib exec timeout 30 fabric-policy status --state "$PWD/state" --format json 3>&-'
}

@test "an adapter that hangs costs status its queue pairs, and is not opened again meanwhile" {
    unshare --mount true || skip "needs a mount namespace"
    verbs
    touch sick
    for cause in "did not answer within 2 s" "has yet to answer an earlier run"; do
        live_status
        is "$(json '.devices[] | .state, .supply') $(wc -l <stuck)" "active null 1"
        is "$stderr" "fabric-policy: warning: queue pairs are not shown: libibverbs $cause"
    done
    xargs kill <stuck
    rm sick stuck
    live_status
    is "$(json '.devices[].supply')$stderr" 77
}

@test "sysfs that hangs fails status in time, and leaves the collector's file as it was" {
    need "$BUILD/tests/lab/stall"
    mkfifo ready
    "$BUILD/tests/lab/stall" root/sys/class/infiniband/mlx5_0/ports/1/state >ready 3>&- &
    read -r _ <ready || skip "the kernel has no fanotify permission events"
    echo $! >stuck
    echo old >fabric.prom
    run -2 timeout 30 fabric-policy status --sysroot "$PWD/root" --state "$PWD/state" --output fabric.prom
    is "$output $(<fabric.prom)" "fabric-policy: sysfs did not answer within 5 s old"
}
