#!/usr/bin/env bats
# The metrics and the alert rules. tests/slurm/monitoring.bats scrapes a cluster.
# shellcheck disable=SC2154 # bats sets $stderr

load audit

# metrics [PLUGIN-ARGUMENT...]: those of a node whose policy.yaml logs to n1.log.
metrics() {
    [ -e policy.yaml ] || install -m 644 /dev/stdin policy.yaml <<<"audit: {file: $PWD/%n.log}"
    [ -e plugstack.conf ] && [ $# = 0 ] ||
        echo "optional /x/fabric_policy.so policy=$PWD/policy.yaml state=$PWD/state $*" >plugstack.conf
    SLURMD_NODENAME=n1 run -0 --separate-stderr fabric-policy status --format prometheus \
        --plugstack plugstack.conf --node "$NODES/omnipath.yaml"
}

risen() {
    sed -n 's/^fabric_policy_\(.*_total.* [1-9].*\)/\1/p' <<<"$output" | tr -d \" | paste -sd' '
}

@test "the counters are those of this node's log, and all start at 0" {
    metrics
    is "$(count '^fabric_policy_.*_total.* 0$') $(risen)" "20 "
    grep '"node":"n1"' real.jsonl >n1.log
    cp real.jsonl n2.log
    records >>n1.log <<'END'
job: 20, missed: ["policy", "program"]
job: 21, verdict: "refuse", refusal: {code: "busy"}, enforced: false
job: 22, verdict: "refuse", error: "no policy"
END
    metrics
    is "$(risen)" "plans_total{verdict=adjust,enforced=false} 1 plans_total{verdict=refuse,enforced=false} 1 \
plans_total{verdict=allow,enforced=true} 4 plans_total{verdict=adjust,enforced=true} 3 \
plans_total{verdict=refuse,enforced=true} 2 refusals_total{code=busy,enforced=false} 1 \
refusals_total{code=error,enforced=true} 1 refusals_total{code=layout,enforced=true} 1 \
errors_total 1 missed_deadlines_total 1"
    mv n1.log n1.log.1
    metrics
    is "$(risen)" ""
}

@test "a log that cannot be read gives no counters, rather than zeros" {
    mkdir n1.log
    metrics
    has "fabric_policy_audit_log_readable 0"
    lacks _total
    [[ $stderr == *"counters are not shown: $PWD/n1.log"* ]]
}

@test "the mode is the lesser of the policy's and the plugin's, and a broken policy shows" {
    metrics
    has "fabric_policy_policy_valid 1" \
        "{mode=\"adjust\",policy_hash=\"$(fabric-policy check --format json policy.yaml | jq -r .policy_hash)\""
    metrics max_mode=observe
    has 'mode="observe"'
    chmod 666 policy.yaml
    metrics
    has "fabric_policy_policy_valid 0" 'mode="unknown"' fabric_policy_port_up
    chmod 644 policy.yaml
    echo 'mpirn: agent' >>policy.yaml
    metrics
    has "fabric_policy_policy_valid 0" "fabric_policy_errors_total 0"
}

@test "promtool accepts the metrics, and each alert fires when it should and only then" {
    need promtool
    metrics
    promtool check metrics <<<"$output"
    promtool test rules "$TOP/tests/monitoring/alerts.yml"
    is "$(grep -oP 'alertname: \K\w+' "$TOP/tests/monitoring/alerts.yml" | sort -u)" \
        "$(grep -oP 'alert: \K\w+' "$TOP/contrib/monitoring/alerts.yml" | sort)"
}

@test "what ranks report of themselves is not counted" {
    records >n1.log <<'END'
job: 1, kind: "exec", reported_by: "user", missed: ["policy"]
job: 2, kind: "exec", reported_by: "user", verdict: "refuse", error: "made up"
job: 3
END
    metrics
    is "$(risen)" "plans_total{verdict=allow,enforced=true} 1"
}
