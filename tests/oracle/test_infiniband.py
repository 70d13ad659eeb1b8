"""The judge, fed with made-up runs on InfiniBand."""
import dataclasses
import unittest

from infiniband.case import ONLY_INFINIBAND, UCX_OVER_TCP, Case
from infiniband.lab import FIGURES
from job import Plan, Run
from judge import Outcome, Trial, demand_held, failures, judge, score

JOB = Case(mpi="openmpi", ranks=2, nodes=2, exclusive=True, traffic="ring 64",
           adapters=["mlx5", "mlx5,eth"], limits={"qps": 20})
BLOCK = 64 * 1024
NODES = ["n1", "n2"]


def run(finished: int, adapter: str = "mlx5_0", **figures: int) -> Run:
    usage = {figure: {node: {"mlx5_0": 0, "mlx5_1": 0, adapter: figures.get(figure, 0)}
                      for node in NODES} for figure in FIGURES}
    return Run(finished, usage["qps"], denied=figures.get("denied_qps", 0), usage=usage)


def over_rc(adapter: str = "mlx5_0") -> Run:
    return run(1, adapter, qps=10, rc_sent=BLOCK)


def over_ud() -> Run:
    return run(1, qps=2, ud_sent=BLOCK)


def over_tcp() -> Run:
    return run(1, qps=2, ud_sent=500)  # UCX's greetings are not the job's data


def forecast(result: Run, before: int, after: int) -> Run:
    result.plans = [Plan(node, "allow", {"mlx5_0": before}, {"mlx5_0": after}) for node in NODES]
    return result


class Slowdowns(unittest.TestCase):
    UNTOUCHED = run(1, rc_sent=100 * BLOCK, registrations=10)

    def test_more_than_half_as_many_bytes_again(self) -> None:
        for blocks, outcome in ((150, Outcome.LEFT_ALONE), (152, Outcome.SLOWED)):
            trial = Trial(JOB, self.UNTOUCHED, run(1, rc_sent=blocks * BLOCK, registrations=10))
            self.assertEqual(judge(trial), outcome)
        self.assertIn("a job was slowed", failures([trial]))

    def test_more_than_twice_the_registrations(self) -> None:
        for calls, outcome in ((20, Outcome.LEFT_ALONE), (21, Outcome.SLOWED)):
            trial = Trial(JOB, self.UNTOUCHED, run(1, rc_sent=100 * BLOCK, registrations=calls))
            self.assertEqual(judge(trial), outcome)

    def test_a_limit_of_the_site_excuses_registrations_but_not_bytes(self) -> None:
        case = dataclasses.replace(JOB, policy="infiniband: {regions: 50}")
        trial = Trial(case, self.UNTOUCHED, run(1, rc_sent=100 * BLOCK, registrations=99))
        self.assertEqual((judge(trial), score([trial]).slowed_by_site), (Outcome.LEFT_ALONE, 1))
        trial.planned = run(1, rc_sent=200 * BLOCK)
        self.assertEqual(judge(trial), Outcome.SLOWED)

    def test_one_slow_run_in_five_is_the_host(self) -> None:
        trial = Trial(JOB, self.UNTOUCHED, run(1, rc_sent=200 * BLOCK),
                      repeats=4 * [(self.UNTOUCHED, self.UNTOUCHED)])
        self.assertEqual(judge(trial), Outcome.LEFT_ALONE)


class Outcomes(unittest.TestCase):
    def test_death_or_tcp_is_harm(self) -> None:
        for untouched, planned in ((over_rc(), run(0)), (over_rc(), over_tcp()),
                                   (over_tcp(), run(0))):
            self.assertEqual(judge(Trial(JOB, untouched, planned)), Outcome.HARM)

    def test_ud_is_a_rescue_or_a_needless_change(self) -> None:
        self.assertEqual(judge(Trial(JOB, run(0), over_ud())), Outcome.SAVED)
        self.assertEqual(judge(Trial(JOB, over_rc(), over_ud())), Outcome.NEEDLESS)

    def test_overruling_a_choice_of_tcp_is_no_rescue(self) -> None:
        case = dataclasses.replace(JOB, env={"UCX_TLS": UCX_OVER_TCP})
        self.assertEqual(judge(Trial(case, over_tcp(), over_rc())), Outcome.NEEDLESS)

    def test_a_port_that_the_site_has_ruled_out_is_not_the_fabric(self) -> None:
        case = dataclasses.replace(JOB, policy=ONLY_INFINIBAND)
        self.assertEqual(judge(Trial(case, over_rc(), over_rc("mlx5_1"))), Outcome.HARM)
        self.assertEqual(judge(Trial(case, over_rc("mlx5_1"), over_tcp())), Outcome.OFF_FABRIC)
        self.assertEqual(judge(Trial(case, over_rc("mlx5_1"), run(0))), Outcome.HARM)


class Targets(unittest.TestCase):
    SAVED = Trial(JOB, run(0, qps=20, denied_qps=1), forecast(over_ud(), 30, 2))

    def test_a_forecast_is_a_bound_on_both_runs(self) -> None:
        for before, after, held in ((10, 2, True), (99, 99, True), (9, 2, False), (10, 1, False)):
            trial = Trial(JOB, over_rc(), forecast(over_ud(), before, after))
            self.assertIs(demand_held(trial), held)

    def test_no_forecast_of_what_ran_out(self) -> None:
        planned = run(0, qps=20, denied_qps=1)
        planned.plans = [Plan(node, "allow", {}, {}) for node in NODES]
        self.assertIs(demand_held(Trial(JOB, run(0), planned)), False)

    def test_one_low_forecast_fails_a_sweep(self) -> None:
        low = Trial(JOB, over_rc(), forecast(over_rc(), 9, 9))
        self.assertEqual(failures(99 * [self.SAVED]), [])
        self.assertEqual(failures(99 * [self.SAVED] + [low]),
                         [f"{JOB.DEMAND} in only 99 of 100 cases"])

    def test_each_budget_must_rescue(self) -> None:
        missed = Trial(JOB, run(0, denied_regions=1), run(0), {"remedy": over_rc()})
        self.assertEqual(failures(99 * [self.SAVED] + [missed]),
                         ["no job that was short of regions was saved"])
