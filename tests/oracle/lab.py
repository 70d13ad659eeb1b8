"""Running a case under the lab's Slurm, with or without the plugin."""
import contextlib
import dataclasses
import json
import os
import re
import shlex
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOOLS = HERE.parent / "lab"
TIMED_OUT = (124, 137)


@dataclasses.dataclass
class Plan:
    refused: bool
    warnings: list
    edited: list  # variables
    before: dict  # contexts, by card
    after: dict


@dataclasses.dataclass
class Run:
    output: str
    hung: bool
    finished: bool
    peaks: dict  # by node, then card; without what the holder has
    share: int  # the most ranks on one context
    denied: int
    plans: dict  # by node

    @property
    def pml(self):
        chosen = re.findall(r"select: component (\w+) selected", self.output)
        return "+".join(sorted(set(chosen)))


def audited_plans(logs):
    plans = {}
    for log in logs:
        for record in map(json.loads, log.read_text().splitlines()):
            if record["event"] == "plan":
                budgets = record["budgets"]
                plans[record["node"]] = Plan(
                    record["verdict"] == "refuse", record["warnings"],
                    [edit["name"] for edit in record["env"]],
                    {b["device"]: b["before"] for b in budgets},
                    {b["device"]: b["after"] for b in budgets})
    return plans


def explained_plans(output):
    """Ranks under mpirun cannot write the audit file, so they explain."""
    plans = {}
    for node, text in re.findall(
            r"fabric-policy: (n\d): (.*?)(?=fabric-policy: |\Z)", output,
            re.S):
        refused = text.startswith("refused")
        rows = re.findall(r"^hfi1_contexts +(\S+) +\d+ +(\d+) +(\d+)", text,
                          re.M)
        if refused or re.search(r"step: +exec", text):
            plans[node] = Plan(
                refused, re.findall(r"^warning: (.*)", text, re.M),
                re.findall(r"^(\w+)=", text, re.M),
                {card: int(before) for card, before, _ in rows},
                {card: int(after) for card, _, after in rows})
    return plans


class Lab:
    """A shell that has sourced lab.bash, in namespaces of its own."""

    def __init__(self, number, programs):
        env = dict(os.environ, MC_PORT=str(17000 + 100 * number),
                   LAB_ISOLATED="")
        self.shell = subprocess.Popen(
            [TOOLS / "isolate", "bash"], env=env, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.sh(f". {shlex.quote(str(TOOLS))}/lab.bash; trap lab_destroy EXIT;"
                " lab_create && lab_start")
        self.root = Path(self.sh('echo "$LAB"').strip())
        for program in programs:
            self.sh(f'install -m 755 {shlex.quote(program)} "$LAB/bin/"')

    def close(self):
        self.shell.communicate()

    def sh(self, command):
        print(f"{command}\necho end $?", file=self.shell.stdin, flush=True)
        output = ""
        for line in self.shell.stdout:
            if line == "end 0\n":
                return output
            if line.startswith("end "):
                break
            output += line
        raise RuntimeError(f"the lab failed at: {command}\n{output}")

    @contextlib.contextmanager
    def holding(self, count):
        if not count:
            yield
            return
        env = dict(os.environ, LD_PRELOAD=str(self.root / "bin/hfi1sim.so"),
                   HFI1SIM_ROOT=str(self.root / "nodes/n1"))
        with subprocess.Popen([HERE / "hold", str(count)], env=env,
                              stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE) as holder:
            if not holder.stdout.readline():
                raise RuntimeError("could not hold the contexts")
            yield

    def prepare(self, case, plugin):
        policy = case.policy + "\nmpirun: agent" * (case.launcher == "agent")
        cards = " ".join(map(str, case.cards))
        self.sh(f"lab_omnipath n1 {cards} && lab_omnipath n2 {cards} &&"
                f" lab_policy <<<{shlex.quote(policy)} &&"
                ' rm -rf "$LAB"/log/* "$LAB"/home/{*,.openmpi} &&'
                f" lab_{'' if plugin else 'no_'}plugin")
        if case.params not in ("none", "debian"):
            directory = self.root / "home/.openmpi"
            directory.mkdir()
            (directory / "mca-params.conf").write_text(case.params + "\n")

    def launch(self, case, plugin, limit):
        """Leave the job's output in home/out, and return its status."""
        env = ["env"]
        if case.params != "none":
            env += ["-u", "OMPI_MCA_mca_base_param_files"]
        env += [f"{name}={value}" for name, value in case.env.items()]
        layout = ["-w", f"n[1-{case.nodes}]", f"-N{case.nodes}",
                  f"--ntasks-per-node={case.ranks}"]
        timeout = f"timeout -k 1 {limit}"
        if case.launcher == "srun":
            mpi = [] if "SLURM_MPI_TYPE" in case.env else ["--mpi=pmix"]
            job = shlex.join([*env, "srun", "-K", *mpi, *layout, case.program])
            self.sh(f'as_user {timeout} {job} >"$LAB/home/out" 2>&1;'
                    ' echo $? >"$LAB/home/status"')
        else:
            wrap = "fabric-policy exec --" * (plugin and
                                              case.launcher == "exec")
            job = shlex.join([
                *env, "FABRIC_POLICY=explain", "sbatch", "-o", "out", *layout,
                f"--wrap={timeout} mpirun {wrap} {case.program};"
                " echo $? >new; mv new status"])
            self.sh(f"as_user {job}")
        status = self.root / "home/status"
        deadline = time.monotonic() + limit + 30
        while not status.exists():
            if time.monotonic() > deadline:
                raise RuntimeError(f"the batch script did not end: {case}")
            time.sleep(0.05)
        return int(status.read_text())

    def settle(self):
        """Wait for the job's end, and remove what killed ranks leave."""
        self.sh("for _ in {1..300}; do [ -n \"$(squeue -h)\" ] || break;"
                " scancel -Q -p main; sleep 0.1; done; [ -z \"$(squeue -h)\" ]"
                ' && { [ -z "$LAB_ISOLATED" ] || rm -rf /dev/shm/*; }')

    def run(self, case, plugin, limit):
        self.prepare(case, plugin)
        with self.holding(case.held):
            start = time.monotonic()
            status = self.launch(case, plugin, limit)
            hung = status in TIMED_OUT and time.monotonic() - start >= limit
            self.settle()
        output = (self.root / "home/out").read_text(errors="replace")
        plans = (audited_plans((self.root / "log").glob("*.jsonl"))
                 if case.launcher == "srun" else explained_plans(output))
        finished = (status == 0 and "ok finalize" in output
                    and f"ranks {case.nodes * case.ranks}\n" in output)
        run = Run(output, hung, finished, {}, 0, 0, plans)
        for node in ["n1", "n2"][:case.nodes]:
            peak, share, denied = re.findall(r"=(\S+)",
                                             self.sh(f"lab_peak {node}"))
            run.peaks[node] = {f"hfi1_{unit}": int(count)
                               for unit, count in enumerate(peak.split("+"))}
            run.share = max(run.share, int(share))
            run.denied += int(denied)
        run.peaks["n1"]["hfi1_0"] -= case.held
        return run
