# One node as a site runs it. Each test starts with the plugin on, a policy that
# changes every step, an empty log, and $SHARE, a directory on NFS that the node has
# never looked up. $SHARE_ON_SERVER is the way to fill it.
# shellcheck disable=SC2154,SC2034 # $output and $status are bats's

load ../lib
load ../lab/lab
load ../lab/site

# A task that prints $PLANNED shows whether the plan reached it.
POLICY='{mpirun: agent, rules: [{env: {default: {PLANNED: planned}}}]}'

setup_file() {
    site_start
    lab_omnipath n1 4
}

teardown_file() {
    lab_destroy
}

setup() {
    PATH=$LAB/bin:$PATH
    rm -f "$LAB"/log/* "$LAB"/home/{started,finish}
    lab_policy <<<"$POLICY"
    lab_plugin
    SHARE=$NFS/$BATS_TEST_NUMBER/share
    SHARE_ON_SERVER=$NFS_EXPORT/$BATS_TEST_NUMBER/share
    mkdir -m 755 "${SHARE%/*}" "$SHARE_ON_SERVER"
    cd "$LAB/home" || return
}

# Whatever a test did, the job's cgroups go and the node is not drained, though NFS
# is still dead. Once it is back, no process stays either.
teardown() {
    local failed=0
    scancel --partition main
    within 45 none squeue -h || failed=1
    none sinfo -h -R || fail "drained: $LEFT" || failed=1
    within 5 none cgroups_that_stay || failed=1
    # shellcheck disable=SC2009 # pgrep shows no thread's state
    [ $failed = 0 ] || ps -eLo pid,user,stat,wchan:20,comm,cgroup:120 | grep -E 'job_|fabric-policy'
    nfs_revive || failed=1
    within 30 none our_processes || failed=1
    within 10 none step_daemons || failed=1
    ! cat "$LAB"/home/sanitizer.* 2>/dev/null || failed=1
    [ $failed = 0 ] || mend_node
    return $failed
}

# Slurm 22.05 moves slurmstepd to the root cgroup before it removes a step's. The root
# of a namespace can hold no process, so there it leaves the directories.
# They are then removed here, which the kernel allows only if nothing is in them.
cgroups_that_stay() {
    if [ "$SITE_CGROUP" = namespace ] && grep -q 'Unable to move pid .* to init root cgroup' "$LAB/slurm/n1/slurmd.log"; then
        remove_job_cgroups 2>/dev/null
    fi
    job_cgroups
}

remove_job_cgroups() {
    find /sys/fs/cgroup -depth -type d -path '*/job_*' -delete
}

# So that one failure does not fail the tests after it.
mend_node() {
    rm -f "$LAB"/home/sanitizer.*
    remove_job_cgroups
    none sinfo -h -R || scontrol update NodeName=n1 State=resume
    within 30 none sinfo -h -t alloc,comp,down,drain,no_respond -o %N
    return 1
}

# within SECONDS COMMAND...: it comes true. Each try is dear in an emulator.
within() {
    local end=$((SECONDS + $1))
    shift
    LEFT=
    until "$@"; do
        ((SECONDS < end)) || fail "never true: $*" ${LEFT:+"$LEFT"} || return
        sleep 1
    done
}

# none COMMAND...: it succeeds and prints nothing. What it prints is left in $LEFT.
none() {
    LEFT=$("$@") && [ -z "$LEFT" ]
}

# our_processes: the id and the name of each.
our_processes() {
    pgrep --list-name '^fabric-policy' || [ $? = 1 ]
}

# Under cgroup v2 one slurmstepd belongs to no step, and only keeps its scope alive.
step_daemons() {
    pgrep --list-full --exact slurmstepd | grep -v infinity || [ $? = 1 ]
}

# in_job_cgroups PID...: the lines of their cgroups that are a job's.
in_job_cgroups() {
    local pid
    for pid; do
        grep -s /job_ "/proc/$pid/cgroup" || true
    done
}

# submit [SBATCH-OPTION...] <SCRIPT: leave its id in $JOB.
submit() {
    { echo '#!/bin/bash' && cat; } >script.sh
    JOB=$(as_user sbatch --parsable "$@" script.sh)
}

# ended: the job ends in time. Leave its output, and its state in $status.
ended() {
    local late=0
    within 40 none squeue -h || late=1
    output=$(cat "slurm-$JOB.out")
    status=$(squeue -h -t all -j "$JOB" -o %T)
    return $late
}

# batch [SBATCH-OPTION...] <SCRIPT: it runs to its end, and succeeds.
batch() {
    submit "$@" && ended && is "$status" COMPLETED
}

# logged EVENT KIND: the log has such a record of the job.
logged() {
    [ -e "$LAB/log/n1.jsonl" ] &&
        jq -se "any(.job == $JOB and .event == \"$1\" and .kind == \"$2\")" "$LAB/log/n1.jsonl" >/dev/null
}
