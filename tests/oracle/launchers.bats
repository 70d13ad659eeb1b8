#!/usr/bin/env bats
# Ways to launch that die for lack of contexts: 3 ranks on each of two nodes, whose
# cards have 2. Each is run untouched, by default, and with the preload.
# shellcheck disable=SC2016 # variables are for the jobs' shells

load ../slurm/cluster
load launchers

setup_file() {
    command -v slurmctld >/dev/null || return 0
    lab_create
    install_other_mpis
    build_programs
    MC_CPUS=4 MC_CONF=LaunchParameters=use_interactive_step lab_start
    # MPICH crashes on a card that hwloc does not know.
    export HWLOC_COMPONENTS=xml HWLOC_XMLFILE=$LAB/nodes/n1/topology.xml
}

# outcome SETUP <SCRIPT: "runs" or "dies". SETUP is untouched, default or preload.
outcome() {
    local options=()
    two_endpoints
    CORES=4 lab_omnipath n1 2
    CORES=4 lab_omnipath n2 2
    lab_plugin
    [ "$1" != untouched ] || lab_no_plugin
    [ "$1" != preload ] || options=(--fabric-policy=preload)
    # Ranks that survive their peers may wait for ever.
    script_until 'ok finalize\|assign_context command failed' \
        -N2 --exclusive --ntasks-per-node="${TASKS:-3}" "${options[@]}"
    if [ "$(count 'ok finalize') $(lab_peak n1 | cut -d' ' -f3)" = "1 denied=0" ]; then echo runs; else echo dies; fi
    echo "--- $1: $output" >>"$BATS_TEST_TMPDIR/outputs"
}

# Open MPI 5's ofi BTL does not start once the ranks share contexts.
with_btl_back() {
    if openmpi_is_4; then echo dies; else echo runs; fi
}

@test "srun, a wrapper script" {
    form runs <<<'srun --mpi=pmix -K wrapper mpitest'
}

@test "srun, mpi4py" {
    form runs <<<'srun --mpi=pmix -K emulated /usr/bin/python3 "$LAB/bin/mpi4py_test.py"'
}

@test "srun, Python with ctypes" {
    form runs <<<'srun --mpi=pmix -K emulated /usr/bin/python3 "$LAB/bin/ctypes_test.py"'
}

@test "srun, a wrapper around Fortran" {
    form runs <<<'srun --mpi=pmix -K wrapper fortran_test'
}

@test "srun, a wrapper around MPI_Init in a constructor" {
    form runs <<<'srun --mpi=pmix -K wrapper constructor_test'
}

@test "srun, a wrapper around MPICH 5" {
    need "$MPIS/mpich-5"
    form runs <<<'MPIR_CVAR_CH4_NETMOD=ofi srun --mpi=pmi2 -K wrapper mpitest-mpich-5 nowin'
}

@test "srun, a wrapper that exports OMPI_MCA_btl" {
    form "$(with_btl_back)" <<<'srun --mpi=pmix -K exporter mpitest'
}

@test "mpirun" {
    form runs <<<'mpirun mpitest'
}

@test "mpirun, mpi4py" {
    form runs <<<'mpirun emulated /usr/bin/python3 "$LAB/bin/mpi4py_test.py"'
}

@test "mpirun of Open MPI 5" {
    need "$MPIS/openmpi-5"
    form runs <<<'"$MPIS/openmpi-5/bin/mpirun" mpitest-openmpi-5 nowin'
}

@test "mpiexec of MPICH" {
    need "$MPIS/mpich-5"
    form runs <<<'MPIR_CVAR_CH4_NETMOD=ofi "$MPIS/mpich-5/bin/mpiexec" mpitest-mpich-5 nowin'
}

@test "mpirun, a wrapper that exports OMPI_MCA_btl" {
    form runs <<<'mpirun exporter mpitest'
}

@test "mpirun --mca btl" {
    form runs <<<'mpirun --mca btl ^openib mpitest'
}

@test "mpirun with more ranks than Slurm has tasks" {
    TASKS=1 form runs <<<'mpirun -n 6 --map-by node --oversubscribe mpitest'
}
