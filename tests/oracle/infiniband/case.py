"""A job on InfiniBand or RoCE, and what the emulator's figures mean for it."""
import dataclasses
from typing import Self

from job import Job, Run, Slowdown

MTT_SEGMENT = 32768  # bytes; see verbsim/mknode
# A job is slowed beyond so many times its bytes, or its registrations.
MOST_BYTES, MOST_REGISTRATIONS = 1.5, 2
WIRE_UP = 65536  # bytes that transports may send for themselves, whatever the traffic
ONLY_INFINIBAND = "fabric: infiniband"
ONLY_FIRST_PORT = "ports: [mlx*_0]"
# Ways in which a user asks for TCP.
UCX_OVER_TCP = "tcp,sm,self"
FILE_WITHOUT_UCX = "pml = ^ucx"
BTLS_OF_TCP = "self,vader,tcp"


@dataclasses.dataclass(kw_only=True)
class Case(Job):
    DEMAND = "no peak of queue pairs was above the forecast"
    DEMAND_MAY_MISS = False

    cores: int = 8
    traffic: str  # fabrictest's arguments
    adapters: list[str]  # in the words of verbsim/mknode
    last_node: list[str] = dataclasses.field(default_factory=list)  # its adapters, if they differ
    limits: dict[str, int] = dataclasses.field(default_factory=dict)  # qps, regions or mtt
    last_qps: int = 0  # the last node's limit, if it differs
    with_omnipath: list[int] = dataclasses.field(default_factory=list)  # nodes that have a card too
    ucx_conf: str = ""  # the text of the user's

    def adapters_of(self, node: int) -> dict[str, list[str]]:
        """The words of each, by its name."""
        adapters = self.last_node if self.last_node and node == self.nodes - 1 else self.adapters
        limits = [f"{name}={limit}" for name, limit in self.limits.items()]
        if self.last_qps and node == self.nodes - 1:
            limits.append(f"qps={self.last_qps}")
        lists = [adapter.split(",") + limits for adapter in adapters]
        return {f"{words[0]}_{unit}": words for unit, words in enumerate(lists)}

    def declared_devices(self) -> list[list[str]]:
        def device(name: str, words: list[str]) -> str:
            qps = [word.removeprefix("qps=") for word in words if word.startswith("qps=")][-1]
            link = "ethernet" if "eth" in words else "infiniband"
            return f"{{name: {name}, driver: {words[0]}, link: {link}, max_qp: {qps}}}"

        return [[device(*adapter) for adapter in self.adapters_of(node).items()]
                for node in range(self.nodes) if self.last_qps]

    def job_ports(self, node: int) -> list[str]:
        """The adapters that the site's policy lets jobs use."""
        adapters = self.adapters_of(node)
        if ONLY_FIRST_PORT in self.policy:
            return list(adapters)[:1]
        return [name for name, words in adapters.items()
                if ONLY_INFINIBAND not in self.policy or "eth" not in words]

    @property
    def chose_tcp(self) -> bool:
        return (self.env.get("UCX_TLS", self.ucx_conf.removeprefix("UCX_TLS=")) == UCX_OVER_TCP
                or self.env.get("OMPI_MCA_btl") == BTLS_OF_TCP or self.params == FILE_WITHOUT_UCX)

    def carried(self, run: Run, *transports: str) -> bool:
        """Every shape sends at least one block to another node."""
        sent = sum(run.usage[f"{transport}_sent"][f"n{node + 1}"][name] for transport in transports
                   for node in range(self.nodes) for name in self.job_ports(node))
        return sent >= 1024 * int(self.traffic.split()[1])

    def used_fabric(self, run: Run) -> bool:
        return self.chose_tcp or self.carried(run, "rc", "ud")

    def was_changed(self, untouched: Run, planned: Run) -> bool:
        return self.carried(untouched, "rc") != self.carried(planned, "rc")

    def slowdown(self, untouched: Run, planned: Run) -> Slowdown:
        """The site sets the regions in its policy, and the table with log_num_mtt."""
        def sent(run: Run) -> int:
            return run.total("rc_sent") + run.total("ud_sent")

        if not self.carried(untouched, "rc", "ud"):  # the emulator does not count TCP
            return Slowdown.NONE
        if sent(planned) > MOST_BYTES * sent(untouched) + WIRE_UP:
            return Slowdown.UNASKED
        if planned.total("registrations") <= MOST_REGISTRATIONS * untouched.total("registrations"):
            return Slowdown.NONE
        if "regions:" in self.policy or "mtt" in self.limits:
            return Slowdown.BY_THE_SITE
        return Slowdown.UNASKED

    def exceeds_share(self, run: Run) -> bool:
        supply = dict(self.limits)
        if "mtt" in supply:
            supply["bytes"] = MTT_SEGMENT << supply.pop("mtt")
        return any(peak * self.cores > limit * self.own_cores for figure, limit in supply.items()
                   for peaks in run.usage[figure].values() for peak in peaks.values())

    def demand_held(self, untouched: Run, planned: Run) -> bool | None:
        """The forecast is of the worst traffic, so it is only a bound."""
        results = []
        for plan in planned.plans:
            results += [untouched.peaks[plan.node][name] <= plan.before[name]
                        for name in plan.before]
            if not planned.refused:
                results += [planned.peaks[plan.node][name] <= plan.after[name]
                            for name in plan.after]
        if not results:  # no forecast is a wrong one, if queue pairs then ran out
            return False if planned.plans and planned.denied else None
        return all(results)

    def on_idle_nodes(self) -> Self:
        return dataclasses.replace(self)

    def without_limits(self) -> Self:
        return dataclasses.replace(self, limits={}, last_qps=0)
