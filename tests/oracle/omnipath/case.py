"""A job on Omni-Path, and what its counts of contexts mean."""
import collections
import dataclasses
from typing import Self

from job import Job, Run

KEEP_BTL = "omnipath: {ofi_btl: keep}"
ROOMY = 12  # contexts: the most that mknode can give each of a dozen nodes


@dataclasses.dataclass(kw_only=True)
class Case(Job):
    DEMAND = "demand equalled the peak"
    DEMAND_MAY_MISS = True

    cards: list[int]  # the contexts of each card, on every node
    last_node: list[int] = dataclasses.field(default_factory=list)  # its cards, if they differ
    calls: str = "windows"  # or "messages" alone, or windows under "threads"
    card_per_socket: bool = False  # or both on the first
    held: int = 0  # contexts of the first node's first card that another process has

    def cards_of(self, node: int) -> list[int]:
        return self.last_node if self.last_node and node == self.nodes - 1 else self.cards

    def declared_devices(self) -> list[list[str]]:
        return [[f"{{name: hfi1_{unit}, driver: hfi1, contexts: {contexts}}}"
                 for unit, contexts in enumerate(self.cards_of(node))]
                for node in range(self.nodes) if self.last_node]

    def used_fabric(self, run: Run) -> bool:
        # ob1 may hold contexts and still send over TCP, unless it is the job's own choice.
        fell_back = run.pml not in ("", "cm", self.env.get("OMPI_MCA_pml"))
        return not fell_back and all(run.peak(node) > 0 for node in run.peaks)

    def was_changed(self, untouched: Run, planned: Run) -> bool:
        return (planned.share > untouched.share
                or any(planned.peak(node) < untouched.peak(node) for node in planned.peaks))

    def exceeds_share(self, run: Run) -> bool:
        return any(run.peak(node) * self.cores > sum(self.cards_of(number)) * self.own_cores
                   for number, node in enumerate(run.peaks))

    def compare(self, run: Run, demand: int, peak: int) -> bool | None:
        """A run that died or was denied a context gives only a lower bound."""
        if self.ran(run) and not run.denied:
            return demand == peak
        return False if demand < peak else None

    def demand_held(self, untouched: Run, planned: Run) -> bool | None:
        if self.slow_start:  # the steps' demands do not add up
            return None
        results: list[bool | None] = []
        for node, cards in planned.peaks.items():
            plans = [plan for plan in planned.plans if plan.node == node]
            if len(plans) < self.steps:
                # A refusal may stop the other nodes first, and MPICH's mpiexec gives no plan.
                results.append(None if planned.refused or self.launcher == "mpirun" else False)
                continue
            before = sum(sum(plan.before.values()) for plan in plans)
            results.append(self.compare(untouched, before, untouched.peak(node)))
            if planned.refused:
                continue
            after = collections.Counter[str]()
            for plan in plans:
                after.update(plan.after)
            if all(plan.picks_cards for plan in plans):
                results += [self.compare(planned, after[card], cards[card]) for card in cards]
            else:
                results.append(self.compare(planned, after.total(), planned.peak(node)))
        known = [result for result in results if result is not None]
        return all(known) if known else None

    def on_idle_nodes(self) -> Self:
        return dataclasses.replace(self, held=0)

    def without_limits(self) -> Self:
        return dataclasses.replace(self, cards=[ROOMY] * len(self.cards), last_node=[])
