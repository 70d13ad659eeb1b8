"""A job, and what can be recorded of one run of it, on any fabric."""
import abc
import dataclasses
import enum
import json
import math
import random
from typing import ClassVar, Self

MAX_RANKS = 12  # in a whole case; the lab has as many nodes, for a layout of one rank on each
STRICT = "mode: strict"

LAUNCHERS = [
    "srun",
    "srun-script",  # the program is behind a wrapper script
    "srun-preload",  # the same, with the preload
    "mpirun",  # the MPI's own, in a batch script
    "mpirun-exec",  # each rank is started through `fabric-policy exec`
    "mpirun-preload",
]

Env = dict[str, str]
Choices = dict[str, list[str]]  # the values that each variable may be given
Counts = dict[str, int]  # by device
Place = tuple[int, int, int]  # a node, a step and a local rank, each from 0


class Slowdown(enum.Enum):
    NONE = enum.auto()
    BY_THE_SITE = enum.auto()  # a limit that the site set took its toll
    UNASKED = enum.auto()


@dataclasses.dataclass
class Plan:
    """Of one step on one node. The demands are of contexts, or of queue pairs."""
    node: str
    verdict: str  # allow, adjust or refuse
    before: Counts  # the demand of the untouched step
    after: Counts
    picks_cards: bool = False


@dataclasses.dataclass
class Run:
    finished: int  # steps that passed every stage with all their ranks
    peaks: dict[str, Counts]  # by node, of what a Plan counts; without what others hold
    share: int = 1  # the most ranks on one context
    denied: int = 0  # requests or processes that asked in vain for what a Plan counts
    pml: str = ""  # Open MPI's
    plans: list[Plan] = dataclasses.field(default_factory=list)
    output: str = ""
    # verbsim's figures, by their name and then by node.
    usage: dict[str, dict[str, Counts]] = dataclasses.field(default_factory=dict)

    @property
    def refused(self) -> bool:
        return any(plan.verdict == "refuse" for plan in self.plans)

    @property
    def short_of(self) -> list[str]:
        """The resources that an adapter denied."""
        return [name.removeprefix("denied_") for name in self.usage
                if name.startswith("denied_") and self.total(name)]

    def peak(self, node: str) -> int:
        return sum(self.peaks[node].values())

    def total(self, figure: str) -> int:
        return sum(sum(counts.values()) for counts in self.usage[figure].values())


@dataclasses.dataclass
class Remedy:
    """What an expert would set by hand. It never asks the plugin."""
    name: str
    env: dict[Place, Env]


@dataclasses.dataclass(kw_only=True)
class Job(abc.ABC):
    """Each fabric's case adds its hardware, and says what a run's figures mean there."""
    DEMAND: ClassVar[str]  # what demand_held asserts
    DEMAND_MAY_MISS: ClassVar[bool]  # in as many cases as a rescue may

    mpi: str
    ranks: int  # of each step, on each node
    nodes: int = 1
    cores: int = 4
    threads: int = 1  # in each core
    exclusive: bool = False
    steps: int = 1  # more is a farm: sruns that run side by side in one batch job
    staggered: bool = False  # each step starts once the one before has its contexts
    slow_start: bool = False  # the first step of two puts off MPI_Init until the second has ended
    launcher: str = "srun"  # one of LAUNCHERS
    own_preload: str = ""  # the job has a library "exported", or given to the "launcher"
    without_ucx: bool = False  # the system's Open MPI lacks those components
    params: str = "none"  # Open MPI's files: "site" as installed, or the text of the user's
    env: Env = dataclasses.field(default_factory=dict)
    policy: str = ""
    ntasks: int = 0  # if set, Slurm gets this count and not that of the nodes

    @property
    def total_ranks(self) -> int:
        """Of each step."""
        return self.ntasks or self.nodes * self.ranks

    @property
    def under_mpirun(self) -> bool:
        return self.launcher.startswith("mpirun")

    @property
    def slurm_plans(self) -> bool:
        """Otherwise each rank plans for itself, if anything does."""
        return self.launcher in ("srun", "srun-script")

    @property
    def has_race(self) -> bool:
        """Steps that start together compete for the hardware, on each node apart."""
        return self.steps > 1 and not self.staggered and not self.slow_start

    @property
    def own_cores(self) -> int:
        return self.cores if self.exclusive else math.ceil(self.ranks / self.threads)

    def json(self) -> str:
        """For --case, without the fields that are empty or have their defaults."""
        return json.dumps({field.name: value for field in dataclasses.fields(self)
                           if (value := getattr(self, field.name)) and value != field.default})

    def ran(self, run: Run) -> bool:
        return run.finished == self.steps

    def ran_on_fabric(self, run: Run) -> bool:
        """Within one node, shared memory is as good as the fabric."""
        return self.ran(run) and (self.nodes == 1 or self.used_fabric(run))

    def site_policy(self) -> str:
        """If the nodes differ, the site has declared their types."""
        types = [f"{{name: n{node + 1}, nodes: n{node + 1}, node: {{cores: {self.cores},"
                 f" cpus: {self.cores * self.threads}, devices: [{', '.join(devices)}]}}}}"
                 for node, devices in enumerate(self.declared_devices())]
        return "\n".join([self.policy, f"node_types: [{', '.join(types)}]" if types else "",
                          "preload: true" if self.launcher.endswith("preload") else ""])

    def slowdown(self, untouched: Run, planned: Run) -> Slowdown:
        """Of two runs that finished. Only an emulator that moves data can tell."""
        return Slowdown.NONE

    @abc.abstractmethod
    def declared_devices(self) -> list[list[str]]:
        """Those of each node, as a policy gives them; none if the nodes are alike."""

    @abc.abstractmethod
    def used_fabric(self, run: Run) -> bool:
        """Of a run that finished on several nodes."""

    @abc.abstractmethod
    def was_changed(self, untouched: Run, planned: Run) -> bool:
        """By the measurements, whatever the plans say."""

    @abc.abstractmethod
    def exceeds_share(self, run: Run) -> bool:
        """It holds what the jobs on the node's other cores could want."""

    @abc.abstractmethod
    def demand_held(self, untouched: Run, planned: Run) -> bool | None:
        """Whether the plans foretold the peaks of both runs. None if neither is known."""

    @abc.abstractmethod
    def on_idle_nodes(self) -> Self:
        """Without other users."""

    @abc.abstractmethod
    def without_limits(self) -> Self:
        """On hardware with room to spare."""


def pick(rng: random.Random, choices: Choices, counts: list[int]) -> Env:
    names = rng.sample(list(choices), rng.choice(counts))
    return {name: rng.choice(choices[name]) for name in names}
