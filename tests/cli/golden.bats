#!/usr/bin/env bats
# Whole plans for the sample nodes, against tests/golden/plans.

load ../lib
load ../golden/golden

STACKS=(openmpi-4.0 openmpi-4.1 openmpi-5.0 mpich intelmpi mvapich)

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    put . slurm.conf= policy.yaml= "plugstack.conf=optional fabric_policy.so tool=/TOOL preload=/PRELOAD"
    export SLURM_CONF=$PWD/slurm.conf
    POLICY=policy.yaml
}

# show NODE NODESxRANKS WORDS [OPTION...]: the case, its plan and its exit status, as JSON.
show() {
    local status=0
    echo "\"$*\""
    fabric-policy plan --policy "$POLICY" --node "$NODES/$1.yaml" --slurm 25.05 --format json \
        --nodes "${2%x*}" --ntasks-per-node "${2#*x}" --option "$3" "${@:4}" || status=$?
    echo "$status"
}

# each_stack NODE LAYOUT...
each_stack() {
    local stack layout
    for stack in "${STACKS[@]}"; do
        for layout in "${@:2}"; do show "$1" "$layout" "stack=$stack"; done
    done
}

# usual NODE CORES: each MPI on full nodes, programs without one, and each kind of step.
usual() {
    local kind
    each_stack "$1" "2x$2"
    show "$1" "2x$2" ""
    show "$1" "2x$2" stack=none
    show "$1" "1x$2" stack=openmpi-4.1
    for kind in batch interactive launcher exec; do show "$1" "2x$2" stack=openmpi-4.1 --step $kind; done
}

# plans NAME: compare what `show` has left in ./shown.
plans() {
    jq -r -L "$GOLDEN" 'include "render"; if type == "object" then indented
        elif type == "number" then select(. != 0) | "  exit status \(.)" else . end' shown >rendered
    golden "plans/$1" <rendered
}

@test "golden plans: Omni-Path" {
    {
        usual omnipath 48
        each_stack omnipath 2x24 2x96 2x200
        for words in strict observe off preload endpoints=2 fork=on; do
            show omnipath 2x48 "stack=openmpi-4.1,$words"
        done
        show omnipath 1x200 stack=openmpi-4.1
        show omnipath 2x12 stack=openmpi-4.1 --cores 12
        show omnipath 2x12 stack=openmpi-4.1 --cores 12 --exclusive
        show omnipath 3x40 stack=openmpi-4.1 --ntasks 100
        show omnipath 2x48 preload --step batch
        show omnipath 2x48 "" --container
        show omnipath 2x48 stack=openmpi-4.1 --memlock 64K
        for variable in OMPI_MCA_btl=^uct OMPI_MCA_btl=self,ofi OMPI_MCA_mtl=ofi OMPI_MCA_pml=ucx \
            FI_PROVIDER=opx PSM2_SHAREDCONTEXTS=0 PSM2_MULTI_EP=1 PSM2_SHAREDCONTEXT=1; do
            show omnipath 2x96 stack=openmpi-4.1 --env $variable
        done
    } >shown
    plans omnipath
}

@test "golden plans: two Omni-Path cards, and CN5000" {
    {
        usual omnipath-dual 48
        each_stack omnipath-dual 2x192
        show omnipath-dual 2x96 stack=mpich --rank 95
        show omnipath-dual 2x48 stack=openmpi-4.1 --env PSM2_MULTIRAIL=1
        show omnipath-dual 2x96 stack=openmpi-4.1 --env HFI_UNIT=1
        each_stack cn5000 2x64 2x128
    } >shown
    plans omnipath-others
}

@test "golden plans: InfiniBand and RoCE" {
    {
        usual connectx2 16
        usual connectx6 128
        each_stack connectx6 512x128
        show connectx6 2x4 stack=openmpi-5.0 --gpus 4
        show connectx6 2x128 stack=openmpi-4.1 --env UCX_TLS=tcp,self
        show connectx2 2x16 stack=openmpi-4.1,fork=off
        usual roce 64
    } >shown
    plans infiniband
}

@test "golden plans: Aries, Slingshot, EFA and no fabric" {
    {
        usual aries 68
        usual slingshot 128
        each_stack slingshot 2x600
        usual efa 192
        each_stack efa 2x300
        usual login 16
    } >shown
    plans other-fabrics
}

@test "golden plans: the example policies" {
    for example in aries:aries efa:efa infiniband:connectx6 mixed:omnipath-dual omnipath:omnipath \
        slingshot:slingshot; do
        POLICY=$TOP/conf/examples/${example%:*}.yaml
        echo "\"With ${POLICY#"$TOP"/}:\""
        for stack in openmpi-4.1 mpich; do show "${example#*:}" 4x48 stack=$stack --rank 47; done
        show "${example#*:}" 4x48 "" --step batch
    done >shown
    plans examples
}
