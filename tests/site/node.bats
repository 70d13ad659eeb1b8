#!/usr/bin/env bats
# The plugin under proctrack/cgroup, a private /tmp and NFS that dies. These run in
# a virtual machine; see "run". Half of each test is the teardown of node.bash.
# shellcheck disable=SC2016 # variables are for the jobs' shells

load node

# A batch job whose step has started, and runs until the file "finish" is there.
start_step() {
    submit <<'END'
echo "script $PLANNED"
srun sh -c 'echo "task $PLANNED"; echo $$ >started; until [ -e finish ]; do sleep 1; done'
END
    within 30 test -s started
}

# bats test_tags=cgroups
@test "healthy: a script and its step are planned and logged, and their cgroups hold nothing of ours" {
    start_step
    [ -n "$(in_job_cgroups "$(<started)")" ]
    mapfile -t ours < <(pgrep '^fabric-policy')
    within 3 none in_job_cgroups "${ours[@]}"
    touch finish
    ended
    is "$status $(grep planned <<<"$output" | xargs)" "COMPLETED script planned task planned"
    within 10 logged plan batch
    within 10 logged plan srun
    within 10 logged end srun
}

# bats test_tags=cgroups
@test "healthy: the script and its step each have a monitor, outside the job's cgroups" {
    start_step
    # The kernel keeps 15 characters of a name.
    mapfile -t monitors < <(pgrep --euid root --exact fabric-policy-m)
    is "${#monitors[@]}" 2
    within 3 none in_job_cgroups "${monitors[@]}"
    touch finish
    ended
}

# bats test_tags=cgroups
@test "memory: a job with the least that Slurm grants is planned, and runs" {
    batch --mem=1M <<<'srun printenv PLANNED'
    is "$(count '^planned$')" 1
}

@test "private /tmp: the record of a rank under mpirun reaches the log" {
    touch /tmp/outside /dev/shm/outside
    batch <<<'ls /tmp /dev/shm; mpirun -n 1 mpitest noinit'
    lacks outside
    within 10 logged plan exec
}

# bats test_tags=cgroups
@test "watcher: it sees the ranks in the job's cgroups and namespaces, from outside them" {
    submit <<<'mpirun -n 1 sh -c "touch started; exec mpitest nowin until=finish"'
    within 30 test -e started
    within 30 pgrep --euid nobody --full 'fabric-policy-planner watch'
    within 3 none in_job_cgroups "$(pgrep --full 'fabric-policy-planner watch')"
    sleep 20 # samples are a quarter of the step's age apart
    touch finish
    ended
    within 10 logged end batch
    is "$(jq -r 'select(.event == "end") | .seen_program' "$LAB/log/n1.jsonl")" mpitest
}

@test "dead user_dir: the job runs, and is logged" {
    sed -i "s|^{audit: {|&user_dir: $SHARE, |" "$LAB/policy.yaml"
    nfs_die "$SHARE"
    batch <<<'srun printenv PLANNED'
    is "$(count '^planned$')" 1
    within 10 logged end srun
}

# dead_home COMMAND: srun runs it with a home directory that it has no use for.
dead_home() {
    nfs_die "$SHARE"
    batch <<<"unset OMPI_MCA_mca_base_param_files; HOME=$SHARE srun $1; echo srun returned \$?"
    has "srun returned 0"
}

# bats test_tags=cgroups
@test "dead home: srun of a plain program returns" {
    dead_home "/bin/echo task ran"
    has "task ran"
}

@test "dead home: srun of a shell returns" {
    dead_home "sh -c true"
}

# bats test_tags=cgroups
@test "dead policy: a script and its step run, and the user hears" {
    cp "$LAB/policy.yaml" "$SHARE_ON_SERVER"
    lab_plugin policy="$SHARE/policy.yaml"
    nfs_die "$SHARE"
    batch <<<'srun echo task ran'
    has "task ran"
    [[ $output == *"fabric-policy: "*policy* ]]
}

# A reader of ours waits for the dead directory. Its deadline is a matter of a
# second, so this looks more often than `within` does.
until_we_wait() {
    local queued
    for _ in {1..50}; do
        queued=$(grep -lsE 'd_alloc_parallel|rpc_wait' /proc/[0-9]*/task/*/wchan | sed 's|/task/.*|/comm|')
        ! xargs grep -qs ^fabric-policy <<<"$queued" || return 0
        sleep 0.1
    done
    fail "no process of ours waits for NFS"
}

@test "dead policy: a job that is cancelled while its launch waits ends" {
    cp "$LAB/policy.yaml" "$SHARE_ON_SERVER"
    lab_plugin policy="$SHARE/policy.yaml"
    nfs_die "$SHARE"
    submit <<<': >started; sleep 600'
    until_we_wait
    [ ! -e started ]
    scancel "$JOB"
    ended
    is "$status" CANCELLED
}

# bats test_tags=cgroups
@test "dead log: a script and its step are planned, and end" {
    touch "$SHARE_ON_SERVER/n1.jsonl"
    sed -i "s|$LAB/log|$SHARE|" "$LAB/policy.yaml"
    nfs_die "$SHARE"
    batch <<<'srun printenv PLANNED'
    is "$(count '^planned$')" 1
}

# bats test_tags=cgroups
@test "dead tool: a script and its step run" {
    cp "$LAB"/bin/{fabric-policy,libfabric-policy-preload.so} "$SHARE_ON_SERVER"
    lab_plugin tool="$SHARE/fabric-policy" preload="$SHARE/libfabric-policy-preload.so"
    nfs_die "$SHARE"
    batch <<<'srun echo task ran'
    has "task ran"
}

# bats test_tags=cgroups
@test "dead monitor and planner: a script and its step run, and the user hears" {
    cp "$LAB"/bin/fabric-policy-{monitor,planner} "$SHARE_ON_SERVER"
    lab_plugin libexec="$SHARE"
    nfs_die "$SHARE"
    batch <<<'srun echo task ran'
    has "task ran" "did not start"
}

# bats test_tags=cgroups
@test "dead PATH: a script that seeks no program runs" {
    nfs_die "$SHARE"
    batch --export="ALL,PATH=$SHARE" <<<'echo script ran'
    has "script ran"
}

# dead_path LAUNCHER: it runs sort, which lies earlier in PATH than the dead directory.
# sort can start other programs, so its argument might be taken for one.
dead_path() {
    printf '%s\n' second first >lines
    nfs_die "$SHARE"
    batch <<<"PATH=\$PATH:$SHARE $1 sort lines"
    has $'first\nsecond'
}

@test "dead PATH: srun runs a program that lies before it" {
    dead_path srun
}

@test "dead PATH: mpirun runs a program that lies before it" {
    dead_path "mpirun -n 1"
}
