"""What the oracle prints."""
from collections.abc import Callable
from pathlib import Path

from job import Counts, Run
from judge import (Outcome, Score, Trial, advice_is_bad, by_shortage, demand_held, judge, score,
                   was_slowed_by_site)


def named_runs(trial: Trial) -> dict[str, Run]:
    runs = {"untouched": trial.untouched, "plugin": trial.planned}
    runs |= {f"by hand, {remedy}": run for remedy, run in trial.by_hand.items()}
    for advice in trial.advice:
        name = f"as advised, {advice.case.ranks} on each of {advice.case.nodes}"
        runs[name] = advice.planned
        if advice.roomy:
            runs[f"{name}, untouched without limits"] = advice.roomy
    return runs


def by_device(counts: Counts) -> str:
    return "+".join(map(str, counts.values())) or "0"


def describe_usage(run: Run) -> str:
    def most(figure: str) -> int:
        return max(max(counts.values()) for counts in run.usage[figure].values())

    return (f"regions={most('regions')} registered={most('bytes') >> 20}M"
            f" calls={run.total('registrations')}"
            f" rc={run.total('rc_sent') >> 10}K ud={run.total('ud_sent') >> 10}K"
            f" denied={'+'.join(run.short_of) or 0}")


def describe_run(run: Run) -> str:
    figures = describe_usage(run) if run.usage else f"share={run.share} denied={run.denied}"
    text = (f"finished={run.finished} peak={','.join(map(by_device, run.peaks.values()))}"
            f" {figures} pml={run.pml or '-'}")
    for plan in sorted(run.plans, key=lambda plan: plan.node):
        text += f"; {plan.node} {plan.verdict} {by_device(plan.before)} -> {by_device(plan.after)}"
    return text


def describe_trial(fabric: str, name: str, trial: Trial) -> str:
    faults = ["wrong demand"] if demand_held(trial) is False else []
    faults += ["BAD ADVICE"] if any(map(advice_is_bad, trial.advice)) else []
    lines = [f"{name}: {'; '.join([judge(trial).value, *faults])}",
             f"    --fabric {fabric} --case '{trial.case.json()}'"]
    lines += [f"    {title}: {describe_run(run)}" for title, run in named_runs(trial).items()]
    if trial.repeats:
        pairs = " ".join(f"{one.finished}/{other.finished}" for one, other in trial.repeats)
        lines.append(f"    steps finished in further runs, untouched/plugin: {pairs}")
    return "\n".join(lines) + "\n"


def save_output(directory: Path, trial: Trial) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for title, run in named_runs(trial).items():
        (directory / title.replace(",", "").replace(" ", "-")).write_text(run.output)


def table(trials: list[Trial]) -> str:
    """A column for each MPI, and one for all."""
    mpis = sorted({trial.case.mpi for trial in trials})

    def row(title: str, cell: Callable[[Score], object], among: list[Trial] = trials) -> str:
        columns = [[trial for trial in among if trial.case.mpi == mpi] for mpi in mpis] + [among]
        return "".join(f"{cell(score(column))!s:>10}" for column in columns) + f"  {title}"

    def rescues(column: Score) -> str:
        return f"{column.outcomes[Outcome.SAVED]}/{column.savable}"

    lines = ["".join(f"{name:>10}" for name in [*mpis, "all"]),
             row("cases", lambda column: column.outcomes.total())]
    for outcome in Outcome:
        lines.append(row(outcome.value, lambda column: column.outcomes[outcome]))
    lines.append(row("of those that ran both ways, slowed by a limit that the site set",
                     lambda column: column.slowed_by_site))
    lines.append(row("saved, of those that a setting saves", rescues))
    lines += [row(f"    of those that were short of {resource}", rescues, short)
              for resource, short in by_shortage(trials).items()]
    return "\n".join(lines + [
        row(trials[0].case.DEMAND, lambda column: f"{column.held}/{column.measured}"),
        row("a refusal's advice held",
            lambda column: f"{column.advice - column.bad_advice}/{column.advice}"),
    ])


def totals(trials: list[Trial]) -> str:
    """The headline of a sweep, over all its fabrics."""
    total = score(trials)
    needless = [trial for trial in trials if judge(trial) is Outcome.NEEDLESS]
    measured = sum(trial.case.was_changed(trial.untouched, trial.planned)
                   or was_slowed_by_site(trial) for trial in needless)
    return (f"{len(trials)} cases:"
            f" {total.outcomes[Outcome.HARM] + total.outcomes[Outcome.SLOWED]} harmed,"
            f" {total.outcomes[Outcome.SAVED]} saved of {total.savable},"
            f" {len(needless)} changed needlessly of {total.ran_both_ways} that ran both ways;"
            f" the emulators saw a difference in {measured} of those")
