# Helpers for the tests of installation. BUILD names a configured build directory.
# shellcheck shell=bash

TOP=$(cd "$BATS_TEST_DIRNAME/../.." && pwd)
BUILD=$(cd "${BUILD:?name a configured build directory}" && pwd)
export TOP BUILD SLURM_CONF=/nonexistent/slurm.conf
export PATH=$PATH:/usr/sbin:/sbin

# The builds here are of their own, even under "make check".
unset MAKEFLAGS MAKELEVEL MFLAGS

# need PROGRAM...: skip unless all are installed.
need() {
    local program
    for program; do
        command -v "$program" >/dev/null || skip "$program is not installed"
    done
}

# quietly COMMAND...: show only the end of its output, and only if it fails.
quietly() {
    local log=$BATS_FILE_TMPDIR/quietly.log
    "$@" >"$log" 2>&1 3>&- || { tail -n 40 "$log" >&2 && false; }
}

# make_in_build ARGUMENT...: files of tests run side by side, and take turns in $BUILD.
make_in_build() {
    quietly flock "$BUILD" make -C "$BUILD" "$@"
}

# configured VARIABLE: its value in the Makefile of $BUILD.
configured() {
    make -s -C "$BUILD" --eval "show-value: ; @echo '\$($1)'" show-value
}

# tarball: the path of a tarball from "make dist", which is made once for a file.
tarball() {
    local name
    name=$(configured distdir).tar.gz
    if [ ! -e "$BATS_RUN_TMPDIR/$name" ]; then
        # shellcheck disable=SC2016 # for make
        make_in_build --eval 'moved-dist: dist ; mv $(distdir).tar.gz $(TO)' moved-dist \
            TO="$BATS_RUN_TMPDIR" || return
    fi
    echo "$BATS_RUN_TMPDIR/$name"
}

# stage: install $BUILD under $STAGE, and export $TOOL, $DATA and $ETC there.
stage() {
    export STAGE=$BATS_FILE_TMPDIR/stage
    make_in_build install DESTDIR="$STAGE"
    TOOL=$STAGE$(configured bindir)/fabric-policy
    DATA=$STAGE$(configured pkgdatadir)
    ETC=$STAGE$(configured sysconfdir)
    export TOOL DATA ETC
    # The tool looks beside itself for the probe, and then at its unstaged path.
    ln -s "$STAGE$(configured pkglibexecdir)/fabric-policy-probe" "${TOOL%/*}/"
}

# staged_copy FILE: a copy of an installed script that calls the staged tool.
staged_copy() {
    sed "s|\"${TOOL#"$STAGE"}\"|\"$TOOL\"|" "$1" >"$BATS_TEST_TMPDIR/${1##*/}"
    echo "$BATS_TEST_TMPDIR/${1##*/}"
}

subcommands() {
    "$TOOL" --help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p'
}

# A build without PMIx has no probe to ask.
runnable_subcommands() {
    subcommands | if [ -e "$TOOL-probe" ]; then cat; else grep -vx probe; fi
}

options_of() {
    "$TOOL" "$1" --help | sed -n 's/^  \(--[a-z-]*\).*/\1/p'
}

# inside COMMAND...: run it on this test's own copy of the system.
inside() {
    "$TOP/tests/install/overlay" "$BATS_TEST_TMPDIR/system" "$@" 3>&-
}

need_overlay() {
    inside true 2>/dev/null || skip "needs root, mount namespaces and overlayfs"
}

need_lab() {
    need slurmd slurmctld munged srun jq
    [ -e "$BUILD/tests/lab/mpitest" ] || skip "needs Open MPI and \"make lab\""
}

# job_runs_through PREFIX POLICY [REMOVAL...]: a job that dies without the plugin runs with
# the one that is installed there, and another outlasts the command that removes it.
job_runs_through() {
    local output
    output=$(inside "$TOP/tests/install/run-job" "$@" 2>&1) || true
    echo "$output"
    grep -qx 'inactive: died for lack of contexts' <<<"$output"
    grep -qx 'active: 16 ranks ran with pml=cm' <<<"$output"
    grep -qx 'audit: n1 adjust, n2 adjust' <<<"$output"
    grep -qx 'log: root 640 1' <<<"$output"
    ! pkg-config pmix || grep -qx 'probe: agreed' <<<"$output"
    grep -qx 'preload: ok' <<<"$output"
    grep -qx 'nhc: healthy' <<<"$output"
    [ $# = 2 ] || grep -qx 'removed: mpirun finished' <<<"$output"
}
