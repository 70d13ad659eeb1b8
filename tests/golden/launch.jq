# What a launch gave its tasks and left in the log, less all that depends on the machine or
# on chance. $tasks has a {name, node, rank, env} for each task, and $records the log.
include "render";

def is_fabric:
    test("^((APPTAINER|SINGULARITY)ENV_|(OMPI|PRTE)_MCA_|PSM[23]?_|HFI_|FI_|UCX_|I_MPI_|MPI(R|CH)?_|MV2_"
        + "|NCCL_|IBV_|RDMAV_|FABRIC_POLICY|LD_PRELOAD=|SITE_)");

# mpirun gives its daemons and ranks dozens of parameters, which differ by release.
def is_from_mpirun:
    test("^HFI_NO_BACKTRACE=") or (test("^(OMPI|PRTE)_MCA_")
        and (test("^[A-Z]+_MCA_(btl|mtl|pml|osc|orte_fork_agent|odls_base_exec_agent)=") | not));

# Slurm itself sets these from 23.11.
def is_from_slurm: test("^(I_MPI_HYDRA_BOOTSTRAP|(OMPI|PRTE)_MCA_plm_slurm_args=)");

def variables: map(select(is_fabric and (is_from_slurm or ($mpirun and is_from_mpirun) | not))) | sort;

# Tasks that race for cards get them in any order.
def steady_task: .env |= variables | if $race then .rank = "one" else . end;

def tasks:
    $tasks | map(steady_task) | group_by(.name)[]
    | (reduce .[].env as $env (.[0].env; . - (. - $env))) as $common
    | "tasks of \(.[0].name), \(length) in all:", "  \($common[])",
      (sort_by(.rank, .node, .env)[] | "  \(.rank) on \(.node):\(.env - $common | map(" \(.)") | add // "")");

# Slurm's releases choose different cores, so only their number is kept.
def count_cores: [split(",")[] | split("-") | map(tonumber) | .[-1] - .[0] + 1] | add;

# A node tells of copy_on_fork once any step has had to ask.
def steady_inputs:
    del(.step | .id, .slurm_release, .memlock_soft, .memlock_hard)
    | if .step.cores then .step.core_count = (.step.cores | count_cores) | del(.step.cores) else . end
    | del(.node | .copy_on_fork, .interfaces)
    | .step.env |= (. // [] | variables);

# The daemon is the system's own program, and so is its MPI.
def steady:
    del(.time, .job, .user, .uid, .policy_hash, .elapsed_us)
    | del(.transport, .seen_program, .seen_mpi, .used) # of what so short a step happens to show
    | if .inputs then .inputs |= steady_inputs else . end
    | if .kind == "launcher" then del(.program, .stack, .stack_source, .budgets, .inputs.stack) else . end;

def records:
    $records | map(steady) | group_by([.step, .kind, .event == "end", del(.node)])[]
    | "\(.[0].event) record of \(map(.node) | sort | join(" and ")):", (.[0] | del(.event, .node) | indented);

tasks, records
