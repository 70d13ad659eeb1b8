#!/usr/bin/env bats
# The other fabrics through srun, on made-up sysfs trees.

load cluster

# only: leave n1 without its Omni-Path card, as $ROOT.
only() {
    ROOT=$LAB/nodes/n1
    rm -r "$ROOT/sys/class/infiniband"
    lab_policy <<<"{messages: quiet, ${1:-}}"
    unset UCX_NET_DEVICES OMPI_MCA_btl_tcp_if_include
}

# sees STACK TASKS NAME...: the values that the last of n1's tasks gets. SPAN adds nodes.
sees() {
    # shellcheck disable=SC2016 # for the task's shell
    job srun -w n1 -N "${SPAN:-1}" -O --ntasks-per-node "$2" --fabric-policy="stack=$1" \
        sh -c '[ $SLURM_PROCID != $(($0 - 1)) ] || printenv "$@" || :' "${@:2}"
    echo "${lines[*]}"
}

@test "ConnectX-6 under Open MPI 4.0: regions, segments, UCX, and no TCP on IPoIB" {
    only
    sed 's/^  ports: .*/  ports: [mlx5_0]/; 1a messages: quiet' "$TOP/conf/examples/infiniband.yaml" | lab_policy
    verbs_port "$ROOT" mlx5_0 mlx5_core
    verbs_port "$ROOT" mlx5_1 mlx5_core Ethernet
    put "$ROOT/sys/class/net" ibp1/type=32 eth0/type=1
    is "$(SPAN=2 sees openmpi-4.0.5 8 UCX_RCACHE_MAX_REGIONS OMPI_MCA_{coll_tuned_use_dynamic_rules,pml,btl,btl_tcp_if_exclude} \
        UCX_NET_DEVICES NCCL_IB_HCA)" "12276 1 ucx ^openib 127.0.0.1/8,sppp,ibp1 mlx5_0:1 =mlx5_0:1"
}

@test "ConnectX-2: no openib unasked, a cap for the table, and fork safety on a kernel that needs it" {
    only
    verbs_port "$ROOT" mlx4_0 mlx4_core
    put "$ROOT" sys/class/infiniband/mlx4_0/hca_type=MT26428 'proc/meminfo=MemTotal: 67108864 kB' \
        sys/module/mlx4_core/parameters/{log_num_mtt=20,log_mtts_per_seg=0}
    is "$(sees openmpi-4.0.0 4 OMPI_MCA_{pml,btl_openib_allow_ib})" ""
    is "$(sees mpich 4 UCX_RCACHE_MAX_SIZE)" $((((262144 * $(getconf PAGESIZE)) - (128 << 20)) * 3 / 8))
    is "$(sees openmpi-4.0.0,fork=on 1 IBV_FORK_SAFE)" 1
    is "$(IBV_FORK_SAFE=0 sees openmpi-4.0.0,fork=off 1 IBV_FORK_SAFE)" ""
}

@test "a node with no card gets no variable and no message" {
    only
    lab_policy <<<'messages: verbose'
    job srun -w n1 -n2 --fabric-policy=stack=openmpi-4.0 printenv FABRIC_POLICY_APPLIED
    is "$(count fabric-policy) $(log '.env + .warnings')" "0 []"
}

@test "a program with no sign of MPI gets no message, though the log has the warning" {
    only
    verbs_port "$ROOT" mlx5_0 mlx5_core InfiniBand "1: DOWN"
    lab_policy </dev/null
    job env LOADEDMODULES=intel-compilers/2024 srun -w n1 -n2 python3 -c 1
    is "$status $output" "0 "
    [[ $(log '.warnings') == *"no infiniband port is active"* ]]
    job env LOADEDMODULES=OpenMPI/4.1.4 srun -w n1 -n2 python3 -c 1
    has "no infiniband port is active"
}

@test "libibverbs is asked in a child and only when needed, so one that hangs costs only its answer" {
    only
    verbs_port "$ROOT" mlx5_0 mlx5_core
    stall "$(readlink -f "$(cc -print-file-name=libibverbs.so.1)")"
    job srun -w n1 true
    run -1 grep "libibverbs did not answer" "$LAB/slurm/n1/slurmd.log"
    is "$(sees mpich 1 FI_PROVIDER IBV_FORK_SAFE)" ^psm3
    grep "libibverbs did not answer" "$LAB/slurm/n1/slurmd.log"
}

@test "the kernel's answer about copy-on-fork is remembered" {
    only
    verbs_port "$ROOT" mlx5_0 mlx5_core
    before=$(sees mpich 1 IBV_FORK_SAFE)
    stall "$(readlink -f "$(cc -print-file-name=libibverbs.so.1)")"
    is "$(sees mpich 1 IBV_FORK_SAFE)" "$before"
    is "$(log '"\(.missed):\(.inputs.node.copy_on_fork | type)"')" "null:boolean null:boolean"
}

@test "Aries: the MDD budget, and refusal without keys" {
    only 'gni: {mdd_budget: 100}'
    mkdir -p "$ROOT/sys/class/gni/kgni0"
    is "$(sees openmpi-4.1 8 OMPI_MCA_btl_ugni_max_mem_reg OMPI_MCA_pml)" "10 ob1"
    lab_policy <<<'gni: {mr_mode: scalable}'
    job srun -w n1 -O -n193 --fabric-policy=stack=mpich true
    is "$status" 78
}

@test "Slingshot: defaults, a NIC for each rank, resource groups and the VNI" {
    only 'slingshot: {devices: nearest, rx_match_mode: hybrid}'
    cxi_nic "$ROOT" cxi0 4 0
    cxi_nic "$ROOT" cxi1 4
    is "$(sees openmpi-5.0 4 FI_CXI_{RX_MATCH_MODE,DEVICE_NAME})" "hybrid cxi1"
    lab_policy </dev/null
    job srun -w n1 -n5 --fabric-policy=stack=openmpi-5.0 true
    has "5 resource groups"
    job srun -w n1 -n2 --fabric-policy=stack=openmpi-5.0 true
    is "$(count single_node_vni)" 1
    job env SLINGSHOT_VNIS=7 srun -w n1 -n2 --fabric-policy=stack=openmpi-5.0 printenv SLINGSHOT_VNIS
    is "${lines[*]}" "7 7"
}

@test "EFA: the BTL goes, then the step is refused" {
    only 'efa: {queue_pairs: 8}'
    verbs_port "$ROOT" rdmap1 efa Unknown
    is "$(sees openmpi-4.1 5 OMPI_MCA_btl)" ^openib,ofi
    job srun -w n1 -n9 --fabric-policy=stack=openmpi-4.1 true
    is "$status" 78
    has "--ntasks=9 --ntasks-per-node=5"
}

@test "PSM3 gets the local rank count" {
    only
    verbs_port "$ROOT" irdma0 ice Ethernet
    is "$(sees intelmpi 3 MPI_LOCALRANKID MPI_LOCALNRANKS)" "2 3"
}
