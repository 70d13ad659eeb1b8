# What rxe-vm and site-vm share: a throw-away virtual machine that runs one command.
#
# It is emulated in software and has no network card. It sees this machine's root
# file system read-only, under a RAM overlay, so its writes vanish, but for the
# files that it puts in /run/job/out. The caller's environment is not passed on.
# It needs x86-64 Debian, with qemu-system-x86, cpio, kmod and iproute2.
#
# A script sets these, and then calls vm_main with its own arguments:
#   VM_CACHE      the directory for the kernel and the initramfs
#   VM_MODULES    an array of the kernel modules to load
#   VM_PACKAGES   an array of Debian packages to unpack in $VM_CACHE/packages
#   VM_QEMU       an array of QEMU's options for the memory and the CPUs
#   VM_TIMEOUT    the seconds after which the guest is ended
#   VM_OUT        a directory to copy /run/job/out to, or nothing
#   VM_SETTINGS   an array of the names of variables that vm_guest reads
#   vm_guest      a function that sets the guest up, and runs its arguments there

VM_NAME=${0##*/}
VM_FAILED=99
PATH=$PATH:/usr/sbin:/sbin

vm_skip() {
    echo "$VM_NAME: $*" >&2
    exit 77
}

vm_need() {
    local tool
    for tool; do
        command -v "$tool" >/dev/null || vm_skip "$tool is not installed"
    done
}

# vm_unpack DIR PACKAGE...: download them and unpack them there. Nothing is installed.
vm_unpack() {
    local debs deb
    debs=$(mktemp -d "$VM_WORK/debs.XXXXXX")
    (cd "$debs" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${@:2}")
    for deb in "$debs"/*.deb; do dpkg-deb -x "$deb" "$1"; done
}

vm_init() {
    cat <<'END'
#!/bin/busybox sh
/bin/busybox --install -s /bin
while read -r module; do insmod "/modules/$module"; done </modules/order
share=trans=virtio,version=9p2000.L,msize=512000
mount -t 9p -o "$share,ro,cache=loose" host /host
mount -t tmpfs -o mode=755 ram /ram
mkdir /ram/upper /ram/work
mount -t overlay -o lowerdir=/host,upperdir=/ram/upper,workdir=/ram/work root /new
mount -t proc proc /new/proc
mount -t sysfs sys /new/sys
mount -t devtmpfs dev /new/dev
mount -t tmpfs -o mode=755 run /new/run
mkdir -p /new/dev/shm /new/dev/pts /new/run/job
mount -t tmpfs shm /new/dev/shm
mount -t devpts pts /new/dev/pts
ln -s /proc/self/fd /new/dev/fd
ln -s fd/0 /new/dev/stdin
ln -s fd/1 /new/dev/stdout
ln -s fd/2 /new/dev/stderr
mount -t 9p -o "$share" job /new/run/job
exec switch_root /new /bin/bash /run/job/guest
END
}

# The cache is made again whenever this text changes.
vm_recipe() {
    echo "${VM_MODULES[*]} ${VM_PACKAGES[*]}"
    vm_init
}

vm_prepare() {
    local kernel release module tree=$VM_WORK/tree root=$VM_WORK/initramfs
    vm_need apt-get dpkg-deb cpio depmod modprobe
    kernel=$(apt-cache depends linux-image-amd64 | awk '$1 == "Depends:" && !found++ { print $2 }')
    [ -n "$kernel" ] || vm_skip "no linux-image-amd64 package (run apt-get update)"
    rm -f "$VM_CACHE/recipe"
    mkdir -p "$VM_CACHE" "$root"/{bin,modules,host,ram,new}
    [ ${#VM_PACKAGES[@]} = 0 ] || vm_unpack "$VM_CACHE/packages" "${VM_PACKAGES[@]}"
    vm_unpack "$tree" "$kernel" busybox-static
    [ -e "$tree/lib" ] || ln -s usr/lib "$tree/lib"
    release=$(ls "$tree/lib/modules")
    depmod -b "$tree" "$release"
    modprobe -C /dev/null -d "$tree" -S "$release" --show-depends \
        -a virtio_pci 9pnet_virtio 9p overlay "${VM_MODULES[@]}" |
        awk '$1 == "insmod" && !seen[$2]++ { print $2 }' |
        while read -r module; do
            cp "$module" "$root/modules/"
            basename "$module" >>"$root/modules/order"
        done
    cp "$(find "$tree" -type f -path '*/bin/busybox')" "$root/bin/"
    vm_init >"$root/init"
    chmod +x "$root/init"
    cp "$tree/boot/vmlinuz-$release" "$VM_CACHE/vmlinuz"
    (cd "$root" && find . | cpio --quiet -o -H newc) >"$VM_CACHE/initramfs"
    vm_recipe >"$VM_CACHE/recipe"
}

# vm_guest_script COMMAND...: the guest's first process. The command's status is
# written from inside vm_guest, so a set-up that fails leaves none.
vm_guest_script() {
    declare -p "${VM_SETTINGS[@]}"
    declare -f vm_guest
    printf 'directory=%q\nset --' "$PWD"
    printf ' %q' "$@"
    cat <<'END'

export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/root
hostname localhost && ip link set lo up && ulimit -l unlimited && cd "$directory" &&
    (vm_guest bash -c '"$@" </dev/null >>/run/job/output 2>&1; echo $? >/run/job/status' guest "$@")
echo o >/proc/sysrq-trigger
sleep 60
END
}

# vm_run COMMAND...: print its output as it comes, and return its status.
vm_run() {
    local job=$VM_WORK/job
    mkdir -p "$job/out"
    : >"$job/output"
    vm_guest_script "$@" >"$job/guest"
    # QEMU translates code anew for each address that it runs at, so with random
    # addresses every process would pay for all of the C library again.
    timeout --foreground "$VM_TIMEOUT" qemu-system-x86_64 -accel tcg -cpu max,la57=off "${VM_QEMU[@]}" \
        -nodefaults -nic none -display none -no-reboot -serial "file:$VM_WORK/console" \
        -kernel "$VM_CACHE/vmlinuz" -initrd "$VM_CACHE/initramfs" \
        -append "console=ttyS0 quiet panic=-1 mitigations=off no_timer_check norandmaps" \
        -virtfs local,path=/,mount_tag=host,security_model=none,readonly=on,multidevs=remap \
        -virtfs "local,path=$job,mount_tag=job,security_model=none" </dev/null &
    VM_PID=$!
    tail --pid="$VM_PID" -n +1 -f "$job/output" &
    wait
    VM_PID=
    [ -z "$VM_OUT" ] || cp -r "$job/out/." "$VM_OUT"
    if [ ! -s "$job/status" ]; then
        echo "$VM_NAME: the guest did not finish; end of its console:" >&2
        tail -n 40 "$VM_WORK/console" >&2
        return $VM_FAILED
    fi
    return "$(<"$job/status")"
}

vm_clean_up() {
    [ -z "${VM_PID:-}" ] || kill "$VM_PID" 2>/dev/null || true
    rm -rf "$VM_WORK"
}

# vm_main --prepare | COMMAND...
vm_main() {
    if [ $# = 0 ]; then
        echo "usage: $VM_NAME --prepare | COMMAND [ARG...]" >&2
        exit 2
    fi
    VM_WORK=$(mktemp -d)
    trap vm_clean_up EXIT
    if [ "$1" = --prepare ]; then
        vm_prepare
        return
    fi
    vm_need qemu-system-x86_64 ip
    vm_recipe | cmp -s - "$VM_CACHE/recipe" || vm_prepare
    vm_run "$@"
}
