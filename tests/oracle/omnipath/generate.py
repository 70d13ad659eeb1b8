"""The jobs that the oracle tries on Omni-Path. They crowd the limits, often with odd settings."""
import random

from job import MAX_RANKS, STRICT, pick
from mpis import MPIS
from omnipath.case import KEEP_BTL, Case

CPUS = [(2, 2), (4, 1), (4, 2), (6, 1)]  # cores, and threads in each
USER_FILES = ["btl = ^openib", "btl = ^ofi", "osc = ^ucx,pt2pt", "btl = self,vader,tcp,ofi"]


def vary_hardware(rng: random.Random, mpi: str) -> Case:
    """The driver's default is a context for each core. Sites also set fewer."""
    cores, threads = rng.choice(CPUS)
    contexts = rng.choice([cores, cores, cores // 2, 2])
    case = Case(mpi=mpi, cards=[contexts] * rng.choice([1, 1, 2]), ranks=1, cores=cores,
                threads=threads)
    case.card_per_socket = len(case.cards) > 1 and rng.random() < 0.5
    return case


def vary_launch(rng: random.Random, case: Case) -> None:
    case.nodes = rng.choice([1, 2, 2])
    kinds = ["srun"] * 6 + ["farm"] * 2 + ["mpirun-exec", "mpirun-preload", "srun-preload"]
    if MPIS[case.mpi].family != "mpich":  # --launcher sweeps its mpiexec
        kinds += ["mpirun"] * 2
    kind = rng.choice(kinds)
    if kind == "farm":
        case.steps = min(rng.choice([2, 2, 3]), case.cores)
        case.staggered = rng.random() < 0.5
        case.slow_start = case.steps == 2 and not case.staggered and rng.random() < 0.5
        case.exclusive = True
        return
    case.launcher = kind
    case.exclusive = rng.random() < 0.5
    if not case.exclusive and rng.random() < 0.4:
        case.held = rng.randint(1, case.cards[0])


def vary_ranks(rng: random.Random, case: Case) -> None:
    """Either side of a limit (two endpoints a rank, one, four ranks to a context), or all CPUs."""
    free = (sum(case.cards) - case.held) // case.steps
    cpus = case.cores // case.steps * case.threads
    most = min(cpus, MAX_RANKS // (case.nodes * case.steps))
    limits = [free // 2, free, case.cards[0] // case.steps, 4 * free]
    counts = [limit + over for limit in limits for over in (0, 1)] + [most, most]
    case.ranks = rng.choice([count for count in counts if 1 <= count <= most])


def vary_last_node(rng: random.Random, case: Case) -> None:
    if case.nodes > 1 and rng.random() < 0.2:
        case.last_node = [rng.choice([max(case.cards[0] // 2, 1), 2 * case.cards[0]])
                          ] * len(case.cards)


def vary_program(rng: random.Random, case: Case) -> None:
    case.calls = rng.choice(["messages", "messages", "windows", "threads"])
    case.own_preload = rng.choice([""] * 14 + ["exported", "launcher"])
    case.without_ucx = not MPIS[case.mpi].from_conda and rng.random() < 0.4


def vary_psm2(rng: random.Random, case: Case) -> None:
    # Between nodes, the emulation would hide that shared memory alone is no path.
    devices = ["self,shm,hfi"] + (["self,shm,hfi", "self,shm"] if case.nodes == 1 else [])
    case.env |= pick(rng, {
        "PSM2_MULTI_EP": ["0", "0", "1"],
        "PSM2_DEVICES": devices,
        "PSM2_MAX_CONTEXTS_PER_JOB": ["1", "2", "3"],
        "PSM2_RANKS_PER_CONTEXT": ["1", "2", "3"],
        "PSM2_MULTIRAIL": ["1", "1", "2"],
        "HFI_UNIT": [str(unit) for unit in range(len(case.cards))],
        "FI_PROVIDER": ["psm2", "PSM2", "tcp", "^psm2"],
    }, [0, 0, 0, 1, 1, 2])


def vary_open_mpi(rng: random.Random, case: Case) -> None:
    choices = {
        "OMPI_MCA_btl": ["^ofi", "^openib", "self,vader,tcp", "self,vader,ofi"],
        "OMPI_MCA_osc": ["^ucx", "^ucx,pt2pt"],
        "OMPI_MCA_pml": ["cm", "ob1", "ob1"],
    }
    case.env |= pick(rng, choices, [0, 0, 1, 1, 2])
    # conda-forge's build has only the ofi MTL.
    mtls = ["ofi"] if MPIS[case.mpi].from_conda else ["psm2", "ofi", "ofi"]
    case.env |= pick(rng, {"OMPI_MCA_mtl": mtls}, [0, 1])
    case.params = rng.choice(["none", "none", "none", "site", rng.choice(USER_FILES)])


def vary_mpich(rng: random.Random, case: Case) -> None:
    if rng.random() < 0.9:  # conda-forge's build has UCX too, and prefers it
        case.env["MPIR_CVAR_CH4_NETMOD"] = "ofi"
    case.env |= pick(rng, {
        "MPIR_CVAR_CH4_NUM_VCIS": ["2"],
        "MPIR_CVAR_CH4_OFI_MAX_NICS": ["1", "2", "-1"],
        "MPIR_CVAR_OFI_USE_PROVIDER": ["psm2", "sockets"],
    }, [0, 0, 1])


def vary_intel_mpi(rng: random.Random, case: Case) -> None:
    case.env |= pick(rng, {
        "I_MPI_FABRICS": ["shm:ofi", "ofi"] + (["shm"] if case.nodes == 1 else []),
        "I_MPI_OFI_PROVIDER": ["psm2", "PSM2", "tcp"],
    }, [0, 0, 1])


def generate(seed: int, mpi: str, index: int) -> Case:
    """A case depends on nothing else, so a short sweep is the start of a long one."""
    rng = random.Random(f"{seed}/{mpi}/{index}")
    family = MPIS[mpi].family
    case = vary_hardware(rng, mpi)
    vary_launch(rng, case)
    vary_ranks(rng, case)
    vary_last_node(rng, case)
    vary_program(rng, case)
    vary_psm2(rng, case)
    {"openmpi": vary_open_mpi, "mpich": vary_mpich, "intelmpi": vary_intel_mpi}[family](rng, case)
    case.policy = rng.choice([""] * 10 + [STRICT, KEEP_BTL if family == "openmpi" else ""])
    return case
