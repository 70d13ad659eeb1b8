# Inside site-vm, under isolate: the lab, with Slurm as sites run it and an NFS
# server whose cable can be pulled. Source lab.bash first.

if [ -z "${SITE_CGROUP:-}" ]; then
    echo "site.bash changes mounts and cgroups, so it runs only inside site-vm" >&2
    exit 2
fi

# The same directory, as the node mounts it and as the server holds it.
NFS=/srv/nfs
NFS_EXPORT=/srv/export

# site_start: start NFS, and one node that confines its jobs in cgroups and gives
# each a /tmp and a /dev/shm of its own. That would hide a lab in /tmp.
site_start() {
    local version=v2 names=
    [ "$SITE_CGROUP" != v1 ] || version=v1
    # From 26.05 a job's cgroup is otherwise named by its SLUID, and job_cgroups would miss it.
    [[ $("${MC_PREFIX:-/usr}/sbin/slurmd" -V) == *\ 2[2-5].* ]] || names=CgroupJobIdPaths=yes
    nfs_start || return
    LAB_PARENT=/srv lab_create
    mkdir -m 755 "$LAB/slurm" /srv/jobs
    printf '%s\n' AutoBasePath=true BasePath=/srv/jobs >"$LAB/slurm/job_container.conf"
    MC_NET=shared MC_NODES=1 MC_NODE_SPEC=CPUs=1 MC_START_TIMEOUT=120 MC_CGROUP_CONF="CgroupPlugin=cgroup/$version
$names
IgnoreSystemd=yes
ConstrainCores=yes
ConstrainRAMSpace=yes
ConstrainSwapSpace=yes
ConstrainDevices=yes
MinRAMSpace=30" MC_CONF="ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup,task/affinity
JobAcctGatherType=jobacct_gather/cgroup
PrologFlags=Contain
JobContainerType=job_container/tmpfs
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=500
UnkillableStepTimeout=30" lab_start
}

# job_cgroups: those that Slurm made for jobs and has not removed.
job_cgroups() {
    find /sys/fs/cgroup -type d -name 'job_*' -prune
}

# nfs_start: a kernel NFS server in a network of its own, mounted hard on $NFS.
# nocto and the long attribute cache keep a directory known while its server is dead.
# bats would wait for a daemon that held its descriptor 3 or 4.
nfs_start() (
    local server=198.51.100.1 client=198.51.100.2
    PATH=$SITE_PACKAGES/usr/sbin:$SITE_PACKAGES/sbin:$PATH
    export LD_LIBRARY_PATH=$SITE_PACKAGES/usr/lib/x86_64-linux-gnu:$SITE_PACKAGES/lib/x86_64-linux-gnu
    mkdir -p "$NFS" "$NFS_EXPORT" /var/lib/nfs/{v4recovery,rpc_pipefs} &&
        touch /var/lib/nfs/{etab,rmtab} &&
        mount -t tmpfs -o mode=755 export "$NFS_EXPORT" &&
        ip netns add server &&
        ip link add cable up type veth peer name cable netns server &&
        ip address add $client/24 dev cable &&
        ip -n server address add $server/24 dev cable &&
        ip -n server link set cable up &&
        ip -n server link set lo up &&
        ip netns exec server sh -ec "
            mount -t nfsd nfsd /proc/fs/nfsd
            exportfs -i -o rw,no_root_squash,no_subtree_check,fsid=0,insecure $client:$NFS_EXPORT
            rpc.mountd -N 3
            rpc.nfsd -N 3 --grace-time 10 2" 3>&- 4>&- &&
        mount -i -t nfs4 -o "hard,nocto,vers=4.2,actimeo=3600,addr=$server,clientaddr=$client" $server:/ "$NFS"
)

# look_up root|client|task PATH: become a process that looks it up. NFS remembers access
# by the user and the list of groups: slurmd has no groups, and a task has its user's.
look_up() {
    local user=(--reuid=nobody --regid=nogroup)
    case $1 in
    root) user=(--clear-groups) ;;
    client) user+=(--clear-groups) ;;
    task) user+=(--init-groups) ;;
    esac
    exec setpriv "${user[@]}" test -e "$2" >/dev/null 2>&1 3>&-
}

# is_stuck PID: it waits without interruption, as for a file server.
is_stuck() {
    local state
    read -r _ _ state _ <"/proc/$1/stat" && [ "$state" = D ]
}

# until_stuck PID
until_stuck() {
    for _ in {1..25}; do
        sleep 0.2
        ! is_stuck "$1" || return 0
    done
    return 1
}

# nfs_die DIRECTORY: pull the cable, and make all that is under it hang beyond any kill.
# The first process to look a name up waits for the server, and can be killed. Those
# that queue behind it, in d_alloc_parallel(), cannot. So this leaves a first one on
# the directory, and fails unless later ones outlive SIGKILL. The node must never
# have looked the directory up. A user whom look_up does not know waits killably.
nfs_die() {
    local who
    for who in root client task root client task; do
        (look_up $who "$NFS") && (look_up $who "${1%/*}/.") || return
    done
    ip -n server link set cable down || return
    look_up root "$1" &
    until_stuck $! || return
    for who in root client task; do
        look_up $who "$1" &
        disown
        until_stuck $! && kill -KILL $! && until_stuck $! || return
    done
}

# nfs_revive: plug the cable in, and wait until the server answers.
nfs_revive() {
    ip -n server link set cable up && timeout 200 stat -f "$NFS" >/dev/null
}
