#!/usr/bin/env bats
# Jobs that run well untouched, and that a default could break or slow.
# shellcheck disable=SC2030,SC2031 # functions run in their test's own subshell

load ../slurm/cluster

setup_file() {
    command -v slurmctld >/dev/null || return 0
    lab_create
    MC_CPUS=4 lab_start_verbs
}

setup() {
    cluster_setup
    lab_infiniband n1 mlx5
    lab_infiniband n2 mlx5
}

# rc_sent: the bytes that have left both nodes over InfiniBand.
rc_sent() {
    { lab_usage n1 && lab_usage n2; } | grep -oP 'rc_sent=\K\d+' | awk '{ sum += $1 } END { print sum }'
}

@test "a job over InfiniBand stays on it, though one of its nodes has Omni-Path too" {
    # verbsim takes every device for one of its own, so only the plugin sees the card.
    mkdir -m 755 "$LAB/seen"
    "$LAB_TOOLS/mknode" "$LAB/seen/n1" 8
    verbs_port "$LAB/seen/n1" mlx5_0 mlx5_core
    verbs_port "$LAB/seen/n2" mlx5_0 mlx5_core
    lab_plugin "sysroot=$LAB/seen/%n"
    job srun --mpi=pmix -K -N2 --ntasks-per-node=2 fabrictest alltoall 1024
    is "$status $(pml_of <<<"$output") $(log .fabric)" "0 ucx infiniband omnipath"
    [ "$(rc_sent)" -ge $((8 << 20)) ]
}

# broadcast RULES-DIR: 16 MiB among 8 ranks, under the plan for Open MPI 4.0. The package is
# not installed, so the tasks look for the plan's file in that directory.
broadcast() {
    lab_infiniband n1 mlx5
    lab_infiniband n2 mlx5
    # shellcheck disable=SC2016 # for the tasks' shells
    job srun --mpi=pmix -K -N2 --ntasks-per-node=4 --fabric-policy=stack=openmpi-4.0.5 sh -c \
        'OMPI_MCA_coll_tuned_dynamic_rules_filename=$0/${OMPI_MCA_coll_tuned_dynamic_rules_filename##*/} \
            exec fabrictest bcast 16384' "$1"
    is "$status $(count 'ok bcast')" "0 1"
    lacks rules
}

@test "a large broadcast of Open MPI 4.0 crosses the network once, and runs without the rules too" {
    install -m 644 "$TOP/conf/openmpi-bcast.rules" "$LAB/bin"
    broadcast "$LAB/bin"
    is "$(($(rc_sent) >> 20)) MiB" "16 MiB"
    broadcast /nonexistent
}
