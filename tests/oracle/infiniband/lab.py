"""The lab with verbsim's adapters."""
import contextlib
from collections.abc import Iterator

from infiniband.case import Case
from job import Run
from lab import Lab
from mpis import MPIS

FIGURES = ["qps", "regions", "bytes", "denied_qps", "denied_regions", "denied_bytes",
           "registrations", "rc_sent", "ud_sent"]


class InfiniBandLab(Lab[Case]):
    START = "cluster_start_infiniband"
    RESOURCE = "queue_pairs"

    def program(self, case: Case) -> list[str]:
        return [MPIS[case.mpi].program("fabrictest"), *case.traffic.split()]

    @contextlib.contextmanager
    def hardware(self, case: Case) -> Iterator[None]:
        for number in range(case.nodes):
            adapters = [",".join(words) for words in case.adapters_of(number).values()]
            self.sh(f"lab_infiniband n{number + 1} {' '.join(adapters)}")
        for number in case.with_omnipath:
            self.sh(f"lab_second_fabric n{number + 1}")
        if case.ucx_conf:
            (self.home / "ucx.conf").write_text(case.ucx_conf + "\n")
        yield

    def measure(self, case: Case, node: str, run: Run) -> None:
        for line in self.sh(f"lab_usage {node}").splitlines():
            adapter, *words = line.split()
            values = dict(word.split("=") for word in words)
            for figure in FIGURES:
                by_node = run.usage.setdefault(figure, {})
                by_node.setdefault(node, {})[adapter] = int(values.get(figure, 0))
        run.peaks[node] = run.usage["qps"][node]
        run.denied = run.total("denied_qps")
