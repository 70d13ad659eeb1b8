#!/usr/bin/env bats
# "configure && make install" in a clone of the last commit.

load install

setup_file() {
    git -C "$TOP" rev-parse HEAD >/dev/null 2>&1 && [ -e "$TOP/.git" ] || return 0
    command -v autoreconf >/dev/null || return 0
    export CLONE=$BATS_FILE_TMPDIR/clone
    git clone -q "$TOP" "$CLONE"
    cd "$CLONE" || return
    quietly nice -n 19 autoreconf --install
    quietly nice -n 19 ./configure --disable-dependency-tracking CFLAGS=-O0
    quietly nice -n 19 make -j"${JOBS:-1}"
}

setup() {
    [ -n "${CLONE:-}" ] || skip "needs a git checkout and autoreconf"
    ROOT=$BATS_TEST_TMPDIR/root
    POLICY=/usr/local/etc/slurm/fabric-policy.yaml
}

make_in_root() {
    quietly make -C "$CLONE" DESTDIR="$ROOT" "$@"
}

@test "a job that dies without the installed plugin runs with it" {
    need_lab
    need_overlay
    quietly inside make -C "$CLONE" install
    job_runs_through /usr/local "$POLICY"
}

@test "install stays within the prefix, and uninstall leaves no file" {
    make_in_root install
    cmp "$CLONE/conf/fabric-policy.yaml" "$ROOT$POLICY"
    [ "$(cd "$ROOT" && echo ./*/*)" = ./usr/local ]
    make_in_root uninstall
    [ -z "$(find "$ROOT" ! -type d)" ]
}

@test "an edited policy survives install and uninstall" {
    make_in_root install
    echo 'mode: observe' >"$ROOT$POLICY"
    make_in_root install
    make_in_root uninstall
    [ "$(cat "$ROOT$POLICY")" = 'mode: observe' ]
}

@test "the examples, the sample nodes and the manual are installed" {
    mkdir -p "$CLONE/docs/fabrics"
    touch "$CLONE"/docs/{new,fabrics/new}.md
    make_in_root install
    diff -r "$CLONE/conf/examples" "$ROOT/usr/local/share/fabric-policy/examples"
    diff -r "$CLONE/conf/nodes" "$ROOT/usr/local/share/fabric-policy/nodes"
    diff -r -x man -x NEWS "$CLONE/docs" "$ROOT/usr/local/share/doc/fabric-policy"
    rules=$("$ROOT/usr/local/bin/fabric-policy" plan --node "$CLONE/conf/nodes/connectx6.yaml" \
        --nodes 2 --ntasks 2 --option stack=openmpi-4.0 | sed -n 's/.*dynamic_rules_filename=//p')
    diff "$CLONE/conf/openmpi-bcast.rules" "$ROOT$rules"
    diff "$CLONE/NEWS" "$ROOT/usr/local/share/doc/fabric-policy"
}
