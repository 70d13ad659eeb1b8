# Helpers for the tests of what a job really used.
# shellcheck disable=SC2154 # bats sets $output and $status

TCP_LINE='fabric-policy: n1: warning: the ranks moved at least [0-9]* MiB over TCP'

# ends FILTER: jq over the end records of the steps whose ranks were seen.
ends() {
    cat "$LAB"/log/*.jsonl | jq -rc "select(.event == \"end\" and .seen_mpi) | $1" | LC_ALL=C sort | paste -sd' '
}

last_job() {
    cat "$LAB"/log/*.jsonl | jq -s 'map(.job) | max'
}

# two_nodes <SCRIPT: a job with one rank on each, whose ranks stay until they are seen.
two_nodes() {
    rm -f "$LAB"/log/*
    LINGER=1 batch -N2 --ntasks-per-node=1
}

# carried_by TRANSPORT LINES <SCRIPT: it ends well, both nodes' records name that
# transport, and the user is told so often of TCP.
carried_by() {
    two_nodes
    has "ok finalize"
    is "$status $(ends .transport) $(count "^$TCP_LINE")" "0 $1 $1 $2"
}
