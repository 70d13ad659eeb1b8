#!/usr/bin/env bats
# Each row of the table in launch/inputs.c that a rank reads, hung and failed, under `exec`
# and under the preloaded library. The program runs all the same.

load ../lib

setup() {
    need mpicc.openmpi
    cd "$BATS_TEST_TMPDIR" || return
    "$TOP/tests/lab/mknode" root 2
    policy <<<"audit: {file: '', syslog: no}"
    put . slurm.conf= "plugstack.conf=optional fabric_policy.so policy=$PWD/policy.yaml sysroot=$PWD/root"
    settle policy.yaml
    export SLURM_CONF=$PWD/slurm.conf FABRIC_POLICY_TOOL=$BUILD/fabric-policy-planner \
        OMPI_COMM_WORLD_LOCAL_RANK=0 OMPI_COMM_WORLD_LOCAL_SIZE=4 OMPI_COMM_WORLD_SIZE=8 HOME=$PWD
    library lib/libmpi.so.40 <<<'const char ompi_version_string[] = "4.1.6";'
    cc -xc - -xnone -o app -Wl,--no-as-needed,-rpath,"$PWD/lib" lib/libmpi.so.40 <<<'int puts(const char *); int main(void) { return puts("ran") < 0; }'
}

teardown() {
    mend_files
}

by_exec() {
    run timeout 60 fabric-policy exec -- "$@" 3>&-
}

by_preload() {
    run timeout 60 env LD_PRELOAD="$BUILD/.libs/libfabric-policy-preload.so" "$@" 3>&-
}

# runs_despite FILE MESSAGE: and when it is hung, the rank says why it was delayed.
runs_despite() {
    local fault way
    for fault in stall deny; do
        $fault "$1"
        for way in by_exec by_preload; do
            $way ./app
            is "$fault $way $status $(count '^ran$')" "$fault $way 0 1"
            [ $fault = deny ] || has "$2"
        done
        mend_files
    done
}

@test "plugstack" {
    runs_despite plugstack.conf "runs untouched: Slurm's configuration did not answer"
    runs_despite slurm.conf "runs untouched: Slurm's configuration did not answer"
}

@test "policy" {
    runs_despite policy.yaml "runs untouched: the policy $PWD/policy.yaml did not answer"
}

@test "node" {
    runs_despite root/sys/class/infiniband/hfi1_0/nfreectxts "runs untouched: the node's fabric did not answer"
}

@test "names" {
    [ -n "${LAB_ISOLATED:-}" ] || skip "needs namespaces, to have an /etc/group of its own"
    policy <<<"{rules: [{when: {group: x}, warn: never}], audit: {syslog: no}}"
    cp /etc/group group
    mount --bind group /etc/group
    runs_despite group "the name service did not answer" || failed=1
    umount -l /etc/group
    [ -z "${failed:-}" ]
}

@test "verbs" {
    rm -r root
    verbs_port root mlx5_0 mlx5_core
    library verbs/libibverbs.so.1 </dev/null
    LD_LIBRARY_PATH=$PWD/verbs runs_despite verbs/libibverbs.so.1 "libibverbs did not answer"
}

@test "program" {
    put . .openmpi/mca-params.conf='btl = ^tcp'
    stall .openmpi/mca-params.conf
    for way in by_exec by_preload; do
        { $way ./app && echo "$status $output" >"$way.out"; } &
        ranks+=($!)
    done
    wait "${ranks[@]}"
    mend_files
    output=$(cat by_*.out)
    is "$(count '^0 ') $(count "the program's files did not answer in time") $(count '^ran$')" "2 2 2"
    deny .openmpi/mca-params.conf
    for way in by_exec by_preload; do
        $way ./app
        is "$status $(count '^ran$')" "0 1"
    done
}

@test "surroundings; and another MPI has no use for Open MPI's files" {
    library lib/libmpi.so.40 <<<'const char MPII_Version_string[] = "4.2.0"; void MPIR_Dup_fn(void) {}'
    put . ucx.conf= .openmpi/mca-params.conf=
    runs_despite ucx.conf "the program's files did not answer in time"
    stall .openmpi/mca-params.conf
    for way in by_exec by_preload; do
        $way ./app
        has ran
        lacks "did not answer"
    done
}

@test "a tool that is hung or forbidden leaves the rank untouched" {
    cp "$FABRIC_POLICY_TOOL" tool
    for fault in stall deny; do
        $fault tool
        FABRIC_POLICY_TOOL=$PWD/tool by_preload ./app
        is "$status $output" "0 ran"
        mend_files
    done
}

@test "a rank is left alone once the plugin's line is gone, or says max_mode=off" {
    policy <<<"{rules: [{warn: planned}], audit: {syslog: no}}"
    by_preload ./app
    has planned
    for line in "$(<plugstack.conf) max_mode=off" ""; do
        echo "$line" >plugstack.conf
        by_preload ./app
        is "$status $output" "0 ran"
    done
}

@test "a rank whose launch has several nodes waits for a policy that is only slow" {
    policy <<<"{rules: [{warn: planned}], audit: {syslog: no}}"
    settle policy.yaml
    slow policy.yaml 1500
    SLURM_JOB_NUM_NODES=2 by_preload ./app
    has planned ran
    lacks untouched
}
