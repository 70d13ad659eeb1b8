#!/usr/bin/env bats
# The Lmod hook, under a real Lmod, in the environment of a batch script.
# shellcheck disable=SC2016 # the scripts are for the inner shell

load install

setup_file() {
    stage
}

setup() {
    LMOD_INIT=/usr/share/lmod/lmod/init/bash
    [ -e "$LMOD_INIT" ] || skip "Lmod is not installed"
    cd "$BATS_TEST_TMPDIR" || return
    mkdir -p modules/{openmpi,mpich,tool}
    touch modules/{openmpi/4.1.4,mpich/4.0,tool/1}.lua slurm.conf
    echo "require('Hook').register('finalize', dofile('$(staged_copy "$DATA/lmod-hook.lua")'))" \
        >SitePackage.lua
    "$TOP/tests/lab/mknode" node 8
    echo "optional fabric_policy.so policy=$PWD/policy.yaml sysroot=$PWD/node" >plugstack.conf
    cat >policy.yaml <<'END'
rules:
  - when: {module: "openmpi/*"}
    env: {force: {FOR_OPENMPI: 'a "b" \c $d'}}
  - when: {module: "mpich/*"}
    env: {force: {FOR_MPICH: "yes"}}
END
    JOB=(SLURM_JOB_ID=1 'SLURM_TASKS_PER_NODE=8(x2)' 'SLURM_JOB_CPUS_PER_NODE=8(x2)')
}

# script TEXT [NAME=VALUE...]: run it with Lmod, in a clean environment.
script() {
    env -i PATH=/usr/bin:/bin HOME="$PWD" SLURM_CONF="$PWD/slurm.conf" \
        LMOD_PACKAGE_PATH="$PWD" MODULEPATH="$PWD/modules" LMOD_IGNORE_CACHE=1 "${@:2}" \
        bash -c ". $LMOD_INIT; set -e; $1" 2>stderr
}

@test "load, swap and unload each leave the settings of what is loaded" {
    run script 'show() { echo "${FOR_OPENMPI-unset}, ${FOR_MPICH-unset}"; }
        module load openmpi; show
        module swap openmpi mpich; show
        module unload mpich; show
        module load mpich; module purge; show' "${JOB[@]}" FOR_MPICH=mine
    [ "$output" = $'a "b" \\c $d, mine\nunset, yes\nunset, mine\nunset, mine' ]
}

@test "a module's list of BTLs is extended when the layout needs that" {
    echo 'setenv("OMPI_MCA_btl", "^uct")' >modules/openmpi/4.1.4.lua
    show='module load openmpi; echo "$OMPI_MCA_btl"; module update; echo "$OMPI_MCA_btl"'
    run script "$show" "${JOB[@]}"
    [[ ${lines[0]} == ^uct,*ofi* ]]
    [ "${lines[1]}" = "${lines[0]}" ]
    run script "$show" "${JOB[@]}" 'SLURM_TASKS_PER_NODE=2(x2)'
    [ "$output" = $'^uct\n^uct' ]
}

@test "nothing is set outside a job, in a task, or by a command that only looks" {
    show='module load mpich; echo "${FOR_MPICH-unset}"'
    [ "$(script "$show")" = unset ]
    for task in SLURM_STEP_ID=0 OMPI_COMM_WORLD_RANK=0 PMI_RANK=0; do
        [ "$(script "$show" "${JOB[@]}" "$task")" = unset ]
    done
    [ "$(script "$show" "${JOB[@]}" SLURM_STEP_ID=4294967290)" = yes ]
    [ "$(script 'module load mpich; unset FOR_MPICH; module list; echo "${FOR_MPICH-unset}"' \
        "${JOB[@]}")" = unset ]
}

@test "a broken policy is reported, and the module still loads" {
    echo 'mode: nonsense' >policy.yaml
    [ "$(script 'module load tool; echo "$LOADEDMODULES"' "${JOB[@]}")" = tool/1 ]
    grep -q '^fabric-policy: .*nonsense' stderr
}
