"""The verdict on a case, and on a sweep. These are pure functions of what happened.

No message of the plugin is read here: a warning excuses nothing.
"""
import collections
import dataclasses
import enum
import math

from job import Job, Run, Slowdown

TARGET = 0.95  # of the jobs that could be saved, and of the demands that could be measured
SIGNIFICANCE = 0.05


@dataclasses.dataclass
class Advice:
    """The job that a refusal told the user to submit."""
    case: Job
    planned: Run
    roomy: Run | None = None  # if that failed: untouched, with room to spare


@dataclasses.dataclass
class Trial:
    case: Job
    untouched: Run
    planned: Run
    by_hand: dict[str, Run] = dataclasses.field(default_factory=dict)  # by remedy
    advice: list[Advice] = dataclasses.field(default_factory=list)
    # Further runs, untouched and planned, of a case that looked like a harm.
    repeats: list[tuple[Run, Run]] = dataclasses.field(default_factory=list)


class Outcome(enum.Enum):
    HARM = "HARM: ran untouched, but not with the plugin"
    SLOWED = "HARM: slowed"
    TOSS_UP = "a toss-up untouched, and no worse with the plugin"
    MISSED = "missed: a setting saves it, and the plugin did not"
    SAVED = "saved"
    LEFT_ALONE = "ran both ways"
    CUT_TO_SHARE = "ran both ways, cut towards its cores' share"
    NEEDLESS = "ran both ways, with a needless change"
    REFUSED = "no setting saves it, and it was refused"
    DIED = "no setting saves it, and it died"
    OFF_FABRIC = "no setting saves it, and it ran off the fabric"


def was_changed(trial: Trial) -> bool:
    return (any(plan.verdict == "adjust" for plan in trial.planned.plans)
            or trial.case.was_changed(trial.untouched, trial.planned))


def did_worse(case: Job, run: Run, other: Run) -> bool:
    return (run.finished < other.finished
            or (case.ran_on_fabric(other) and not case.ran_on_fabric(run)))


def was_slowed(case: Job, untouched: Run, planned: Run) -> bool:
    return (case.ran_on_fabric(untouched) and case.ran_on_fabric(planned)
            and case.slowdown(untouched, planned) is Slowdown.UNASKED)


def chance_of_so_few(planned: int, untouched: int, runs: int) -> float:
    """That equal rates give as few good planned runs, by Fisher's exact test."""
    good = planned + untouched
    ways = sum(math.comb(runs, mine) * math.comb(runs, good - mine) for mine in range(planned + 1))
    return ways / math.comb(2 * runs, good)


def is_bad_luck(trial: Trial) -> bool:
    """The untouched job too does worse in some runs, and about as often."""
    untouched, planned = (
        sum(not did_worse(trial.case, pair[side], trial.untouched) for pair in trial.repeats)
        for side in (0, 1))
    runs = len(trial.repeats)
    return untouched < runs and chance_of_so_few(planned, untouched, runs) >= SIGNIFICANCE


def is_mostly_slowed(trial: Trial) -> bool:
    """A busy host makes UD send again, so one run may mislead."""
    pairs = [(trial.untouched, trial.planned), *trial.repeats]
    return 2 * sum(was_slowed(trial.case, *pair) for pair in pairs) >= len(pairs)


def judge(trial: Trial) -> Outcome:
    case, untouched, planned = trial.case, trial.untouched, trial.planned
    if did_worse(case, planned, untouched):
        return Outcome.TOSS_UP if is_bad_luck(trial) else Outcome.HARM
    if case.ran_on_fabric(untouched):
        if is_mostly_slowed(trial):
            return Outcome.SLOWED
        if not was_changed(trial):
            return Outcome.LEFT_ALONE
        return Outcome.CUT_TO_SHARE if case.exceeds_share(untouched) else Outcome.NEEDLESS
    if case.ran_on_fabric(planned):
        return Outcome.SAVED
    if any(case.ran_on_fabric(run) for run in trial.by_hand.values()):
        return Outcome.MISSED
    if case.ran(planned):
        return Outcome.OFF_FABRIC
    return Outcome.REFUSED if planned.refused else Outcome.DIED


def advice_is_bad(advice: Advice) -> bool:
    """It fails, and not as a job does that no hardware would help."""
    if advice.case.ran_on_fabric(advice.planned):
        return False
    if advice.roomy is None or advice.planned.refused or advice.case.ran_on_fabric(advice.roomy):
        return True
    return advice.planned.finished < advice.roomy.finished


def demand_held(trial: Trial) -> bool | None:
    return trial.case.demand_held(trial.untouched, trial.planned)


@dataclasses.dataclass
class Score:
    outcomes: collections.Counter[Outcome]
    held: int  # cases whose demand held
    measured: int
    bad_advice: int
    advice: int
    slowed_by_site: int

    @property
    def ran_both_ways(self) -> int:
        return sum(self.outcomes[outcome]
                   for outcome in (Outcome.LEFT_ALONE, Outcome.CUT_TO_SHARE, Outcome.NEEDLESS))

    @property
    def savable(self) -> int:
        return self.outcomes[Outcome.SAVED] + self.outcomes[Outcome.MISSED]


def was_slowed_by_site(trial: Trial) -> bool:
    case, runs = trial.case, (trial.untouched, trial.planned)
    return all(map(case.ran_on_fabric, runs)) and case.slowdown(*runs) is Slowdown.BY_THE_SITE


def score(trials: list[Trial]) -> Score:
    demands = [demand_held(trial) for trial in trials]
    advice = [advice_is_bad(advice) for trial in trials for advice in trial.advice]
    return Score(collections.Counter(map(judge, trials)), demands.count(True),
                 len(demands) - demands.count(None), sum(advice), len(advice),
                 sum(map(was_slowed_by_site, trials)))


def by_shortage(trials: list[Trial]) -> dict[str, list[Trial]]:
    """By the resources that their untouched runs were denied."""
    resources = sorted({name for trial in trials for name in trial.untouched.short_of})
    return {name: [trial for trial in trials if name in trial.untouched.short_of]
            for name in resources}


def below_target(hits: int, total: int) -> bool:
    return hits < TARGET * total


def failures(trials: list[Trial]) -> list[str]:
    """The targets that a sweep of one fabric has missed."""
    total, case = score(trials), trials[0].case
    checks = {
        "a job was harmed": total.outcomes[Outcome.HARM] > 0,
        "a job was slowed": total.outcomes[Outcome.SLOWED] > 0,
        "a refusal gave advice that fails": total.bad_advice > 0,
        f"under {TARGET:.0%} of the jobs that a setting saves were saved":
            below_target(total.outcomes[Outcome.SAVED], total.savable),
        f"{case.DEMAND} in only {total.held} of {total.measured} cases":
            below_target(total.held, total.measured) if case.DEMAND_MAY_MISS
            else total.held < total.measured,
    }
    for resource, short in by_shortage(trials).items():
        part = score(short)
        checks[f"no job that was short of {resource} was saved"] = (
            part.savable > 0 and part.outcomes[Outcome.SAVED] == 0)
    return [text for text, failed in checks.items() if failed]
