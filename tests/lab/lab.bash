# A private Slurm whose nodes have emulated fabrics, for the tests, the benchmark
# and the demo. Source this with BUILD naming a build directory.
#
# All of it lives in $LAB. The programs are copied there, so that jobs can run as
# an ordinary user wherever the build is. LAB_PARENT names the directory in which
# $LAB is made, /tmp by default; every user must be able to reach it.

LAB_TOOLS=$(cd "${BASH_SOURCE[0]%/*}" && pwd)

# lab_create: make $LAB, with the built programs and an empty policy.
lab_create() {
    local file
    LAB=$(mktemp -d "${LAB_PARENT:-/tmp}/fabric-policy.XXXXXX") || return
    export LAB
    chmod 755 "$LAB"
    mkdir -m 755 "$LAB"/{bin,nodes,log}
    mkdir -m 1777 "$LAB/home"
    for file in .libs/{fabric_policy,libfabric-policy-preload}.so fabric-policy \
        fabric-policy-{probe,monitor,planner} tests/lab/{verbsim.so,fabrictest} \
        tests/lab/{hfi1sim.so,mpitest,mpitest-plain,mpitest-mpich,slow,stall}; do
        [ ! -e "$BUILD/$file" ] || install -m 755 "$BUILD/$file" "$LAB/bin/"
    done
    lab_policy </dev/null
}

# lab_policy <YAML: the site's policy, with the audit log in $LAB/log.
lab_policy() (
    audit="audit: {file: $LAB/log/%n.jsonl, syslog: false}"
    yaml=$(cat)
    umask 022
    case $yaml in
    \{*) echo "{$audit, ${yaml#\{}" ;;
    *) printf '%s\n' "$audit" "$yaml" ;;
    esac >"$LAB/policy.yaml"
)

# lab_plugin [ARGUMENT...]: enable the plugin. Later arguments win.
# shellcheck disable=SC2120 # the tests pass some
lab_plugin() {
    echo "optional $LAB/bin/fabric_policy.so policy=$LAB/policy.yaml" \
        "sysroot=$LAB/nodes/%n state=$LAB/state libexec=$LAB/bin" \
        "preload=$LAB/bin/libfabric-policy-preload.so $*" \
        >"$LAB/slurm/plugstack.conf"
}

lab_no_plugin() {
    : >"$LAB/slurm/plugstack.conf"
}

# lab_without_ucx: make $LAB/without-ucx, for mca_base_component_path. It has the components
# of the system's Open MPI, as a build without UCX would.
lab_without_ucx() {
    local dir
    dir=$(ompi_info --parsable --path pkglibdir | cut -d: -f3)
    mkdir -m 755 "$LAB/without-ucx" &&
        find "$dir/" -name 'mca_*.so' ! -name '*_uc[xt].so' -exec ln -s -t "$LAB/without-ucx" {} +
}

# lab_omnipath NODE CARD...: give a node idle hfi1 cards; see mknode.
lab_omnipath() {
    local node=$1
    shift
    rm -rf "$LAB/nodes/$node"
    NODE_INDEX=$((${node#n} - 1)) "$LAB_TOOLS/mknode" "$LAB/nodes/$node" "$@"
}

# lab_peak NODE: "peak=8 share=2 denied=0" for its cards since lab_omnipath.
lab_peak() {
    "$LAB_TOOLS/peak" "$LAB/nodes/$1" | cut -d' ' -f1-3
}

# lab_infiniband NODE ADAPTER...: give a node idle adapters; see verbsim/mknode.
lab_infiniband() {
    local node=$1
    shift
    rm -rf "$LAB/nodes/$node"
    "$LAB_TOOLS/verbsim/mknode" "$LAB/nodes/$node" "$@"
}

# lab_second_fabric NODE: after lab_infiniband, give it an Omni-Path card too. Only the
# plugin sees the card.
lab_second_fabric() {
    rm -rf "$LAB/nodes/$1/omnipath"
    "$LAB_TOOLS/mknode" "$LAB/nodes/$1/omnipath" 8
    ln -s ../../../omnipath/sys/class/infiniband/hfi1_0 "$LAB/nodes/$1/sys/class/infiniband/"
}

# lab_usage NODE: a line for each of its adapters, with the peaks since lab_infiniband:
# "mlx5_0 qps=36 denied_qps=0 ... rc_sent=4194304 ud_sent=0". One never opened has none.
lab_usage() {
    local adapter
    for adapter in "$LAB/nodes/$1"/sys/class/infiniband/mlx*; do
        echo "${adapter##*/} $(<"$adapter/sim/usage")"
    done
}

# lab_start: start Slurm, with the plugin; the MC_* settings are minicluster's. Under
# isolate each node has a network of its own, unless MC_NET=shared or the kernel has no bridges.
lab_start() {
    local env_file asan net=${MC_NET:-}
    if [[ -z $net && -n ${LAB_ISOLATED:-} && ${MC_NS:-} != 0 ]] &&
        unshare --net sh -c 'ip link add type bridge && ip link add type veth' 2>/dev/null; then
        net=private
    fi
    # A sanitized plugin needs ASan's runtime from the start of slurmstepd.
    asan=$(ldd "$LAB/bin/fabric_policy.so" | awk '/libasan/ { print $3 }')
    [ ! -f "$BUILD/asan/lib/${asan##*/}" ] || asan=$BUILD/asan/lib/${asan##*/} # see tests/run
    export ASAN_OPTIONS=verify_asan_link_order=0:detect_leaks=0:log_path=$LAB/home/sanitizer
    export UBSAN_OPTIONS=print_stacktrace=1:log_path=$LAB/home/sanitizer
    env_file=$(MC_NET=$net MC_SHM=shared MC_PRELOAD=$asan "$LAB_TOOLS/minicluster" up "$LAB/slurm" 3>&-) ||
        return
    # shellcheck source=/dev/null
    . "$env_file"
    lab_plugin
    lab_mpi_environment
}

# lab_start_verbs: lab_start, for jobs on lab_infiniband's adapters.
lab_start_verbs() {
    # The plugin opens libibverbs by name, to learn max_qp.
    mkdir -m 755 "$LAB/verbs"
    ln -s ../bin/verbsim.so "$LAB/verbs/libibverbs.so.1"
    VERBSIM_ROOT=$LAB/nodes/%n LD_LIBRARY_PATH=$LAB/verbs lab_start || return
    lab_verbs_environment
}

# lab_start_rsh: after lab_start and as root, let $LAB/bin/rsh reach every node. A login
# on nK has the variables in $LAB/slurm/nK/environment. They start as those of the lab's
# present settings that a real node would have in its files or would not need.
lab_start_rsh() {
    local dir
    install -m 755 "$LAB_TOOLS/rsh" "$LAB/bin/"
    for dir in "$LAB"/slurm/n[0-9]*; do
        {
            echo "PATH=$LAB/bin:${MC_PREFIX:-/usr}/bin:/usr/bin:/bin"
            env | grep -E '^(LAB|HOME|TMPDIR|SLURM_CONF|(HFI1|VERB)SIM_ROOT|(A|UB)SAN_OPTIONS|(FI|UCX|HWLOC)_\w+)='
        } | sed "s/%n/${dir##*/}/" >"$dir/environment"
        nsenter --target "$(<"$dir/slurmd.pid")" --mount --uts --net \
            "$LAB/bin/rsh" --serve "$dir" </dev/null >"$dir/rsh.out" 2>&1 3>&- || return
    done
}

# lab_sent NODE: the bytes that have left a node with a network of its own.
lab_sent() {
    cat "/sys/class/net/$1/statistics/rx_bytes" # the bridge's end of its link
}

lab_verbs_environment() {
    export VERBSIM_ROOT=$LAB/nodes/%n
    unset UCX_NET_DEVICES
    [ -n "${LAB_ISOLATED:-}" ] || export UCX_TLS=^tcp # it would listen on every interface
    # A peer may leave MPI_Finalize early, and would be retried for 8 seconds.
    export UCX_RC_TIMEOUT=20ms
    export UCX_IB_ROCE_REACHABILITY_MODE=all # there are no routes for UCX to look up
    export UCX_IB_PCI_RELAXED_ORDERING=off      # or it would follow the host's CPU
    export UCX_WARN_UNUSED_ENV_VARS=n
}

lab_mpi_environment() {
    export PATH=$LAB/bin:$PATH HOME=$LAB/home TMPDIR=$LAB/home
    export HFI1SIM_ROOT=$LAB/nodes/%n
    # Upstream's parameters. Debian's file excludes the ofi BTL, which hides the bug.
    export OMPI_MCA_mca_base_param_files=/dev/null
    export OMPI_MCA_pml_base_verbose=10 # says which PML won
    export OMPI_MCA_mpi_yield_when_idle=1 FI_PSM2_CONN_TIMEOUT=60 # for crowded CPUs
    export OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none
    export FI_{TCP,NET,UDP,SOCKETS}_IFACE="${MC_INTERFACE:-lo}" UCX_NET_DEVICES=${MC_INTERFACE:-lo}
    export HWLOC_COMPONENTS=-gl,-opencl # these would look for displays and GPUs
}

lab_destroy() {
    [ -n "${LAB:-}" ] || return 0
    [ ! -e "$LAB/slurm/slurm.conf" ] || "$LAB_TOOLS/minicluster" down "$LAB/slurm"
    rm -rf "$LAB"
}

# as_user COMMAND...: run it in the lab's home directory, and never as root.
as_user() (
    local drop=()
    [ "$(id -u)" != 0 ] || drop=(setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups)
    cd "$LAB/home" && exec "${drop[@]}" timeout -k 5 "${LAB_TIMEOUT:-120}" "$@" </dev/null 3>&-
)

# pml_of <OUTPUT: the PMLs that the ranks chose, such as "cm".
pml_of() {
    sed -n 's/.*select: component \([a-z0-9]*\) selected$/\1/p' | sort -u | paste -sd+
}
