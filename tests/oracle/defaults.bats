#!/usr/bin/env bats
# Jobs that run well untouched, and that a default could break or slow.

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
    "$LAB_TOOLS/mknode" "$LAB/nodes/card" 8
    cp -a "$LAB/nodes/card/sys" "$LAB/nodes/n1"
    job srun --mpi=pmix -K -N2 --ntasks-per-node=2 fabrictest alltoall 1024
    is "$status $(pml_of <<<"$output") $(log .fabric)" "0 ucx omnipath infiniband"
    [ "$(rc_sent)" -ge $((8 << 20)) ]
}
