#!/usr/bin/env bats
# Fork safety and locked memory.

load ../lib

# kernel COPY_ON_FORK [DRIVER [HUGE_PAGES]]
kernel() {
    node <<<"{copy_on_fork: $1, huge_pages: ${3:-no}, devices: [{name: a, driver: ${2:-mlx5}}]}"
}

forks() {
    json '.env[] | select(.rule == "fork_safety") | "\(.name)=\(.value)"'
}

@test "auto protects only where the kernel does not" {
    kernel no
    plan - 2x2 stack=mpich
    is "$(forks)" IBV_FORK_SAFE=1
    plan - 2x2 stack=none
    is "$(forks)" ""
    kernel yes
    plan - 2x2 stack=mpich
    is "$(forks) $(json .warnings)" " []"
    plan - 2x2 stack=mpich IBV_FORK_SAFE=1
    is "$(forks)" ""
    warns "not needed"
}

# linux SERIES [COPY_ON_FORK [DRIVER]]
linux() {
    node <<<"{kernel: '$1', ${2:+copy_on_fork: $2,} devices: [{name: a, driver: ${3:-mlx5}}]}"
}

@test "a new kernel gets no protection whatever libibverbs says, but for EFA, which goes by that" {
    linux 5.12 no
    plan - 2x2 stack=mpich
    is "$(forks)" ""
    linux 5.12 no efa
    plan - 2x2 stack=mpich
    is "$(forks)" FI_EFA_FORK_SAFE=1
}

@test "an old kernel is protected only if it surely needs it, and its driver's yes is doubted" {
    linux 5.4 no
    plan - 2x2 stack=mpich
    is "$(forks)" IBV_FORK_SAFE=1
    for answer in yes ""; do
        linux 5.4 "$answer"
        plan - 2x2 stack=mpich
        is "$(forks)" ""
        plan - 2x2 stack=mpich IBV_FORK_SAFE=1
        is "$(json .warnings)" "[]"
        plan - 2x2 stack=mpich,fork=off
        warns "may corrupt"
        run fabric-policy doctor --node "$BATS_TEST_TMPDIR/node.yaml"
        has "Linux 5.4 may not copy"
    done
}

@test "the kernel's series is read from its release" {
    verbs_port "$BATS_TEST_TMPDIR/root" mlx5_0 mlx5_core
    put "$BATS_TEST_TMPDIR/root" proc/sys/kernel/osrelease=4.18.0-553.el8_10.x86_64
    run -0 fabric-policy node --sysroot "$BATS_TEST_TMPDIR/root" --format json
    is "$(json '.kernel | tojson')" '"4.18"'
}

@test "auto holds back where there are huge pages, and on Omni-Path" {
    kernel no mlx5 yes
    plan - 2x2 stack=mpich
    is "$(forks)" ""
    kernel no hfi1
    plan - 2x2 stack=mpich
    is "$(forks)" ""
}

@test "on protects, and says what that can cost" {
    kernel yes
    plan - 2x2 stack=none,fork=on
    is "$(forks)" IBV_FORK_SAFE=1
    warns "can only crash children"
    kernel no mlx5 yes
    plan - 2x2 fork=on
    warns RDMAV_HUGEPAGES_SAFE=1
}

@test "off unsets, and keep does nothing" {
    kernel no
    plan - 2x2 fork=off IBV_FORK_SAFE=0 RDMAV_FORK_SAFE=1 RDMAV_HUGEPAGES_SAFE=1
    is "$(forks)" "IBV_FORK_SAFE=null RDMAV_FORK_SAFE=null RDMAV_HUGEPAGES_SAFE=null"
    warns corrupt
    policy <<<'fork_safety: keep'
    plan - 2x2 stack=mpich
    is "$(forks)" ""
}

@test "the forms of 0 that mean on are flagged" {
    kernel no
    for variable in IBV_FORK_SAFE=0 RDMAV_FORK_SAFE=no RDMAV_HUGEPAGES_SAFE=0 CXI_FORK_SAFE=0; do
        plan - 2x2 stack=mpich $variable
        warns "$variable can mean on"
    done
}

@test "EFA has its own switch, and its conflicts with huge pages" {
    kernel no efa
    plan - 2x2 stack=mpich
    is "$(forks)" FI_EFA_FORK_SAFE=1
    plan - 2x2 stack=mpich FI_EFA_USE_HUGE_PAGE=1
    is "$(forks)" ""
    plan - 2x2 stack=mpich IBV_FORK_SAFE=1 RDMAV_HUGEPAGES_SAFE=1
    warns "makes the EFA provider fail"
}

@test "Slingshot has its own switches" {
    kernel no cxi yes
    plan - 2x2 stack=mpich
    is "$(forks)" "CXI_FORK_SAFE=1 CXI_FORK_SAFE_HP=1"
    node <<<'devices: [{name: cxi0, driver: cxi}]'
    plan - 2x2 stack=mpich
    is "$(forks)" ""
}

@test "the HP-MPI profile aligns memory and leaves fork safety to the library" {
    policy <"$TOP/conf/examples/hp-mpi.yaml"
    plan connectx2 2x2 profile=hp-mpi
    is "$(var MPI_PAGE_ALIGN_MEM)|$(forks)" "1|"
}

@test "a small hard limit on locked memory gets a warning with the cure" {
    plan connectx6 2x2 stack=mpich --memlock 64K
    warns LimitMEMLOCK=infinity
    plan connectx6 2x2 stack=mpich --memlock 4G
    is "$(json .warnings)" "[]"
    plan efa 2x2 stack=mpich --memlock 4G
    warns LimitMEMLOCK=infinity
    plan connectx6 2x2 stack=none --memlock 64K
    is "$(json .warnings)" "[]"
}
