# The shell's half of lab.py.

# shellcheck source=tests/lab/lab.bash
. "${BASH_SOURCE[0]%/*}/../lab/lab.bash"

# cluster_create DIR: lab_create, with the programs that install-mpis left in DIR.
cluster_create() {
    local program
    lab_create && lab_without_ucx || return
    for program in "$1"/*/{mpi,fabric}test-*; do
        [ ! -e "$program" ] || install -m 755 "$program" "$LAB/bin/" || return
    done
}

cluster_start_omnipath() {
    cluster_create "$1" && lab_start || return
    # hwloc ignores the file unless its component is chosen, once any is named.
    export HWLOC_COMPONENTS=xml HWLOC_XMLFILE=$LAB/nodes/n1/topology.xml
}

cluster_start_infiniband() {
    cluster_create "$1" && lab_start_verbs
}

# cluster_reset: forget the last job.
cluster_reset() {
    rm -rf "$LAB"/log/* "${LAB:?}"/home/{*,.openmpi}
}

# cluster_settle: wait until the job has gone, and remove what killed ranks leave.
cluster_settle() {
    for _ in {1..600}; do
        if [ -z "$(squeue -h)" ]; then
            [ -z "$LAB_ISOLATED" ] || rm -rf /dev/shm/*
            return 0
        fi
        scancel --quiet --partition main
        sleep 0.1
    done
    return 1
}
