#!/usr/bin/env bats
# Questions to the audit log, about records that real steps wrote.

load cluster

OMPI=--fabric-policy=stack=openmpi-4.1

# Job 1 fits, 2 is adjusted, 3 is refused; observe flags 4, which fails, and 5.
setup_file() {
    if [ -n "${LAB_ISOLATED:-}" ]; then
        mkdir -p "$BATS_FILE_TMPDIR"/n{1,2}/dev
        ln -s /dev/shm/syslog "$BATS_FILE_TMPDIR/n1/dev/log"
        export MC_FAKE=$BATS_FILE_TMPDIR
    fi
    start_cluster
    [ -n "${LAB:-}" ] || return 0
    lab_omnipath n1 8
    lab_omnipath n2 8
    as_user srun -w n1 true
    as_user srun -N2 --ntasks-per-node=9 $OMPI true
    as_user env PSM2_DEVICES=self,shm,hfi srun -w n1 -n40 $OMPI true || true
    as_user srun -N2 --ntasks-per-node=5 $OMPI,observe false || true
    as_user srun -N2 --ntasks-per-node=5 $OMPI,observe true
    eventually no_jobs
    export SAVED=$LAB/saved
    cp -r "$LAB/log" "$SAVED"
}

jobs_of() {
    run -0 fabric-policy audit --format json "$@" "$SAVED"
    jq -r 'select(.event == "plan") | "\(.job)@\(.node)"' <<<"$output" | sort | xargs
}

@test "what did a job get, and why" {
    run -0 fabric-policy audit --job 2 --node n2 "$SAVED"
    has "n2 2.0 $(as_user id -un) true: adjust" "hfi1_contexts on hfi1_0: supply 8, demand 18 before and 8 after" \
        "OMPI_MCA_btl=^ofi" "omnipath.sharing: 9 ranks share 8" "ended with status 0"
    lacks " n1 "
}

@test "filters" {
    is "$(jobs_of --verdict refuse)" 3@n1
    is "$(jobs_of --verdict adjust,refuse --node 'n[2-9]' --user "$(as_user id -u)" --since 7d)" "2@n2 4@n2 5@n2"
    is "$(jobs_of --job 1.0)|$(jobs_of --job 1.1)|$(jobs_of --user somebody)" "1@n1||"
    is "$(jobs_of --until 2020-01-01)|$(jobs_of --job 1 --until "$(date +%F)")" "|1@n1"
    for bad in --since=yesterday --until=2026-02-30 --job=x --verdict=refused; do
        run -2 fabric-policy audit $bad "$SAVED"
    done
}

@test "the summary counts by rule, user and policy, and says how observed jobs ended" {
    run -0 fabric-policy audit --summary --format json "$SAVED"
    is "$(json '.verdicts, .observed_jobs, .rules["omnipath.sharing"].adjust, .users[].refuse, .drift')" \
        '{"allow":1,"adjust":6,"refuse":1} {"flagged":2,"ended":2,"failed":1} 2 1 false'
    run -0 fabric-policy audit --summary "$SAVED"
    has "observe flagged 2 jobs: 2 ended, and 1 of those failed"
}

@test "the summary shows drift between nodes" {
    lab_policy <<<'messages: quiet'
    job srun -w n2 true
    run -0 fabric-policy audit --summary "$SAVED" "$LAB/log"
    has "drift: the nodes last used 2 different policies" "now on 1 node: n2"
}

@test "replay finds no change under the same policy, and shows an edit's effect" {
    run -0 fabric-policy audit --replay "$LAB/policy.yaml" "$SAVED"
    is "$output" "0 of 8 plans would change"
    lab_policy <<<'{omnipath: {max_ranks_per_context: 1}, rules: [{when: {program: "false"}, env: {default: {A: b}}}]}'
    run -0 fabric-policy audit --replay "$LAB/policy.yaml" --node n1 "$SAVED"
    has "2.0 $(as_user id -un): adjust -> refuse" "A: (left alone) -> b" "2 of 5 plans would change"
}

@test "replay shows a change of mode, and a new warning" {
    lab_policy <<<'mode: observe'
    run -0 fabric-policy audit --replay "$LAB/policy.yaml" --job 2 --node n1 "$SAVED"
    has "adjust -> adjust (not applied)" "1 of 1 plan would change"
    lab_policy <<<'rules: [{warn: take care}]'
    run -0 fabric-policy audit --replay "$LAB/policy.yaml" --job 2 --node n1 "$SAVED"
    has "new warning: " "take care"
}

@test "a directory stands for every log below it, whatever its name" {
    mkdir -p "$BATS_TEST_TMPDIR/n[1-2]/n1/var/log"
    cp "$SAVED/n1.jsonl" "$BATS_TEST_TMPDIR/n[1-2]/n1/var/log"
    cp "$SAVED/n2.jsonl" "$BATS_TEST_TMPDIR/n[1-2]"
    run -0 fabric-policy audit --summary --format json "$BATS_TEST_TMPDIR/n[1-2]"
    is "$(json .plans)" 8
    run -0 fabric-policy audit --job 999 "$SAVED"
    has "no record matches"
}

@test "rotated and compressed logs are found, and damaged lines are counted and skipped" {
    gzip <"$SAVED/n1.jsonl" >"$LAB/log/n1.jsonl.2.gz"
    line=$(head -n1 "$SAVED/n2.jsonl")
    printf '%s\n' "${line:0:700}" "${line:0:700}$line" "" garbage '{"a": 1}' "$line"$'\r' \
        "$(jq -c '{budgets} + .' <<<"$line")" >"$LAB/log/n2.jsonl"
    run -0 --separate-stderr fabric-policy audit --summary --format json
    is "$(json '.plans, .damaged')" "7 4"
    # shellcheck disable=SC2154 # bats sets it
    [[ $stderr == *"skipped 4 damaged lines, the first at $LAB/log/n2.jsonl:1" ]]
    truncate -s -20 "$LAB/log/n1.jsonl.2.gz"
    run -2 fabric-policy audit --job 1
    has "cut short" "n1 1.0"
}

@test "syslog carries the same record, exec's is marked as the user's word, and audit reads both" {
    [ -n "${MC_FAKE:-}" ] || skip "needs namespaces, to give a node a /dev/log"
    /usr/bin/python3 -uc '
import os, socket
listener = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
listener.bind("/dev/shm/syslog")
os.chmod("/dev/shm/syslog", 0o666)
while True:
    print(listener.recv(65536).decode())' >"$BATS_TEST_TMPDIR/syslog" 3>&- &
    export HELPER_PID=$!
    eventually test -S /dev/shm/syslog
    echo "audit: {file: $LAB/log/%n.jsonl}" >"$LAB/policy.yaml"
    batch -w n1 -n2 <<<'mpirun fabric-policy exec -- true'
    grep -qF "]: $(head -n1 "$LAB/log/n1.jsonl")" "$BATS_TEST_TMPDIR/syslog"
    run -0 fabric-policy audit "$BATS_TEST_TMPDIR/syslog"
    is "$(count '\.batch ') $(count "\.exec .*the user's word")" "1 1"
}
