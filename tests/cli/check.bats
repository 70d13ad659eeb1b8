#!/usr/bin/env bats
# The policy loader, the warnings of `check`, and the schema.
# shellcheck disable=SC2016 # ${facts} are the policy's, not the shell's

load ../lib

setup() {
    cd "$BATS_TEST_TMPDIR" || return
}

# A policy, then part of its error. A schema can see the faults of the first list.
schema_errors() {
    cat <<'END'
mdoe: adjust|1:1: unknown key "mdoe" (did you mean "mode"?)
omnipath: {reserv: 1}|1:12: unknown key "reserv" (did you mean "reserve"?)
reserve: 1|belongs under "omnipath:"
mode: ajust|1:7: mode: unknown value "ajust" (did you mean "adjust"?)
mode:|expected one value, found nothing
version: 2|expected 1, found "2"
omnipath: {reserve: 12abc}|expected a whole number
omnipath: {reserve: -1}|expected a whole number
omnipath: {max_ranks_per_context: 9}|from 1 to 8
omnipath: {enforce_share: flase}|expected true or false
omnipath: 3|expected a map
infiniband: {mtt_bytes: 32X}|a size such as
audit: {file: relative.log}|absolute path
stack: {assume: openmpi}|such as openmpi-4.1
stack: {modules: {a: mpch}}|did you mean "mpich"
users_may: [mdoe]|did you mean "mode"
rules: {name: a}|expected a list
rules: [{wehn: {}}]|did you mean "when"
rules: [{when: {partiton: a}}]|did you mean "partition"
rules: [{when: {nodes: {minimum: 1}}}]|unknown key "minimum"
rules: [{when: {nodes: ">4"}}]|{min: ..., max: ...}
rules: [{audit: {syslog: no}}]|cannot be set in a rule
rules: [{refuse: true}]|expected text for people
rules: [{env: {set: {A: b}}}]|unknown action "set"
rules: [{env: {force: {"A B": c}}}]|not a variable that a policy may change
rules: [{env: {force: {UCX_TLS: rc,sm}}}]|put a value with commas in quotes
rules: [{env: {force: {A: {ranks}}}}]|put text that starts with { in quotes
profiles: {p: {refuse: never}}|belongs in a rule
profiles: {p: {users_may: []}}|cannot be set in a profile
node_types: {a: b}|expected a list
node_types: [{name: a, node: {devices: []}}]|needs "name", "nodes" and "node"
node_types: [{name: a, nodes: n1, node: {devices: []}, partition: p}]|did you mean "partitions"
- mode|expected a map
END
}

loader_errors() {
    cat <<'END'
mode: off\nmode: adjust|2:1: duplicate key "mode", first given on line 1
omnipath: {reserve: 010}|octal
help_url: !x|is a YAML tag
help_url: >4|starts a block of text
help_url: "a\\0b"|NUL
rules: [{when: {driver: *mlx}}]|put a glob in quotes
rules: [{when: {node: [n[1-4]]}}]|in quotes
omnipath:\n\treserve: 1|2:1: found a tab character; indent with spaces
mode: off\nmpirun:\xc2\xa0agent\nrules: []|2:8: found a no-break space
mode: off\n# caf\xe9 au lait|2:7: invalid trailing UTF-8 octet; save the file as UTF-8
mode: off\n---\nmode: adjust|2:1: a second YAML document
help_url: "cut sh|the file is cut short
rules: [{name: a, warn: x}, {name: a, warn: y}]|already a rule called "a"
rules: [{env: {force: {SLURM_NTASKS: 1}}}]|not a variable that a policy may change
rules: [{env: {force: {A: "${local_rnak}"}}}]|did you mean "local_rank"
rules: [{env: {force: {A: "${nodes"}}}]|is not closed
rules: [{env: {default: {HFI_UNIT: "${local_rank}"}}}]|a budget reads this variable
rules: [{env: {exclude: {OMPI_MCA_btl: "^ofi"}}}]|bare component name
END
}

schema_accepts() {
    /usr/bin/python3 -c '
import json, sys, jsonschema, yaml
validator = jsonschema.Draft7Validator(json.load(open(sys.argv[1])))
for path in sys.argv[2:]:
    if validator.is_valid(yaml.safe_load(open(path))):
        print(path)' "$TOP/conf/policy.schema.json" "$@"
}

@test "each fault is an error that gives its place and its cause" {
    while IFS='|' read -r text message; do
        printf '%b\n' "$text" >bad.yaml
        run -1 fabric-policy check bad.yaml
        has "bad.yaml:" "$message"
    done < <(schema_errors && loader_errors)
}

@test "one run reports every error, in order" {
    printf 'mode: x\nomnipath:\n  reserv: 1\nrules:\n  - when: {nodes: many}\n' >bad.yaml
    run -1 fabric-policy check bad.yaml --format json
    is "$(json '.problems[] | "\(.line):\(.column)"')" "1:7 3:3 5:19"
}

@test "files as people save them give the same policy" {
    printf 'mode: "off"\nomnipath: {enforce_share: true, reserve: 2}\ninfiniband: {mtt_bytes: 34359738368}\n' >clean.yaml
    { printf '\xef\xbb\xbf' && cat clean.yaml; } >bom.yaml
    sed 's/$/\r/' clean.yaml >crlf.yaml
    iconv -t UTF-16 crlf.yaml >utf16.yaml
    printf '%s\n' '--- # c' 'mode: No' 'omnipath: # c' '  enforce_share: On' '  reserve: "2"' 'gni:' \
        'infiniband: {mtt_bytes: 32G}' 'rules:' '---' >loose.yaml
    printf '%s' 'omnipath: {<<: [&a {reserve: 2}, {reserve: 9, enforce_share: no}], enforce_share: True}
mode: False
infiniband: {mtt_bytes: 32 GiB}' >merged.yaml
    for file in bom crlf utf16 loose merged; do
        is "$(fabric-policy check --print $file.yaml)" "$(fabric-policy check --print clean.yaml)"
    done
}

@test "an empty file and the shipped one both mean the defaults, which the shipped one shows" {
    : >empty.yaml
    sed -E 's/^#([a-z_]+:|  [a-z])/\1/' "$TOP/conf/fabric-policy.yaml" >shown.yaml
    for file in "$TOP/conf/fabric-policy.yaml" shown.yaml; do
        is "$(fabric-policy check --print "$file")" "$(fabric-policy check --print empty.yaml)"
    done
    for key in $(fabric-policy check --print empty.yaml | grep -o '[a-z_]*:' | sort -u); do
        grep -q "^ *$key" shown.yaml || fail "$key is not in the shipped policy"
    done
}

@test "--print gives a policy that loads to the same" {
    fabric-policy check --print "$TOP/conf/examples/mixed.yaml" >printed.yaml
    grep -q '^  - name: gpu-nodes' printed.yaml
    is "$(fabric-policy check --print printed.yaml)" "$(cat printed.yaml)"
}

@test "input beyond a limit is refused by name" {
    head -c 1100000 /dev/zero | tr '\0' '#' >large.yaml
    head -c 80000 /dev/zero | tr '\0' '[' >deep.yaml
    { echo 'a0: &a0 [x, x, x, x, x, x, x, x, x]' && for i in {1..9}; do
        echo "a$i: &a$i [$(printf "*a$((i - 1)), %.0s" {1..9})]"
    done; } >laughs.yaml
    printf '%%TAG !t%s! tag:x\n' {1..100} >tags.yaml
    mkfifo fifo.yaml
    while read -r file message; do
        run ! fabric-policy check "$file.yaml"
        has "$message"
    done <<'END'
large limit of 1024 KiB
deep limit of 32 levels
laughs limit of 8 MiB
tags limit of 64 %TAG
fifo not a regular file
END
}

@test "check warns of rules that cannot match, misspelt variables and harmful values" {
    while IFS='|' read -r rule message; do
        echo "rules: [$rule]" >odd.yaml
        run -0 fabric-policy check odd.yaml
        has "odd.yaml:1:" "warning: " "$message"
    done <<'END'
{when: {fabric: omnipth}, warn: x}|did you mean "omnipath"
{when: {stack: "ompi*"}, warn: x}|never matches
{when: {driver: mlx5_core}, warn: x}|it is called "mlx5"
{when: {partition: "a,b"}, warn: x}|write a list as [a, b]
{when: {program: /bin/a}, warn: x}|without its directory
{when: {qos: []}, warn: x}|an empty qos list
{when: {nodes: {min: 9, max: 2}}, warn: x}|min is above max
{when: {nodes: {min: 9}, ranks: 4}, warn: x}|no step has such
{when: {qos: a, not: {qos: [a, b]}}, warn: x}|its "not" rules out
{when: {qos: a}}|does nothing
{env: {default: {UCX_RNDV_TRESH: 1}}}|did you mean UCX_RNDV_THRESH
{env: {unset: [PSM2_MULTIEP]}}|did you mean PSM2_MULTI_EP
{env: {force: {FI_GNI_MR_MODE: basic}}}|reads no such variable
{env: {force: {IBV_FORK_SAFE: 0}}}|any value as on
{env: {force: {PSM2_MULTI_EP: 0}}}|breaks Open MPI 4.1
{env: {force: {PSM2_MULTI_EP: off}}}|write 0 or 1
{env: {force: {OMPI_MCA_btl: ^ofi}}}|use exclude
{env: {force: {OMPI_MCA_btl_tcp_if_exclude: ib0}}}|127.0.0.1/8
{env: {force: {UCX_RCACHE_MAX_SIZE: 1.5G}}}|plain number
{omnipath: {max_ranks_per_context: 8}}|libpsm2
END
}

@test "the shipped policies load without a warning" {
    for file in "$TOP"/conf/*.yaml "$TOP"/conf/examples/*.yaml; do
        run -0 fabric-policy check "$file" --format json
        is "$(json .problems)" "[]"
    done
}

@test "the shipped schema is the one that the tables give" {
    is "$(fabric-policy check --schema | jq .)" "$(cat "$TOP/conf/policy.schema.json")"
}

@test "the schema and the loader agree on good and bad files" {
    /usr/bin/python3 -c 'import jsonschema, yaml' || skip "python3-jsonschema is missing"
    good=("$TOP"/conf/*.yaml "$TOP"/conf/examples/*.yaml "$TOP"/tests/fuzz/corpus/policy/*)
    for file in "${good[@]}"; do
        fabric-policy check "$file"
    done
    is "$(schema_accepts "${good[@]}" | wc -l)" "${#good[@]}"
    schema_errors | cut -d'|' -f1 | split -l1 - bad.
    is "$(schema_accepts bad.*)" ""
}

@test "a rule that cannot reach mpirun's ranks as it does srun's draws a warning" {
    policy <<<'{mpirun: batch_env, rules: [{when: {program: lmp}, warn: x}, {when: {program: lmp, step: srun}, warn: x}]}'
    run -0 fabric-policy check "$BATS_TEST_TMPDIR/policy.yaml"
    has "rule rule-1 cannot see the ranks that mpirun starts"
    lacks rule-2
    policy <<<'rules: [{when: {stack: mpich}, env: {default: {LD_LIBRARY_PATH: /x}}}]'
    run -0 fabric-policy check "$BATS_TEST_TMPDIR/policy.yaml"
    has "under mpirun, LD_LIBRARY_PATH is set after the program was loaded"
}

@test "a policy that has busy_wait still loads" {
    policy <<<'{busy_wait: 2.5, rules: [{busy_wait: 0}]}'
    run -0 fabric-policy check "$BATS_TEST_TMPDIR/policy.yaml"
    has ": ok: 1 rule"
}
