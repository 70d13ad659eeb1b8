#!/usr/bin/env bats
# What tests/oracle/run has measured with real MPI, kept as tests of the plan.

# node FREE [FREE]: cards of 2 contexts each, with so many free.
node() {
    local unit=0 free
    echo devices:
    for free; do
        echo "  - {name: hfi1_$((unit++)), driver: hfi1, contexts: 2, free_contexts: $free}"
    done
} >"$BATS_TEST_TMPDIR/node.yaml"

setup() {
    policy=$BATS_TEST_TMPDIR/policy.yaml
    : >"$policy"
    node 2
}

# plan STACK NODES RANKS-PER-NODE [OPTION...]
plan() {
    run "$BUILD/fabric-policy" plan --policy "$policy" --node "$BATS_TEST_TMPDIR/node.yaml" \
        --option "stack=$1" --nodes "$2" --ntasks-per-node "$3" --format json "${@:4}"
    echo "$output"
}

holds() {
    jq -e "def set(\$name): [.env[] | select(.name == \$name).value][0];
           def warns(\$text): any(.warnings[]; contains(\$text)); $1" <<<"$output"
}

@test "ob1 keeps the ofi BTL between nodes by sharing contexts" {
    plan openmpi-4.1 2 8 --env OMPI_MCA_pml=ob1
    holds '.verdict == "adjust" and .budgets[0].after == 2'
    holds 'set("PSM2_MULTI_EP") == "0" and set("OMPI_MCA_btl") == null'
}

@test "ob1 is told when it loses the ofi BTL" {
    plan openmpi-4.1 2 9 --env OMPI_MCA_pml=ob1
    holds '(set("OMPI_MCA_btl") | test("^\\^.*ofi")) and warns("will use TCP")'
}

@test "ob1 on one node aborts if only some ranks have the ofi BTL" {
    echo 'mode: strict' >"$policy"
    plan openmpi-4.1 1 4 --env OMPI_MCA_pml=ob1
    holds '.verdict == "refuse"'
}

@test "ob1 on one node runs if no rank has the ofi BTL" {
    echo 'mode: strict' >"$policy"
    node 0
    plan openmpi-4.1 1 4 --env OMPI_MCA_pml=ob1
    holds '.verdict == "allow" and warns("the ofi BTL will find no")'
}

@test "the psm2 MTL on one node runs beside an ofi BTL that is short" {
    echo 'omnipath: {ofi_btl: keep}' >"$policy"
    plan openmpi-4.1 1 4
    holds '.verdict == "allow" and warns("runs without it") and (warns("will fail") | not)'
}

@test "but without osc/pt2pt its windows abort" {
    echo 'omnipath: {ofi_btl: keep}' >"$policy"
    plan openmpi-4.1 1 4 --env OMPI_MCA_osc=^ucx,pt2pt
    holds '.verdict == "allow" and warns("one-sided calls that use it will fail")'
}

@test "the ofi MTL on one node gives way to ob1 if the card is full" {
    node 0
    plan openmpi-4.1 1 3 --env OMPI_MCA_mtl=ofi --env PSM2_DEVICES=self,shm,hfi
    holds '.verdict != "refuse" and warns("the ofi MTL will find no")'
    plan openmpi-4.1 1 3 --env OMPI_MCA_mtl=ofi --env PSM2_DEVICES=self,shm,hfi --env OMPI_MCA_pml=cm
    holds '.refusal.code == "busy"'
}

@test "libfabric on one node can do without the card" {
    plan openmpi-4.1 1 9 --env OMPI_MCA_mtl=ofi
    holds 'set("PSM2_DEVICES") == "self,shm" and (set("OMPI_MCA_btl") | test("^\\^.*ofi"))'
    plan mpich 1 9
    holds 'set("PSM2_DEVICES") == "self,shm" and .budgets[0].after == 0'
}

@test "Intel MPI is kept off the card by its own switch" {
    plan intelmpi 1 9
    holds 'set("I_MPI_FABRICS") == "shm" and set("PSM2_DEVICES") == null'
}

@test "Intel MPI hangs on a PSM2 without a card, so it gets its own switch or is told" {
    plan intelmpi 1 3 --env PSM2_DEVICES=self,shm
    holds 'set("I_MPI_FABRICS") == "shm" and .warnings == []'
    plan intelmpi 1 3 --env PSM2_DEVICES=self,shm --env I_MPI_FABRICS=ofi
    holds 'warns("I_MPI_FABRICS=shm")'
    plan intelmpi 1 3 --env PSM2_DEVICES=self,shm --env I_MPI_FABRICS=shm
    holds '.warnings == []'
}

@test "Open MPI 5's ofi BTL takes no context with PSM2_MULTI_EP=0" {
    node 1
    plan openmpi-5.0 2 1 --env OMPI_MCA_mtl=ofi --env PSM2_MULTI_EP=0
    holds '.verdict == "allow" and .budgets[0].before == 1'
}

@test "Open MPI 5 hangs with two libfabric endpoints and no card" {
    plan openmpi-5.0 1 2 --env OMPI_MCA_mtl=ofi --env PSM2_DEVICES=self,shm
    holds 'set("OMPI_MCA_btl") | test("^\\^.*ofi")'
}

@test "each rank is given one of two cards" {
    node 2 2
    plan openmpi-4.1 2 4 --env OMPI_MCA_mtl=ofi --rank 0
    holds '[.budgets[].after] == [2, 2] and set("HFI_UNIT") == "0"'
    plan openmpi-4.1 2 4 --env OMPI_MCA_mtl=ofi --rank 3
    holds 'set("HFI_UNIT") == "1"'
}

@test "a lone rank that loses the ofi BTL gets pt2pt, having no shared-memory BTL" {
    node 0
    echo "osc = ^ucx,pt2pt" >"$BATS_TEST_TMPDIR/params"
    plan openmpi-4.1 1 1 --env "OMPI_MCA_mca_base_param_files=$BATS_TEST_TMPDIR/params"
    holds '(set("OMPI_MCA_btl") | test("^\\^.*ofi")) and set("OMPI_MCA_osc") == "^ucx"'
}

@test "off the card, windows over the ofi BTL hang, so it goes if they would use it" {
    plan openmpi-4.1 1 2 --env PSM2_DEVICES=self,shm --env OMPI_MCA_osc=^ucx,pt2pt
    holds 'set("OMPI_MCA_btl") | test("^\\^.*ofi")'
    plan openmpi-4.1 1 2 --env PSM2_DEVICES=self,shm
    holds 'set("OMPI_MCA_btl") == null'
}

@test "with one endpoint allowed, a kept BTL and the ofi MTL count as one" {
    echo 'omnipath: {ofi_btl: keep}' >"$policy"
    plan openmpi-4.1 2 2 --env PSM2_MULTI_EP=0 --env OMPI_MCA_mtl=ofi
    holds '.verdict == "allow" and .budgets[0].after == 2 and warns("would take it")'
}

@test "a lone rank survives an ofi MTL that finds no context" {
    echo 'omnipath: {ofi_btl: keep}' >"$policy"
    node 0 2
    plan openmpi-5.0 1 1 --env PSM2_MULTIRAIL=1 --env OMPI_MCA_mtl=ofi
    holds '.verdict == "allow" and warns("runs without it")'
}

@test "a script keeps an ofi BTL that Open MPI 5 would need for windows, if the node has room" {
    local job=(--cores 2 --env "OMPI_MCA_btl=self,vader,ofi")
    echo 'cores: 4' >>"$BATS_TEST_TMPDIR/node.yaml"
    plan unknown 2 1 --cores 2 --env OMPI_MCA_btl=self,vader,tcp,ofi --env OMPI_MCA_osc=^rdma
    holds 'set("OMPI_MCA_btl") == "self,vader,tcp"'
    plan unknown 2 1 "${job[@]}"
    holds 'set("OMPI_MCA_btl") == null'
    plan unknown 2 2 "${job[@]}"
    holds 'set("OMPI_MCA_btl") == "self,vader" and warns("under Open MPI 5, one-sided calls")'
}

@test "ranks that share by themselves as far as the driver allows are warned, not refused" {
    node 2 2
    plan intelmpi 2 6 --env PSM2_MAX_CONTEXTS_PER_JOB=1
    holds '.verdict == "allow" and warns("if this libpsm2 is one that crashes")'
    plan intelmpi 2 9 --env PSM2_MAX_CONTEXTS_PER_JOB=1
    holds '.verdict == "refuse"'
    echo 'omnipath: {max_ranks_per_context: 2}' >"$policy"
    plan intelmpi 2 6 --env PSM2_MAX_CONTEXTS_PER_JOB=1
    holds '.verdict == "refuse"'
}
