#!/usr/bin/env bats
# The policy's node types in check, plan and doctor.

load ../lib

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    install -m 644 /dev/stdin policy.yaml <<'END'
node_types:
  - name: small
    nodes: "n[001-400]"
    partitions: [main]
    node: {cores: 8, devices: [{name: hfi1_0, driver: hfi1, contexts: 8, free_contexts: 0, link_gbps: 100}]}
  - name: large
    nodes: ["r[1-2]n[8-12]", fat]
    partitions: [main, fat]
    node: {cores: 8, devices: [{name: hfi1_0, driver: hfi1, contexts: 32}]}
END
}

# on OPTION...: "TYPE=VERDICT" for each plan of 8 ranks of Open MPI.
on() {
    run --separate-stderr fabric-policy plan --policy policy.yaml --option stack=openmpi-4.1 \
        --nodes 2 --ntasks-per-node 8 --format json "$@"
    json '"\(.node_type)=\(.verdict)"'
}

# typed HOSTS: a policy of one type, called a.
typed() {
    echo "node_types: [{name: a, nodes: \"$1\", node: {devices: []}}]" >policy.yaml
}

@test "plan and its sweep work from a partition or a node's name" {
    is "$(on --partition main)|$(on --partition fat)" "small=adjust large=allow|large=allow"
    is "$(on --node-name n400)|$(on --node-name r2n10 --partition main)" "small=adjust|large=allow"
    run -0 fabric-policy plan --policy policy.yaml --option stack=openmpi-4.1 --partition main --sweep
    output=$(tr -s ' ' <<<"$output")
    has "Node type small, such as n001:" "1-4 allow" "Node type large, such as fat:" "1-16 allow"
    run -78 fabric-policy plan --policy policy.yaml --option stack=openmpi-4.1,strict --partition main --nodes 2 --ntasks 16
    run -0 fabric-policy plan --policy policy.yaml --partition gpu --ntasks 1
    has "no node type for gpu, so the plan is for this host"
    is "$(on --partition main --node "$NODES/omnipath.yaml")" null=allow
}

@test "a rule can test the type, and a node of no type matches none" {
    echo 'rules: [{when: {node_type: "s*"}, refuse: not here}]' >>policy.yaml
    is "$(on --partition main)" "small=refuse large=allow"
    is "$(on --node-name n401 --node "$NODES/omnipath.yaml")" null=allow
    sed -i 's/"s\*"/smal/' policy.yaml
    run -0 fabric-policy check policy.yaml
    has 'policy.yaml:10:' 'there is no node type "smal" (did you mean "small"?)'
}

@test "host lists are read as Slurm reads them" {
    while read -r list members others; do
        typed "$list"
        for name in ${members//,/ }; do is "$list $name $(on --node-name "$name")" "$list $name a=allow"; done
        for name in ${others//,/ }; do
            is "$list $name $(on --node-name "$name" --node "$NODES/login.yaml")" "$list $name null=allow"
        done
    done <<'END'
n[8-11] n8,n9,n10,n11 n08,n7,n12,n,m9
n[08-100],x n08,n99,n100,x n8,n099,x1
n1[0-2,5] n10,n12,n15 n1,n13,n2
r[1-2]n[1,3]-ib r1n1-ib,r2n3-ib r1n2-ib,r3n1-ib,r1n1
END
}

@test "check gives the file and line of a type that is malformed" {
    while IFS='|' read -r list message; do
        typed "$list"
        run -1 fabric-policy check policy.yaml
        has "policy.yaml:1:31: " "$message"
    done <<'END'
n[1-4|a [ is not closed
n[4-1]|rising ranges
n[]|rising ranges
n*|only letters, digits
a,,b|a name is empty
n[1-99999999999999999]|a number is too long
r[1-999]n[1-999]x|the limit of 100,000 ranges
END
    printf 'node_types:\n- {name: a, nodes: a, node: {devices: [{name: x}]}}\n- {name: a, nodes: b, node: {cors: 1}}\n' >policy.yaml
    run -1 fabric-policy check policy.yaml
    has "2:40: a device needs a name and a driver" '3:3: there is already a node type called "a"' 'did you mean "cores"'
}

@test "types that overlap fail check, across drop-ins too, but not a launch" {
    mkdir policy.d
    echo 'node_types: [{name: new, nodes: "n[399-450],r1n9", node: {devices: []}}]' >policy.d/new.yaml
    run -1 fabric-policy check policy.yaml
    has "policy.d/new.yaml:1:33: node type new: n[399-400] are already of type small, at policy.yaml:2" \
        "r1n9 is already of type large"
    is "$(on --node-name n400 --node "$NODES/omnipath.yaml")" small=allow
}

@test "the printed policy keeps its types" {
    fabric-policy check --print policy.yaml >printed.yaml
    mv printed.yaml policy.yaml
    run -0 fabric-policy check policy.yaml
    has "2 node types"
    is "$(on --partition main)" "small=adjust large=allow"
}

# nhc STATUS NODE <DEVICES: doctor's line for a node health check.
nhc() {
    echo "{cores: 8, devices: [$(cat)]}" >node.yaml
    SLURMD_NODENAME=$2 run "-$1" fabric-policy doctor --one-line --policy "$PWD/policy.yaml" --node node.yaml
}

@test "doctor fails a node that lacks what its type has" {
    card='name: hfi1_0, driver: hfi1'
    nhc 1 n001 <<<''
    is "$output" "fail: node-type: unlike its type small: hfi1_0 port 1 is missing"
    nhc 1 n001 <<<"{$card, contexts: 4}"
    has "has 4 contexts, not 8"
    nhc 1 n001 <<<"{$card, contexts: 8, link_gbps: 25}"
    has "has 25 Gb/s, not 100"
    nhc 0 n001 <<<"{$card, contexts: 8, link_gbps: 100}"
    nhc 0 n001 <<<"{$card, contexts: 16}"
    nhc 0 other <<<''
    SLURMD_NODENAME=n001 run fabric-policy doctor --policy "$PWD/policy.yaml" --node "$NODES/omnipath-dual.yaml"
    has "hfi1_1 port 1 is active as well"
}

@test "a typing error in the policy fails no node's health check, and hides no dead port" {
    echo 'mpirn: agent' >>policy.yaml
    nhc 0 n001 <<<''
    nhc 1 n001 <<<'{name: hfi1_0, driver: hfi1, state: down}'
    has "fail: port-state: "
}

# each VARIABLE HOSTS OPTION...: its value on each type of a step over those nodes.
each() {
    run --separate-stderr fabric-policy plan --policy policy.yaml --format json --node-name "${@:2}"
    json "[.env[] | select(.name == \"$1\")][0].value"
}

@test "all nodes of a step drop the ofi BTL if one of its types must, and only then" {
    step=(--option stack=openmpi-4.1 --ntasks-per-node 8)
    is "$(each OMPI_MCA_btl n001,fat "${step[@]}")" "^openib,ofi ^openib,ofi"
    is "$(each OMPI_MCA_btl 'r1n[8-9]' "${step[@]}")" null
    # One node of no type leaves each to itself.
    is "$(each OMPI_MCA_btl n001,fat,other "${step[@]}")" "^openib,ofi null"
}

@test "all nodes of a step give up RC if one of its types must" {
    policy <<'END'
node_types:
  - {name: a, nodes: "a[1-99]", node: {cores: 32, devices: [{name: mlx5_0, driver: mlx5, max_qp: 262144, dc: true}]}}
  - {name: b, nodes: b, node: {cores: 32, devices: [{name: mlx5_0, driver: mlx5, max_qp: 1024, dc: false}]}}
END
    step=(--option stack=mpich --ntasks-per-node 32)
    is "$(each UCX_TLS 'a[1-4]' "${step[@]}")" null
    read -r on_a on_b <<<"$(each UCX_TLS 'a[1-3],b' "${step[@]}")"
    is "$on_a" "$on_b"
    [ "$on_a" != null ]
}

@test "on EFA, all nodes drop the ofi BTL if the least of their types must" {
    policy <<'END'
node_types:
  - {name: a, nodes: 'a[1-2]', node: {cores: 64, devices: [{name: e, driver: efa, max_qp: 256}]}}
  - {name: b, nodes: b, node: {cores: 64, devices: [{name: e, driver: efa, max_qp: 100}]}}
END
    step=(--option stack=openmpi-4.1 --ntasks-per-node 64)
    is "$(each OMPI_MCA_btl 'a[1-2]' "${step[@]}")" null
    is "$(each OMPI_MCA_btl 'a1,b' "${step[@]}")" "^openib,ofi ^openib,ofi"
}

@test "an MPI step is told of a port that its node has lost, and of nodes on another fabric" {
    lost=(fabric-policy plan --policy policy.yaml --node-name n001 --node "$NODES/login.yaml" --nodes 2 --ntasks 2)
    run -0 "${lost[@]}" --option stack=mpich
    has "hfi1_0 port 1 is missing, unlike on other nodes of type small"
    run -0 "${lost[@]}" -- true
    lacks missing
    echo '  - {name: ib, nodes: i1, node: {cores: 8, devices: [{name: mlx5_0, driver: mlx5}]}}' >>policy.yaml
    run -0 fabric-policy plan --policy policy.yaml --node-name n001,i1 --ntasks 2 --option stack=mpich
    has "nodes of type ib are not on this node's omnipath fabric"
}
