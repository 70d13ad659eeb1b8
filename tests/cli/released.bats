#!/usr/bin/env bats
# What each release wrote and offered, in tests/released, still holds.
# shellcheck disable=SC2030,SC2031 # functions run in their test's own subshell

load ../lib

setup() {
    RELEASED=$TOP/tests/released
    RELEASES=("$RELEASED"/*/)
}

@test "a released audit log opens whole" {
    for release in "${RELEASES[@]}"; do
        run -0 fabric-policy audit --format json "$release/audit.jsonl"
        is "$(sort <<<"$output")" "$(sort "$release/audit.jsonl")"
        run -0 fabric-policy audit --replay - --summary --format json "$release/audit.jsonl" </dev/null
        is "$(json '.plans, .without_inputs')" "$(jq .plans "$release/summary.json") 0"
    done
}

# Earlier releases counted a cap on registered memory, or a script's own plan, as made to fit.
# Such a job is now changed, so only the sum of the two is the same.
@test "its summary keeps each released field, with the same value" {
    local merged='(.. | objects | select(has("fitted"))) |= (.changed += .fitted.jobs | .fitted |= keys)'
    # Records that this machine's clock takes for future ones do not count for drift.
    for release in "${RELEASES[@]}"; do
        mapfile -t by < <(jq -r '.by // empty | "--by", .' "$release/summary.json")
        run -0 fabric-policy audit --summary "${by[@]}" --format json \
            <(sed -E 's/"time":"[0-9]{4}/"time":"2021/' "$release/audit.jsonl")
        is "$(jq -c --slurpfile old "$release/summary.json" \
            'with_entries(select(.key | in($old[0]))) | '"$merged" <<<"$output")" \
            "$(jq -c "$merged" "$release/summary.json")"
    done
}

@test "each released option is still there" {
    for release in "${RELEASES[@]}"; do
        while read -r command options; do
            run -0 fabric-policy "$command" --help
            for option in $options; do has " $option "; done
        done < <(jq -r 'to_entries[] | [.key] + .value | join(" ")' "$release/options.json")
    done
}

@test "a plan's JSON keeps each released field" {
    fields='[paths | map(strings) | join(".")] | unique'
    plan omnipath 2x48 stack=openmpi-4.1
    for release in "${RELEASES[@]}"; do
        is "$(jq -c --argjson now "$(json "$fields")" "($fields) - \$now" "$release/plan.json")" "[]"
    done
}

@test "released policies are valid, and released node files keep every value" {
    for file in "$RELEASED"/*/policies/*.yaml; do
        run -0 fabric-policy check "$file"
        run -0 fabric-policy plan --policy "$file" --node "$RELEASED/3b79520/nodes/omnipath.yaml" --ntasks 1
    done
    for file in "$RELEASED"/*/nodes/*.yaml; do
        run -0 fabric-policy node --node "$file" --format json
        is "$(jq --slurpfile old "${file%.yaml}.json" 'contains($old[0])' <<<"$output")" true
    done
}

@test "released answers to a survey fold into the released node types, and match them" {
    for types in "$RELEASED"/*/node-types.yaml; do
        run -0 fabric-policy check "$types"
        run -0 fabric-policy survey "${types%/*}/answers"
        is "$(grep -v '^#' <<<"$output")" "$(grep -v '^#' "$types")"
        run -0 fabric-policy survey --check --policy "$types" "${types%/*}/answers"
        has "2 nodes answered, as the policy says."
    done
}

# replay HASH <POLICY: make cc9bb21's plans under the policy of that hash again. Print the total,
# and the variables that differ, but for those of the agent.
replay() {
    policy
    grep "\"policy_hash\":\"$1\"" "$RELEASED/cc9bb21/audit.jsonl" >"$BATS_TEST_TMPDIR/log"
    fabric-policy audit --replay "$BATS_TEST_TMPDIR"/{policy.yaml,log} | grep -E '^  |would change' |
        grep -vE '^ *[A-Za-z_]*(fork_agent|exec_agent|GTOOL|LD_PRELOAD|ASAN_OPTIONS): ' | LC_ALL=C sort -u | xargs
}

@test "a replay of cc9bb21's log, under the policies that it had, changes only what NEWS lists" {
    is "$(replay 591de1f3713415ab </dev/null)" "FI_MR_CACHE_MAX_SIZE: 234881024 -> 352321536 OMPI_MCA_btl: ^ofi -> (left alone) UCX_RCACHE_MAX_SIZE: 234881024 -> 352321536 4 of 4 plans would change"
    is "$(replay d050f2bb5ed202bd <"$RELEASED/cc9bb21/node-types.yaml")" "4 of 15 plans would change"
    is "$(replay 78c20061fe892a0c <<<'infiniband: {regions: 480}')" "0 of 2 plans would change"
}

@test "what a released plugin set in an enclosing step is undone" {
    for file in "$RELEASED"/*/marked.env; do
        mapfile -t marked <"$file"
        plan omnipath 1x1 off "${marked[@]}"
        is "$(json '[.env[] | "\(.name)=\(.value)"] | sort[]')" \
            "GONE=here MPI_LOCALNRANKS=null MPI_LOCALRANKID=null OMPI_MCA_btl=^uct OMPI_MCA_pml=null PSM2_MAX_CONTEXTS_PER_JOB=null PSM2_MULTI_EP=null PSM2_SHAREDCONTEXTS=null SITE=mine"
    done
}
