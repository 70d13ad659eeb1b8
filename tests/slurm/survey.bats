#!/usr/bin/env bats
# survey on a real cluster of four unlike nodes.
# shellcheck disable=SC2154 # bats sets $stderr

load cluster

# n1 and n2 have 4 cores and 4 contexts; n3 and n4 have 4 cores and 16.
setup_file() {
    MC_NODES=4 MC_CPUS=4 MC_CONF='PartitionName=closed Nodes=n[1-2] AllowGroups=root
PartitionName=fat Nodes=n[3-4]
PartitionName=open Nodes=n[1-2]' start_cluster
}

setup() {
    cluster_setup
    lab_plugin "tool=$LAB/bin/fabric-policy"
}

unlike_nodes() {
    CORES=4 lab_omnipath n1 4
    CORES=4 lab_omnipath n2 4
    CORES=4 lab_omnipath n3 16
    CORES=4 lab_omnipath n4 16
}

survey() {
    run --separate-stderr as_user fabric-policy survey --format json "$@"
}

types() {
    json '.node_types[] | "\(.nodes)=\(.node.devices[0].contexts):\(.partitions | sort | join("+"))"'
}

is_running() {
    [ -n "$(squeue -h -t running)" ]
}

@test "an ordinary user surveys the cluster, a partition or some nodes, also from within a job" {
    unlike_nodes
    survey
    is "$status $(types)" "0 n[1-2]=4:closed+main+open n[3-4]=16:fat+main"
    [[ $stderr == *"asked 0 of 4 nodes"* ]]
    survey --partition fat
    is "$(types)" "n[3-4]=16:fat+main"
    survey --partition closed,open --nodes n1
    is "$(types)" "n1=4:closed+main+open"
    job salloc -Q -w n1 fabric-policy survey --nodes 'n[2-3]' --srun-option=--comment=x
    has "2 nodes answered, of 2 types"
    survey --partition nowhere
    is "$status $stderr" "2 fabric-policy: sinfo lists no node in the partition nowhere"
}

@test "nodes that are busy, down or silent are named, and saved answers add up" {
    unlike_nodes
    as_user sbatch -Q -w n1 --exclusive --wrap 'sleep 60'
    eventually is_running
    echo many >"$LAB/nodes/n3/sys/class/infiniband/hfi1_0/nctxts"
    scontrol update NodeName=n2 State=DRAIN Reason=test
    survey --save saved
    scontrol update NodeName=n2 State=RESUME
    is "$status $(types)" "0 n4=16:fat+main"
    has '"nodes":"n1","message":"busy"' '"nodes":"n2","message":"down: its state is drained"' \
        '"nodes":"n3","message":"silent: fabric-policy: ' 'expected a count'
    CORES=4 lab_omnipath n3 16
    survey --save saved --nodes n3
    survey saved
    is "$(types)" "n[3-4]=16:fat+main"
}

@test "a node that hangs is given up on at the deadline, and its job is gone" {
    unlike_nodes
    cat >"$LAB/bin/slow-tool" <<'END'
#!/bin/sh
[ "$SLURMD_NODENAME" != n4 ] || exec sleep 100
exec fabric-policy "$@"
END
    chmod 755 "$LAB/bin/slow-tool"
    lab_plugin "tool=$LAB/bin/slow-tool"
    survey --partition fat --timeout 6
    is "$(json '.answered, (.remarks[] | .nodes, .message)')" "1 n4 silent: no answer in time"
    eventually no_jobs
}

@test "survey --check finds the card that has gone since" {
    unlike_nodes
    as_user fabric-policy survey | lab_policy
    job fabric-policy survey --check
    is "$status" 0
    rm -r "$LAB/nodes/n2/sys/class/infiniband/hfi1_0"
    job fabric-policy survey --check
    is "$status" 1
    has "n2: unlike its type omnipath-4: hfi1_0 port 1 is missing"
    job srun -w n2 fabric-policy doctor --one-line
    is "$status" 1
}

# btls SRUN-OPTION...: run real MPI, and leave each node's list of BTLs in
# $CHOSEN. The stack is named, as not every Open MPI has the ofi BTL.
btls() {
    rm -f "$LAB"/log/*
    job srun --mpi=pmix -K --fabric-policy=stack=openmpi-4.1 "$@" mpitest
    eventually logged 2
    CHOSEN=$(log '.env | map(select(.name == "OMPI_MCA_btl"))[0].value')
}

@test "unlike nodes choose unlike transports, until the policy has their types" {
    unlike_nodes
    btls -w n1,n3 --ntasks-per-node=3 --exclusive
    is "$CHOSEN" "^ofi null"
    as_user fabric-policy survey | lab_policy
    unlike_nodes
    btls -w n1,n3 --ntasks-per-node=3 --exclusive
    is "$status $CHOSEN" "0 ^ofi ^ofi"
    has "ok finalize"
    btls -w n3,n4 --ntasks-per-node=3 --exclusive
    is "$status $CHOSEN" "0 null null"
}

# The ranks stay near card 0. The emulator gives all nodes' cards the same
# addresses, so a node cannot reach the twin of a card that it has lost.
@test "a node with a dead card keeps its type's transports, and says what it lacks" {
    unlike_nodes
    for node in n1 n2; do CORES=4 lab_omnipath $node 4 4:1; done
    as_user fabric-policy survey | lab_policy
    CORES=4 lab_omnipath n2 4 4:1:down
    btls -w n1,n2 --ntasks-per-node=2 --distribution=block:block
    is "$status $CHOSEN" "0 null null"
    has "ok finalize" "n2: warning: hfi1_1 port 1 is down, unlike on other nodes of type"
    lacks "n1: warning"
}
