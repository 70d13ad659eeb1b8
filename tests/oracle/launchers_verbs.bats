#!/usr/bin/env bats
# Ways to launch that die for lack of queue pairs: 4 ranks on each of two nodes talk
# all to all over RC. Each is run untouched, by default, and with the preload.
# shellcheck disable=SC2016 # variables are for the jobs' shells

load ../slurm/cluster
load launchers

setup_file() {
    command -v slurmctld >/dev/null || return 0
    lab_create
    install_other_mpis
    tool wrapper <<<$'#!/bin/sh\nexec "$@"'
    tool exporter <<<$'#!/bin/sh\nexport UCX_TLS=rc,sm,self\nexec "$@"'
    MC_CPUS=4 lab_start_verbs
}

# outcome SETUP <SCRIPT: as in launchers.bats.
outcome() {
    local options=()
    lab_infiniband n1 mlx5,qps=20
    lab_infiniband n2 mlx5,qps=20
    lab_policy <<<'infiniband: {queue_pairs: 20}'
    lab_plugin
    [ "$1" != untouched ] || lab_no_plugin
    [ "$1" != preload ] || options=(--fabric-policy=preload)
    script_until 'ok finalize\|failed to create\|ibv_create_qp' -N2 --exclusive --ntasks-per-node=4 "${options[@]}"
    if [[ $(count 'ok alltoall') = 1 && $(lab_usage n1) == *" denied_qps=0"* ]]; then echo runs; else echo dies; fi
    echo "--- $1: $output" >>"$BATS_TEST_TMPDIR/outputs"
}

@test "srun, a wrapper script" {
    form runs <<<'UCX_TLS=rc,sm,self srun --mpi=pmix -K wrapper fabrictest alltoall 64'
}

@test "mpirun, after a module has set UCX_TLS" {
    form runs <<<'UCX_TLS=rc,sm,self mpirun fabrictest alltoall 64'
}

@test "mpirun, a wrapper that exports UCX_TLS" {
    form runs <<<'mpirun exporter fabrictest alltoall 64'
}

@test "mpiexec of MPICH, after a module has set UCX_TLS" {
    need "$MPIS/mpich-5"
    form runs <<<'UCX_TLS=rc,sm,self "$MPIS/mpich-5/bin/mpiexec" fabrictest-mpich-5 alltoall 64'
}
