"""The runs that one case needs before it can be judged."""
import math
import re
from collections.abc import Iterator

from fabrics import Fabric
from job import Run
from judge import Advice, Outcome, Trial, judge
from lab import J, Lab

REPEATS = {Outcome.HARM: 10, Outcome.SLOWED: 4}


def advised_cases(case: J, refused: Run) -> Iterator[J]:
    """What the user was told to submit. Slurm is taken to find idle nodes for it."""
    lines = set(re.findall(r".*(?:--exclusive|--ntasks=).*", refused.output))
    for line in sorted(lines):
        advised = case.on_idle_nodes()
        advised.exclusive |= "--exclusive" in line
        if layout := re.search(r"--ntasks=(\d+) --ntasks-per-node=(\d+)", line):
            advised.ntasks, advised.ranks = int(layout[1]), int(layout[2])
            advised.nodes = math.ceil(advised.ntasks / advised.ranks)
            advised.steps = 1
        yield advised


def follow(lab: Lab[J], case: J) -> Advice:
    advice = Advice(case, lab.run(case, plugin=True))
    if not case.ran_on_fabric(advice.planned):
        advice.roomy = lab.run(case.without_limits())
    return advice


def try_case(fabric: Fabric[J], lab: Lab[J], case: J) -> Trial:
    trial = Trial(case, lab.run(case), lab.run(case, plugin=True))
    trial.repeats = [(lab.run(case), lab.run(case, plugin=True))
                     for _ in range(REPEATS.get(judge(trial), 0))]
    if not case.ran_on_fabric(trial.untouched) and not case.ran_on_fabric(trial.planned):
        for remedy in fabric.remedies(case):
            trial.by_hand[remedy.name] = lab.run(case, remedy=remedy)
            if case.ran_on_fabric(trial.by_hand[remedy.name]):
                break
    if trial.planned.refused:
        distinct = {advised.json(): advised for advised in advised_cases(case, trial.planned)}
        trial.advice = [follow(lab, advised) for advised in distinct.values()]
    return trial
