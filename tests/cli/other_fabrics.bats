#!/usr/bin/env bats
# Aries, Slingshot, EFA and True Scale.

load ../lib

MR=MPIR_CVAR_CH4_OFI_ENABLE_MR

@test "Aries: basic mode sets the MPI's own controls, and no FI_GNI variable" {
    plan aries 2x32 stack=openmpi-5.0.9
    is "$(var OMPI_MCA_pml) $(var OMPI_MCA_mtl)" "ob1 ^ofi"
    lacks FI_GNI
    plan aries 2x32 stack=mpich
    is "$(var ${MR}_VIRT_ADDRESS)$(var ${MR}_ALLOCATED)$(var ${MR}_PROV_KEY)" 111
    plan aries 2x32 stack=mpich ${MR}_ALLOCATED=0
    is "$(json .env)" "[]"
}

@test "Aries: MDDs are divided among the ranks if the site gives a budget, and never to zero" {
    plan aries 2x32 stack=openmpi-4.1
    is "$(var OMPI_MCA_btl_ugni_max_mem_reg)|$(budget mdds)" "|"
    policy <<<'gni: {mdd_budget: 2048}'
    plan aries 2x32 stack=openmpi-4.1
    is "$(var OMPI_MCA_btl_ugni_max_mem_reg) $(budget mdds)" "63 2048/null/2016"
    policy <<<'gni: {mdd_budget: 50}'
    plan aries 2x31 stack=openmpi-4.1
    is "$(verdict) $(suggestion)" "refuse layout 78 3x21"
    plan aries 2x31 stack=unknown
    is "$(var OMPI_MCA_btl_ugni_max_mem_reg)" ""
}

@test "Aries: scalable mode reports the keys per rank, and refuses when there are none" {
    policy <<<'gni: {mr_mode: scalable}'
    plan aries 2x68 stack=mpich
    is "$(var ${MR}_VIRT_ADDRESS) $(budget mr_keys)" "0 192/68/68"
    warns "each rank 2 registration keys"
    plan aries 2x193 stack=mpich
    is "$(verdict)" "refuse layout 78"
}

@test "Aries: a job is not refused over a mode or a BTL that it does not use" {
    policy <<<'gni: {mr_mode: scalable, mdd_budget: 300}'
    plan aries 2x272 stack=openmpi-4.1
    is "$(verdict)|$(budget mr_keys)" "allow|"
    plan aries 2x272 stack=openmpi-5.0.9
    is "$(verdict)" "refuse layout 78"
    plan aries 2x272 stack=mpich FI_PROVIDER=tcp
    is "$(verdict)|$(budget mr_keys)" "allow|"
    plan aries 2x300 stack=openmpi-4.1 OMPI_MCA_btl=self,vader,tcp
    is "$(verdict)|$(budget mdds)" "allow|"
}

@test "Slingshot: too many domains are refused before Slurm 25.05, and warned of after" {
    plan slingshot 2x510 stack=mpich SLINGSHOT_VNIS=1 --slurm 24.11
    is "$(verdict) $(budget cxi_rgids) $(json .warnings)" "allow 255/255/255 255/255/255 []"
    plan slingshot 2x256 stack=mpich,endpoints=2 --slurm 24.11
    is "$(verdict) $(suggestion)" "refuse layout 78 3x171"
    plan slingshot 2x511 stack=mpich --slurm 25.05
    is "$(verdict)" allow
    warns "relies on Slurm to share"
    # Slurm shares nothing while the CPUs fit the groups.
    plan slingshot 2x256 stack=mpich,endpoints=2 --slurm 25.05
    warns "the step will fail: 256 ranks x 2 domains need 512 resource groups"
    plan slingshot 2x600 stack=mpich,endpoints=2 --slurm 25.05
    warns "Slurm shares them by the step's CPUs"
    node <<<'{cores: 256, cpus: 512, devices: [{name: cxi0, driver: cxi, rgids: 255}]}'
    plan - 2x256 stack=mpich,endpoints=2 --slurm 25.05
    warns "relies on Slurm to share"
    plan slingshot 2x256 stack=mpich FI_CXI_DEVICE_NAME=cxi1 --slurm 24.11
    is "$(verdict)" "refuse layout 78"
}

@test "Slingshot: defaults that the site can change and the job can override" {
    plan slingshot 2x2 stack=mpich
    is "$(json '.env[].value')" "131072 12582912 12582912 hybrid"
    policy <<<'slingshot: {rx_match_mode: software, cq_size: keep, overflow_buffer_size: 1M}'
    plan slingshot 2x2 stack=mpich FI_CXI_REQ_BUF_SIZE=5
    is "$(json '.env[].value')" "1048576 software"
}

@test "Slingshot: hybrid matching is for several nodes, and takes at most 5% of the job's memory" {
    while read -r expected layout variables; do
        # shellcheck disable=SC2086 # several words
        plan slingshot "$layout" stack=mpich $variables
        is "$layout $variables: [$(var FI_CXI_RX_MATCH_MODE)]" "$layout $variables: [${expected#-}]"
    done <<'END'
- 1x128
hybrid 2x364
- 2x365
hybrid 2x10 SLURM_MEM_PER_NODE=14400
- 2x10 SLURM_MEM_PER_NODE=14399
hybrid 2x10 SLURM_MEM_PER_NODE=0
- 2x10 SLURM_MEM_PER_CPU=1000 SLURM_CPUS_ON_NODE=10
hybrid 2x10 SLURM_MEM_PER_CPU=1000 SLURM_CPUS_ON_NODE=20
hybrid 2x10 SLURM_MEM_PER_NODE=10000 FI_CXI_REQ_BUF_SIZE=2097152
END
    policy <<<'slingshot: {rx_match_mode: hybrid}'
    plan slingshot 1x2 stack=mpich SLURM_MEM_PER_NODE=100
    is "$(var FI_CXI_RX_MATCH_MODE)" hybrid
}

@test "Slingshot: each rank can have its nearest NIC" {
    policy <<<'slingshot: {devices: nearest}'
    plan slingshot 2x128 stack=mpich --rank 64
    is "$(var FI_CXI_DEVICE_NAME)" cxi1
    lacks '"name":"SLINGSHOT'
}

@test "EFA: the BTL goes when two queue pairs a rank do not fit, and then the step" {
    plan efa 2x128 stack=openmpi-4.1
    is "$(verdict) $(json .env)" "allow []"
    plan efa 2x129 stack=openmpi-4.1
    is "$(var OMPI_MCA_btl) $(budget efa_queue_pairs)" "^openib,ofi 256/258/129"
    plan efa 2x257 stack=mpich
    is "$(verdict) $(suggestion)" "refuse layout 78 3x172"
    plan efa 2x192 stack=openmpi-4.1,strict
    is "$(suggestion)" 3x128
}

@test "EFA: the NICs add up, and no InfiniBand rule applies" {
    policy <<<'infiniband: {regions: 10, queue_pairs: 10, devices: nearest}'
    node <<<'{copy_on_fork: yes, devices: [{name: a, driver: efa, max_qp: 256}, {name: b, driver: efa, max_qp: 256}]}'
    plan - 2x256 stack=openmpi-4.1 UCX_TLS=rc
    is "$(verdict) $(json .env) $(budget efa_queue_pairs)" "allow [] 256/256/256 256/256/256"
}

@test "a job that stays on TCP or in shared memory takes nothing from EFA or Slingshot" {
    while read -r layout words variables; do
        for node in efa slingshot; do
            # shellcheck disable=SC2086 # several words
            plan $node "$layout" "$words" $variables --slurm 24.11
            rest=$(json '.budgets + (.warnings | map(select(test("will use TCP, not the fabric") | not)))')
            is "$node $variables: $(verdict) $rest" "$node $variables: allow []"
        done
    done <<'END'
2x600 stack=openmpi-4.1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp
2x600 stack=mpich FI_PROVIDER=TCP
2x600 stack=intelmpi I_MPI_OFI_PROVIDER=tcp
1x600 stack=intelmpi I_MPI_FABRICS=shm
END
}

@test "Slingshot: on one node MPICH leaves the NICs alone, unless it is told not to" {
    plan slingshot 1x600 stack=mpich --slurm 24.11
    is "$(verdict) $(json .warnings)" "allow []"
    plan slingshot 1x600 stack=mpich MPICH_SINGLE_HOST_ENABLED=0 --slurm 24.11
    is "$(verdict)" "refuse layout 78"
}

@test "EFA: the BTL stays where the declared endpoints fit, and spare VCIs refuse nothing" {
    plan efa 2x200 stack=openmpi-4.1,endpoints=1
    is "$(verdict) $(budget efa_queue_pairs)" "allow 256/200/200"
    plan efa 2x200 stack=mpich-4.3 MPIR_CVAR_CH4_NUM_VCIS=2
    is "$(verdict)" allow
    plan efa 2x200 stack=mpich-4.1 MPIR_CVAR_CH4_NUM_VCIS=2
    is "$(verdict)" "refuse layout 78"
}

@test "EFA: an unknown limit refuses nothing" {
    node <<<'devices: [{name: a, driver: efa}]'
    plan - 2x999 stack=mpich
    is "$(verdict) $(budget efa_queue_pairs)" "allow null/999/999"
}

@test "True Scale: PSM2's variables are not used, and four ranks to a context is the limit" {
    node <<<'{cores: 12, devices: [{name: qib0, driver: qib, contexts: 12}]}'
    plan - 2x48 stack=openmpi-4.1
    is "$(verdict) $(budget qib_contexts)" "allow 12/12/12"
    lacks PSM2_
    plan - 2x49 stack=openmpi-4.1
    is "$(verdict)" "refuse layout 78"
}
