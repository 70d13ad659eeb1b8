"""Running one job under the lab's Slurm, and gathering what happened."""
import abc
import contextlib
import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path
from typing import ClassVar, Generic, TypeVar

from job import MAX_RANKS, Job, Plan, Remedy, Run
from mpis import MPIS

J = TypeVar("J", bound=Job)

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent / "lab"
# A hung rank spins, and a sound one needs under a second. Unlike the clock, this limit does
# not depend on how busy the host is.
RANK_CPU_SECONDS = 5
OWN_LIBRARY = "libjemalloc.so.2"  # which mpitest can look for
CARD_VARIABLES = ("HFI_UNIT", "PSM2_MULTIRAIL_MAP")


def audited_plans(logs: Path, resource: str) -> list[Plan]:
    records = [json.loads(line) for log in logs.glob("*.jsonl")
               for line in log.read_text().splitlines()]
    plans = []
    for record in records:
        if record["event"] == "plan" and record["kind"] == "srun":
            budgets = [row for row in record.get("budgets", []) if row["resource"] == resource]
            chose_cards = any(edit["name"] in CARD_VARIABLES for edit in record.get("env", []))
            plans.append(Plan(record["node"], record["verdict"],
                              {row["device"]: row["before"] for row in budgets},
                              {row["device"]: row["after"] for row in budgets},
                              chose_cards))
    return plans


def explained_plans(output: str, resource: str) -> list[Plan]:
    """Ranks that plan for themselves are asked to explain."""
    plans = []
    for node, text in re.findall(r"fabric-policy: (n\d+): (.*?)(?=fabric-policy: |\Z)",
                                 output, re.S):
        verdict = re.match(r"allow|adjust|refuse", text)
        rows = re.findall(rf"^{resource} +(\S+) +\S+ +(\d+) +(\d+)", text, re.M)
        if verdict and (verdict[0] == "refuse" or re.search(r"step: +exec", text)):
            plans.append(Plan(node, verdict[0], {card: int(before) for card, before, _ in rows},
                              {card: int(after) for card, _, after in rows},
                              any(f"\n{name}=" in text for name in CARD_VARIABLES)))
    return plans


def remedy_script(remedy: Remedy) -> str:
    """A wrapper that gives each rank its variables."""
    lines = ["#!/bin/sh",
             "rank=${OMPI_COMM_WORLD_LOCAL_RANK:-${MPI_LOCALRANKID:-$SLURM_LOCALID}}",
             "case $SLURMD_NODENAME.$STEP.$rank in"]
    for (node, step, rank), env in remedy.env.items():
        words = shlex.join(f"{name}={value}" for name, value in env.items())
        lines.append(f'n{node + 1}.{step}.{rank}) exec env {words} "$@" ;;')
    return "\n".join(lines + ["esac", "exit 1", ""])


def layout(case: Job) -> list[str]:
    count = f"--ntasks={case.ntasks}" if case.ntasks else f"--nodes={case.nodes}"
    return [count, f"--ntasks-per-node={case.ranks}"]


def job_script(case: Job, launch: list[str], limit: int) -> str:
    """Step N leaves out.N and status.N. No step of a farm ends before all are up or dead."""
    def start(step: int, *words: str) -> str:
        return (f"{{ STEP={step} timeout -k 1 {limit} {shlex.join([*launch, *words])}"
                f" >out.{step} 2>&1; echo $? >status.{step}; }} &")

    lines = ["#!/bin/bash",
             'settled() { until [ -e "status.$1" ] || grep -Eqs "^(ok allreduce|waiting)" "out.$1";'
             " do sleep 0.05; done; }"]
    if case.slow_start:
        lines += [start(0, "after=status.1"), "settled 0", start(1)]
    else:
        for step in range(case.steps):
            lines += [start(step), f"settled {step}" if case.staggered else ""]
        lines += [f"settled {step}" for step in range(case.steps) if case.steps > 1]
    return "\n".join(lines + ["touch all-up", "wait", "touch ended", ""])


class Lab(abc.ABC, Generic[J]):
    """A shell that has sourced lab.bash, in namespaces of its own, and its cluster."""
    START: ClassVar[str]  # the function of cluster.bash that starts it
    RESOURCE: ClassVar[str]  # the budget that a Plan is read from

    def __init__(self, number: int, cpus: tuple[int, int], prefixes: Path, limit: int) -> None:
        self.cpus, self.prefixes, self.limit = cpus, prefixes, limit
        cores, threads = cpus
        env = dict(os.environ, LAB_ISOLATED="", MC_PORT=str(17000 + 100 * number),
                   MC_NODES=str(MAX_RANKS), MC_CPUS=str(cores * threads), MC_THREADS=str(threads),
                   CORES=str(cores), THREADS=str(threads))
        self.shell = subprocess.Popen([TOOLS / "isolate", "bash"], env=env, text=True,
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sh(f". {shlex.quote(str(HERE))}/cluster.bash; trap lab_destroy EXIT;"
                f" {self.START} {shlex.quote(str(prefixes))}")
        self.root = Path(self.sh('echo "$LAB"').strip())
        self.home = self.root / "home"

    def close(self) -> None:
        self.shell.communicate()

    def sh(self, command: str) -> str:
        assert self.shell.stdout
        print(f"{command}\necho end $?", file=self.shell.stdin, flush=True)
        output = ""
        for line in self.shell.stdout:
            if line == "end 0\n":
                return output
            if line.startswith("end "):
                break
            output += line
        raise RuntimeError(f"the lab failed at: {command}\n{output}")

    @abc.abstractmethod
    def program(self, case: J) -> list[str]:
        """Its name in the lab's bin, and its arguments."""

    @abc.abstractmethod
    def hardware(self, case: J) -> contextlib.AbstractContextManager[None]:
        """Make the nodes as the job is to find them."""

    @abc.abstractmethod
    def measure(self, case: J, node: str, run: Run) -> None:
        """Add the emulator's figures for the node to the run."""

    def prepare(self, case: J, plugin: bool) -> None:
        self.sh(f"cluster_reset && lab_policy <<<{shlex.quote(case.site_policy())} &&"
                f" {'lab_plugin' if plugin else 'lab_no_plugin'}")
        if case.params not in ("none", "site"):
            (self.home / ".openmpi").mkdir()
            (self.home / ".openmpi/mca-params.conf").write_text(case.params + "\n")

    def write_script(self, name: str, text: str) -> str:
        (self.home / name).write_text(text)
        (self.home / name).chmod(0o755)
        return str(self.home / name)

    def launch_line(self, case: J, plugin: bool, remedy: Remedy | None) -> list[str]:
        mpi = MPIS[case.mpi]
        name, *arguments = self.program(case)
        program = [str(self.root / "bin" / name), *arguments]
        if remedy:
            program.insert(0, self.write_script("remedy", remedy_script(remedy)))
        if case.launcher in ("srun-script", "srun-preload"):
            program.insert(0, self.write_script("wrapper", '#!/bin/sh\nexec "$@"\n'))
        if plugin and case.launcher == "mpirun-exec":
            program = ["fabric-policy", "exec", "--", *program]
        own = f"LD_PRELOAD={OWN_LIBRARY}" if case.own_preload == "launcher" else ""
        if case.under_mpirun:
            return mpi.mpirun(self.prefixes, own) + program
        srun = ["srun", "--kill-on-bad-exit", f"--mpi={mpi.pmi}", *layout(case)]
        srun += [f"--export=ALL,{own}"] if own else []
        if case.steps > 1:
            srun += ["--exact", f"--ntasks={case.total_ranks}"]
        elif case.exclusive:
            srun += ["--exclusive"]
        return srun + program

    def submit(self, case: J, plugin: bool, remedy: Remedy | None) -> None:
        """Run the job to its end."""
        script = self.write_script(
            "job", job_script(case, self.launch_line(case, plugin, remedy), self.limit))
        env = MPIS[case.mpi].environment(self.prefixes) | case.env
        if not case.slurm_plans:
            env["FABRIC_POLICY"] = "explain"
        if case.own_preload == "exported":
            env["LD_PRELOAD"] = OWN_LIBRARY
        if case.without_ucx:
            env["OMPI_MCA_mca_base_component_path"] = str(self.root / "without-ucx")
        command = ["prlimit", f"--cpu={RANK_CPU_SECONDS}", "--core=0", "env"]
        if case.params != "none":
            command += ["-u", "OMPI_MCA_mca_base_param_files"]
        command += [f"{name}={value}" for name, value in env.items()]
        if case.under_mpirun or case.steps > 1:
            command += ["sbatch", "--output=out.batch", *layout(case)]
            command += ["--exclusive"] if case.exclusive else []
        self.sh(f"as_user {shlex.join(command + [script])}")
        deadline = time.monotonic() + case.steps * self.limit + 30
        # A batch step that is refused never runs its script.
        while not (self.home / "ended").exists() and self.sh("sleep 0.1; squeue -h"):
            if time.monotonic() > deadline:
                raise RuntimeError(f"the job did not end: {case.json()}")
        self.sh("cluster_settle")

    def step_finished(self, case: J, step: int) -> bool:
        status = self.home / f"status.{step}"
        if not status.exists() or int(status.read_text()) != 0:
            return False
        output = (self.home / f"out.{step}").read_text(errors="replace")
        return f"ranks {case.total_ranks}\n" in output and "ok finalize" in output

    def run(self, case: J, plugin: bool = False, remedy: Remedy | None = None) -> Run:
        self.prepare(case, plugin)
        with self.hardware(case):
            self.submit(case, plugin, remedy)
        output = "".join(file.read_text(errors="replace")
                         for file in sorted(self.home.glob("out.*")))
        pmls = set(re.findall(r"select: component (\w+) selected", output))
        run = Run(sum(self.step_finished(case, step) for step in range(case.steps)), {},
                  pml="+".join(sorted(pmls)), output=output,
                  plans=(audited_plans(self.root / "log", self.RESOURCE) if case.slurm_plans
                         else explained_plans(output, self.RESOURCE)))
        for number in range(case.nodes):
            self.measure(case, f"n{number + 1}", run)
        return run
