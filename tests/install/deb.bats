#!/usr/bin/env bats
# The Debian package, built from the tarball outside the checkout.

load install

setup_file() {
    command -v dpkg-buildpackage >/dev/null || return 0
    (cd "$TOP" && dpkg-checkbuilddeps 2>/dev/null) || return 0
    tar -C "$BATS_FILE_TMPDIR" -xf "$(tarball)"
    cd "$BATS_FILE_TMPDIR"/fabric-policy-*/ || return
    DEB_BUILD_OPTIONS='noopt noautodbgsym' quietly nice -n 19 dpkg-buildpackage -b -uc -us -J"${JOBS:-1}"
    DEB=$(echo "$BATS_FILE_TMPDIR"/fabric-policy_*.deb)
    export DEB
}

setup() {
    [ -n "${DEB:-}" ] || skip "the package's build dependencies are not installed"
    POLICY=/etc/slurm/fabric-policy.yaml
}

install_deb() {
    need_overlay
    quietly inside dpkg --no-triggers -i "$DEB"
}

# accepts VERSION: whether that version of Slurm satisfies the package.
accepts() {
    local operator bound
    while read -r operator bound; do
        dpkg --compare-versions "$1" "$operator" "$bound" || return
    done < <(dpkg-deb -f "$DEB" Depends | grep -o ' slurm[a-z-]* ([^)]*' | cut -d'(' -f2)
}

@test "a job that dies without the package's plugin runs with it, and mpirun outlasts its removal" {
    need_lab
    install_deb
    job_runs_through /usr "$POLICY" dpkg --no-triggers --remove fabric-policy
}

@test "the package is installed inactive, with its directories" {
    install_deb
    run inside grep -rl 'fabric_policy\.so' /etc/slurm
    [ "$status" = 1 ]
    run inside grep -v '^#' /usr/share/fabric-policy/zz-fabric-policy.conf
    read -r kind plugin arguments <<<"$output"
    [ "$kind $arguments" = "optional policy=$POLICY" ]
    inside test -f "$plugin"
    run inside stat -c '%U %a' /var/log/fabric-policy /etc/slurm/fabric-policy.d
    [ "$output" = $'root 755\nroot 755' ]
}

@test "the state directory is made at installation" {
    need systemd-tmpfiles
    install_deb
    [ "$(inside stat -c '%U %a' /run/fabric-policy)" = 'root 755' ]
}

@test "the package accepts its own release of Slurm, and no other" {
    release=$(configured SLURM_VERSION)
    [ "$(dpkg-deb -f "$DEB" Version)" = "$(configured VERSION)+slurm$release" ]
    accepts "$release.0-1"
    accepts "$release.11-4"
    for other in 21.08.8-1 "${release%.*}.12.0-1" "$((${release%.*} + 1)).02.0-1"; do
        run accepts "$other"
        [ "$status" = 1 ]
    done
}

@test "an edited policy survives reinstallation and removal, but not a purge" {
    install_deb
    inside sh -c "echo 'mode: observe' >>$POLICY; : >/var/log/fabric-policy/audit.jsonl"
    install_deb
    inside fabric-policy check --print | grep -qx 'mode: observe'
    quietly inside dpkg --no-triggers --remove fabric-policy
    inside grep -qx 'mode: observe' "$POLICY"
    inside test -e /var/log/fabric-policy/audit.jsonl
    quietly inside dpkg --no-triggers --purge fabric-policy
    inside test ! -e "$POLICY"
    inside test ! -e /var/log/fabric-policy
}

@test "the package holds the man pages, completion and logrotate's file" {
    files=$(dpkg-deb -c "$DEB" | awk '{ print $6 }')
    for file in usr/share/man/{man1/fabric-policy.1,man5/fabric-policy.yaml.5}.gz \
        usr/share/man/man8/spank_fabric_policy.8.gz etc/logrotate.d/fabric-policy \
        usr/share/bash-completion/completions/fabric-policy; do
        grep -qxF "./$file" <<<"$files"
    done
    [[ $files != *.la$'\n'* ]]
}
