# Made-up audit logs, beside the real one that release 3b79520 wrote.
# shellcheck disable=SC2016 # the dollars are for jq

load ../lib

# Jobs: 1 fits; 2, 3 and the script 8 are made to fit; 4 is refused; 5 is
# observed, and fails; 6 has no MPI; 7 is a shell. All but 6 and 7 have two nodes.
export REAL=$TOP/tests/released/3b79520/audit.jsonl
export TZ=UTC

# The members of a plan that makes its step fit.
export SHORT='budgets: [{resource: "hfi1_contexts", supply: 8, before: 10, after: 5}], verdict: "adjust"'

# The real log's times are moved into the past, whatever this machine's clock says.
setup() {
    cd "$BATS_TEST_TMPDIR" || return
    sed 's/"time":"2026-12-25/"time":"2021-06-01/' "$REAL" >real.jsonl
}

# records <ROWS: a record for each row, which is the members that differ from
# those of a plan that left job 1 alone, as in jq. `at` is the second of the day.
records() {
    local rows
    rows=$(sed 's/.*/{&}/' | paste -sd,)
    jq -nc "$rows"' | {schema: 1, event: "plan", time: (1622505600 + (.at // 0) | todate),
        node: "n1", job: 1, step: 0, kind: "srun", user: "ann", uid: 1001, partition: "main",
        program: "app", policy_hash: "old", verdict: "allow", mode: "adjust", enforced: true,
        stack: "openmpi-4.1.4", stack_source: "program", rules: []} + del(.at)'
}

# summary [ARGUMENT...]: the JSON summary in $output.
summary() {
    run -0 --separate-stderr fabric-policy audit --summary --format json "$@"
}

# counts FILTER: each count in it that is not 0, but for the sums, as PATH=COUNT.
counts() {
    json "$1"' | paths(numbers and . > 0) as $p | select($p[-1] != "jobs")
        | "\($p | join("."))=\(getpath($p))"'
}
