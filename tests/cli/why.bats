#!/usr/bin/env bats
# Explaining a failed job's output.

load ../lib

why() {
    printf '%s\n' "$@" >"$BATS_TEST_TMPDIR/log"
    run fabric-policy why "$BATS_TEST_TMPDIR/log" --format json
    json "\"$status \(.id) \(.line)\""
}

@test "known errors are named" {
    while IFS='|' read -r id line; do
        is "$(why "starting" "n1.77$line")" "0 $id 2"
    done <<'END'
hfi1-contexts|hfi_userinit: assign_context command failed: Device or resource busy
hfi1-signal|hfi_userinit: assign_context command failed: Interrupted system call
psm2-one-endpoint|number of Tx/Rx contexts exceeds limit (1).
psm2-many-endpoints|number of Tx/Rx contexts exceeds limit (16).
psm2-job-key|Error obtaining unique transport key from PMIX
memlock|UCX ERROR ibv_create_cq(cqe=4096) failed: Cannot allocate memory
mlx5-memory-keys|mlx5_core: CREATE_MKEY(0x200) op_mod(0x0) failed, status limits exceeded(0x8)
mlx5-doorbells|ibv_open_device(mlx5_0) failed: Cannot allocate memory
ucx-ethernet-port|ibv_create_ah(dlid=0 dgid=::ffff:10.0.0.1) failed
cxi-matching|LE resources not recovered during flow control
refused|fabric-policy: n1: refused: 40 ranks
END
}

@test "the first real error wins over warnings, vague lines and later errors" {
    is "$(why "There was an error initializing an OpenFabrics device" "PSM2 can't open hfi unit: -1" \
        "assign_context command failed: Device or resource busy" "failed to create qp" "PML add procs failed")" \
        "0 hfi1-contexts 3"
}

@test "the errno below a libfabric call decides its meaning" {
    call="Open MPI failed an OFI Libfabric library call (fi_endpoint)."
    is "$(why "$call" "" "  Error: Invalid argument (22)")" "0 psm3-foreign-nic 1"
    is "$(why "$call" "" "  Error: Cannot allocate memory (12)")" "0 efa-queue-pairs 1"
    is "$(why "$call")" "0 ofi-endpoint 1"
}

@test "an unknown error, or only a consequence, is not recognised" {
    is "$(why "Segmentation fault" "ibv_create_cq worked")" "1 null null"
    is "$(why "PML add procs failed")" "1 null 1"
    run -1 fabric-policy why /dev/null
    has "Not recognised"
}

@test "logs are read gzipped, as UTF-16, from a pipe and past huge lines; the quote is safe" {
    cd "$BATS_TEST_TMPDIR"
    printf '\e[2Jfailed to create qp\r\n' >plain
    gzip -k plain
    iconv -t UTF-16 plain >utf16
    { head -c 3000000 /dev/zero | tr '\0' x && echo && cat plain; } >huge
    for file in plain plain.gz utf16 huge -; do
        run -0 fabric-policy why $file <plain
        has '\x1b[2Jfailed to create qp' "Cause: " "Cure: Unset UCX_TLS"
    done
    run -2 fabric-policy why .
}
