"""The combinations that the oracle tries."""
import dataclasses
import random

USER_FILES = ["btl = ^openib", "btl = ^ofi", "osc = ^ucx,pt2pt",
              "btl = self,vader,tcp,ofi"]
POLICIES = ["mode: strict", "omnipath: {ofi_btl: keep}"]


@dataclasses.dataclass
class Case:
    cards: list  # contexts of each card, on every node
    ranks: int  # on each node
    nodes: int = 1
    held: int = 0  # of the first node's first card, by another process
    launcher: str = "srun"  # or mpirun, as "agent" or "exec"
    params: str = "none"  # "debian", or the text of the user's own file
    program: str = "mpitest"
    env: dict = dataclasses.field(default_factory=dict)
    policy: str = ""


def psm2_variables(rng, cards):
    choices = {
        "PSM2_MULTI_EP": ["0", "0", "1"],
        "PSM2_DEVICES": ["self,shm,hfi", "self,shm,hfi", "self,shm"],
        "PSM2_MAX_CONTEXTS_PER_JOB": ["1", "2", "3"],
        "PSM2_RANKS_PER_CONTEXT": ["1", "2", "3"],
        "PSM2_MULTIRAIL": ["1", "1", "2"],
        "HFI_UNIT": [str(unit) for unit in range(len(cards))],
    }
    names = rng.sample(list(choices), rng.choice([0, 0, 1, 1, 1, 2]))
    return {name: rng.choice(choices[name]) for name in names}


def vary_open_mpi(rng, case):
    choices = {
        "btl": ["^ofi", "^openib", "self,vader,tcp", "self,vader,ofi"],
        "osc": ["^ucx", "^ucx,pt2pt", "pt2pt"],
        "pml": ["cm", "ob1", "ob1"],
    }
    for name in rng.sample(list(choices), rng.choice([0, 0, 1, 1, 2])):
        case.env["OMPI_MCA_" + name] = rng.choice(choices[name])
    if mtl := rng.choice([None, None, "psm2", "ofi", "ofi"]):
        case.env["OMPI_MCA_mtl"] = mtl
    case.params = rng.choice(["none", "none", "none", "debian",
                              rng.choice(USER_FILES)])
    case.launcher = rng.choice(["srun"] * 4 + ["agent", "exec"])


def rank_counts(supply, card):
    """Both sides of each limit: 2 endpoints a rank, 1, and 4 ranks sharing."""
    limits = [supply // 2, supply, card] * 2 + [4 * min(supply, card)]
    return [limit + over for limit in limits for over in (0, 1)
            if 1 <= limit + over <= 9]


def generate(seed, index, extra=None):
    """`extra` is another MPI's program and variables, if not the lab's."""
    rng = random.Random(f"{seed}/{index}")
    cards = [rng.choice([2, 2, 3, 4])] * rng.choice([1, 1, 2])
    held = rng.choice([0, 0, 0, rng.randint(1, cards[0])])
    case = Case(cards, rng.choice(rank_counts(sum(cards) - held, cards[0])),
                rng.choice([1, 2]), held, env=psm2_variables(rng, cards))
    if case.nodes > 1 and case.env.get("PSM2_DEVICES") == "self,shm":
        case.nodes = 1  # the emulation would hide that no path is left
    if extra:
        case.program, env = extra
        case.env.update(env)
    else:
        vary_open_mpi(rng, case)
    case.policy = rng.choice([""] * 10 + POLICIES)
    return case


def sweep(seed, count, extras):
    """`count` cases for the lab's Open MPI, and a tenth of it per extra."""
    programs = [None] * count + extras * -(-count // 10)
    return [generate(seed, index, extra)
            for index, extra in enumerate(programs)]
