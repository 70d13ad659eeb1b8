"""The lab with hfi1 cards."""
import contextlib
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from job import Run
from lab import Lab
from mpis import MPIS
from omnipath.case import Case


class OmniPathLab(Lab[Case]):
    START = "cluster_start_omnipath"
    RESOURCE = "hfi1_contexts"

    def program(self, case: Case) -> list[str]:
        name = "mpitest-plain" if case.calls == "messages" else "mpitest"
        return [MPIS[case.mpi].program(name), "until=all-up",
                *(["threads"] if case.calls == "threads" else []),
                *(["jemalloc"] if case.own_preload else [])]

    @contextlib.contextmanager
    def hardware(self, case: Case) -> Iterator[None]:
        for number in range(case.nodes):
            cards = [f"{contexts}:{unit if case.card_per_socket else 0}"
                     for unit, contexts in enumerate(case.cards_of(number))]
            self.sh(f"lab_omnipath n{number + 1} {' '.join(cards)}")
        if not case.held:
            yield
            return
        env = dict(os.environ, LD_PRELOAD=str(self.root / "bin/hfi1sim.so"),
                   HFI1SIM_ROOT=str(self.root / "nodes/n1"))
        with subprocess.Popen([Path(__file__).with_name("hold"), str(case.held)], env=env,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
            if not (holder.stdout and holder.stdout.readline()):
                raise RuntimeError("could not hold the contexts")
            yield

    def measure(self, case: Case, node: str, run: Run) -> None:
        peaks, share, denied = re.findall(r"=(\S+)", self.sh(f"lab_peak {node}"))
        counts = peaks.split("+") + ["0"] * len(case.cards)
        run.peaks[node] = {f"hfi1_{unit}": int(counts[unit]) for unit in range(len(case.cards))}
        run.share = max(run.share, int(share))
        run.denied += int(denied)
        if node == "n1":
            run.peaks[node]["hfi1_0"] -= case.held
