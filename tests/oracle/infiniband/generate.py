"""The jobs that the oracle tries on InfiniBand: a quarter for each budget, and for the ports."""
import random

from infiniband.case import (BTLS_OF_TCP, FILE_WITHOUT_UCX, ONLY_FIRST_PORT, ONLY_INFINIBAND,
                             UCX_OVER_TCP, Case)
from job import STRICT, pick
from mpis import MPIS

LIGHT_TRAFFIC = ["alltoall 1", "alltoall 256", "ring 256", "bcast 1", "bcast 2048",
                 "buffers 256 20 4"]
# The way that Open MPI 4.0 broadcasts, which a job may ask of later releases.
SMALL_SEGMENTS = {"OMPI_MCA_coll_tuned_use_dynamic_rules": "1",
                  "OMPI_MCA_coll_tuned_bcast_algorithm": "3",
                  "OMPI_MCA_coll_tuned_bcast_algorithm_segmentsize": "131072"}

Settings = list[str]  # of the policy's infiniband section


def relax_ordering(rng: random.Random, case: Case) -> None:
    """The system's UCX then registers each buffer twice. Newer ones would need DEVX."""
    if rng.random() < 0.4:
        case.env["UCX_IB_PCI_RELAXED_ORDERING"] = "on"


def crowd_queue_pairs(rng: random.Random, case: Case) -> Settings:
    case.nodes, case.ranks = rng.choice([(1, 6), (2, 3), (2, 4), (2, 4), (3, 2), (4, 2)])
    case.traffic = rng.choice(["alltoall 1", "alltoall 64", "alltoall 256", "ring 64", "bcast 64"])
    everyone = case.ranks * (case.total_ranks + 1)
    case.limits["qps"] = round(everyone * rng.choice([0.5, 0.7, 0.9, 1.1, 1.5, 3]))
    # Only slurmd is given the emulator in place of libibverbs, so only srun can ask for max_qp.
    told = case.launcher != "srun" or rng.random() < 0.2
    if case.nodes > 1 and rng.random() < 0.25:
        case.last_qps = round(everyone * rng.choice([0.7, 3]))
        told = False  # the nodes' types say it
    return [f"queue_pairs: {case.limits['qps']}"] if told else []


def crowd_regions(rng: random.Random, case: Case) -> Settings:
    """The firmware hides this limit, so the site has to give it."""
    case.traffic = rng.choice(["bcast 16384", "bcast 32768", "buffers 256 150", "buffers 512 100",
                               "buffers 256 40 4"])
    relax_ordering(rng, case)
    if MPIS[case.mpi].family == "openmpi" and rng.random() < 0.3:
        case.env |= SMALL_SEGMENTS
    case.limits["regions"] = case.ranks * rng.choice([50, 80, 120, 200, 600])
    return [f"regions: {case.limits['regions']}"]


def crowd_mtt(rng: random.Random, case: Case) -> Settings:
    """From 128 MiB for each rank, which UCX's own buffers fill, to 1 GiB."""
    case.ranks = rng.choice([1, 2, 2])
    case.adapters = [adapter.replace("mlx5", "mlx4") for adapter in case.adapters]
    case.traffic = rng.choice(["buffers 1024 80", "buffers 2048 50", "buffers 2000 50",
                               "buffers 4096 30", "buffers 1024 16 4", "bcast 32768",
                               "alltoall 4096"])
    relax_ordering(rng, case)
    case.limits["mtt"] = rng.choice([12, 13, 13, 14, 14, 15]) + case.ranks - 1
    return []


def mix_ports(rng: random.Random, case: Case) -> Settings:
    """No limit is in reach, and the site may not have said which ports are for jobs."""
    kind = rng.choice(["alike", "ethernet", "ethernet", "cut off", "cut off", "other order",
                       "two fabrics"])
    if kind == "two fabrics":
        case.adapters = ["mlx5"]
        case.with_omnipath = rng.choice([[0], [1], [0, 1]])
        case.policy = rng.choice(["", "", ONLY_INFINIBAND])
        return []
    choices = ["", ONLY_INFINIBAND, ONLY_FIRST_PORT]
    if kind == "alike":
        choices = ["", ONLY_FIRST_PORT, "devices: nearest"]
    else:
        case.adapters = ["mlx5", "mlx5,eth"]
    if kind == "cut off":
        case.last_node = ["mlx5", "mlx5,eth,net=1"]
    if kind == "other order":
        case.last_node = ["mlx5,eth", "mlx5"]
        choices.remove(ONLY_FIRST_PORT)
    if rng.random() < 0.4:
        case.last_node = list(case.last_node or case.adapters)
        case.last_node[rng.randrange(len(case.last_node))] += ",down"
    choice = rng.choice(choices)
    if choice == ONLY_INFINIBAND:
        case.policy = choice
        return []
    return [choice] if choice else []


def vary_settings(rng: random.Random, case: Case) -> None:
    first_port = next(iter(case.adapters_of(0))) + ":1"
    case.env |= pick(rng, {
        "UCX_TLS": ["rc,sm,self", "rc,sm,self", "rc,self", "ud,sm,self", "^rc", UCX_OVER_TCP],
    }, [0, 0, 1])
    case.env |= pick(rng, {"UCX_NET_DEVICES": [first_port], "UCX_RCACHE_MAX_REGIONS": ["32"]},
                     [0] * 7 + [1])
    case.ucx_conf = rng.choice([""] * 14 + [f"UCX_TLS={UCX_OVER_TCP}",
                                            f"UCX_NET_DEVICES={first_port}"])
    case.without_ucx = not MPIS[case.mpi].from_conda and rng.random() < 0.08
    if MPIS[case.mpi].family == "openmpi":
        case.params = rng.choice(["none"] * 10 + ["site", FILE_WITHOUT_UCX])
        pml = rng.choice([""] * 10 + ["ucx", "ob1"])
        if pml:
            case.env["OMPI_MCA_pml"] = pml
        if pml == "ob1":
            case.env["OMPI_MCA_btl"] = BTLS_OF_TCP


def generate(seed: int, mpi: str, index: int) -> Case:
    """A case depends on nothing else, so a short sweep is the start of a long one."""
    rng = random.Random(f"infiniband/{seed}/{mpi}/{index}")
    case = Case(mpi=mpi, nodes=2, ranks=rng.choice([1, 2, 2, 3]),
                traffic=rng.choice(LIGHT_TRAFFIC), exclusive=rng.random() < 0.7,
                adapters=rng.choice([["mlx5"]] * 3 + [["mlx5", "mlx5,numa=1"], ["mlx5,eth"]]),
                launcher=rng.choice(["srun"] * 7 + ["mpirun"]))
    if case.launcher == "mpirun" and MPIS[mpi].family != "openmpi":
        case.launcher = rng.choice(["mpirun", "mpirun-exec", "mpirun-preload"])
    themes = [crowd_queue_pairs, crowd_regions, crowd_mtt, mix_ports]
    settings = themes[index % len(themes)](rng, case)
    vary_settings(rng, case)
    lines = [case.policy, f"infiniband: {{{', '.join(settings)}}}" if settings else "",
             STRICT if rng.random() < 0.08 else ""]
    case.policy = "\n".join(filter(None, lines))
    return case
