#!/usr/bin/env bats
# Failures that sites have reported in public, where no other test has the case.

load ../lib

@test "Omni-Path: the two scalable-endpoint parameters are no remedy" {
    plan omnipath 2x25 stack=openmpi-4.1.1 OMPI_MCA_btl_ofi_disable_sep=1 OMPI_MCA_mtl_ofi_enable_sep=0
    is "$(var OMPI_MCA_btl)" ^openib,ofi
}

@test "Omni-Path: a module's own exclusions survive" {
    plan omnipath 2x48 stack=openmpi-4.1 OMPI_MCA_btl=^openib OMPI_MCA_pml=^ucx,yalla
    is "$(var OMPI_MCA_btl)|$(var OMPI_MCA_pml)" "^openib,ofi|"
}

@test "Omni-Path: a job that fails now and then, because others hold contexts" {
    node <<<'{cores: 36, devices: [{name: hfi1_0, driver: hfi1, contexts: 36, free_contexts: 30}]}'
    plan - 2x32 stack=openmpi-4.1.4 OMPI_MCA_btl=self,vader
    is "$(verdict) $(budget hfi1_contexts)" "adjust 30/32/30"
}

@test "Omni-Path: a site declares two endpoints for its MPICH" {
    policy <<<'rules: [{when: {stack: mpich}, stack: {endpoints: 2}}]'
    plan omnipath 1x24 stack=mpich
    is "$(verdict)" allow
    plan omnipath 1x25 stack=mpich
    is "$(verdict) $(suggestion)" "refuse layout 78 2x13"
}

@test "Omni-Path: a rank for each hardware thread, in a runtime that cannot share" {
    plan omnipath 1x128 stack=mpich PSM2_MULTI_EP=1 PSM2_DEVICES=self,shm,hfi
    is "$(verdict)" "refuse user_env 78"
    plan omnipath 1x1 stack=unknown
    is "$(verdict)" allow
}

@test "Omni-Path: one task that opens many endpoints, or is profiled, is admitted unchanged" {
    plan omnipath 3x1 stack=openmpi-4.0 OMPI_MCA_pml=cm OMPI_MCA_orte_precondition_transports=k
    is "$(verdict) $(json '.env + .warnings')" "allow []"
}

@test "Omni-Path: ranks are kept off a second card that is inactive" {
    node <<<'devices: [{name: hfi1_0, driver: hfi1, contexts: 68, state: down}, {name: hfi1_1, driver: hfi1, contexts: 68}]'
    plan - 2x8 stack=intelmpi
    is "$(var HFI_UNIT) $(budget hfi1_contexts)" "1 68/8/8"
}

@test "Omni-Path: udev has renamed the card" {
    node <<<'devices: [{name: opap129s0, driver: hfi1, contexts: 48}]'
    plan - 2x48 stack=openmpi-4.1
    is "$(verdict)" adjust
    warns "PSM2 finds only hfi1_N"
}

@test "Omni-Path: the site names psm2 where libfabric would take opx" {
    policy <<<'omnipath: {provider: psm2}'
    plan omnipath 2x2 stack=mpich
    is "$(var FI_PROVIDER)" psm2
    plan omnipath 2x60 stack=mpich FI_PROVIDER=opx
    is "$(var FI_PROVIDER)|$(var FI_OPX_CONTEXT_SHARING)|$(var PSM2_MULTI_EP)" "|1|"
}

@test "True Scale: launches on one node are held to their shares" {
    node <<<'{cores: 24, devices: [{name: qib0, driver: qib, contexts: 12}]}'
    plan - 2x4 stack=openmpi-1.4.5 --cores 4
    is "$(var PSM_SHAREDCONTEXTS_MAX)" 2
    [ -n "$(var OMPI_MCA_orte_precondition_transports)" ]
}

@test "InfiniBand: 256 ranks on an adapter are warned of doorbell pages" {
    policy <<<'infiniband: {ranks_per_adapter: 128}'
    plan connectx6 1x256 stack=openmpi-4.1
    is "$(verdict)" allow
    warns PF_LOG_BAR_SIZE
}

@test "InfiniBand: forced RC at scale is warned of where no known limit is passed" {
    node <<<'devices: [{name: mlx5_0, driver: mlx5}]'
    plan - 200x36 stack=mpich UCX_TLS=rc
    is "$(verdict)" allow
    warns "forces RC"
    plan connectx6 4x128 stack=intelmpi UCX_TLS=self,sm,rc_x
    is "$(verdict)" allow
    warns "forces RC"
    plan connectx6 4x64 stack=intelmpi UCX_TLS=self,sm,rc_x
    is "$(json .warnings)" "[]"
}

@test "InfiniBand: naming the IPoIB interface means TCP" {
    plan connectx6 2x1 stack=openmpi-4.1 UCX_NET_DEVICES=ibp193s0f0
    is "$(var OMPI_MCA_pml)" ""
    warns "names no active RDMA port"
}

@test "InfiniBand: a vendor's transport list goes only where a rule puts it" {
    policy <<<'rules: [{when: {stack: intelmpi, driver: mlx4, gpus: 0}, env: {default: {UCX_TLS: "rc,ud,sm,self"}}}]'
    plan connectx2 2x8 stack=intelmpi
    is "$(var UCX_TLS)" rc,ud,sm,self
    plan connectx2 2x8 stack=intelmpi --gpus 1
    is "$(var UCX_TLS)" ""
}

@test "fork: a profile reaches a machine that has the EFA provider but no fabric" {
    policy <<<'profiles: {forks: {env: {default: {RDMAV_FORK_SAFE: "1"}}}}'
    plan login 1x2 profile=forks
    is "$(var RDMAV_FORK_SAFE)" 1
}

@test "fork: programs whose workers crash get no false cure, and keep their warning" {
    plan connectx6 8x8 stack=openmpi-4.1 --gpus 8
    lacks FORK_SAFE
    lacks mpi_warn_on_fork
}

@test "Aries: one rank on a node is admitted, whatever its MDDs" {
    policy <"$TOP/conf/examples/aries.yaml"
    plan aries 2x1 stack=openmpi-4.1
    is "$(verdict) $(budget mdds)" "allow 2048/null/2028"
}

@test "Aries: a shared node is warned of, and openib is excluded" {
    plan aries 2x8 stack=openmpi-2.0 --cores 8
    is "$(var OMPI_MCA_btl)" ^openib
    warns --exclusive
}

@test "Slingshot: one node has no VNI" {
    plan slingshot 1x4 stack=openmpi-5.0
    warns --network=single_node_vni
}

@test "Slingshot: the cache monitor is the site's choice alone" {
    plan slingshot 2x4 stack=mpich
    is "$(var FI_MR_CACHE_MONITOR)" ""
    policy <"$TOP/conf/examples/mixed.yaml"
    plan slingshot 2x4 stack=mpich FI_MR_CACHE_MONITOR=disabled
    is "$(var FI_MR_CACHE_MONITOR)" null
    warns "no longer needed"
}
