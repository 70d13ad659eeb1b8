"""The judge, fed with made-up runs: python3 -m unittest discover tests/oracle"""
import collections
import dataclasses
import unittest

from job import Plan, Run
from judge import Advice, Outcome, Score, Trial, advice_is_bad, demand_held, failures, judge, score
from omnipath.case import Case

JOB = Case(mpi="openmpi", cards=[4], ranks=2, nodes=2, exclusive=True)
FARM = dataclasses.replace(JOB, ranks=1, steps=2)
NODES = ["n1", "n2"]


def run(finished: int, peak: int, denied: int = 0, share: int = 1, pml: str = "cm") -> Run:
    return Run(finished, {node: {"hfi1_0": peak} for node in NODES}, share, denied, pml)


def planned(result: Run, verdict: str, before: int, after: int, steps: int = 1) -> Run:
    result.plans = steps * [Plan(node, verdict, {"hfi1_0": before}, {"hfi1_0": after})
                            for node in NODES]
    return result


def ran(peak: int = 4) -> Run:
    return run(1, peak)


def died() -> Run:
    return run(0, 4, denied=2)


def over_tcp() -> Run:
    return run(1, 0, pml="ob1")


def refused() -> Run:
    return planned(run(0, 0), "refuse", 8, 8)


class Harm(unittest.TestCase):
    def test_a_refusal_of_a_job_that_ran(self) -> None:
        self.assertEqual(judge(Trial(JOB, ran(), refused())), Outcome.HARM)

    def test_a_death_that_was_warned_of(self) -> None:
        warned = planned(died(), "allow", 4, 4)
        warned.output = "fabric-policy: n1: warning: the step will fail"
        self.assertEqual(judge(Trial(JOB, ran(), warned)), Outcome.HARM)

    def test_the_death_of_a_job_that_ran_over_tcp(self) -> None:
        self.assertEqual(judge(Trial(JOB, over_tcp(), died())), Outcome.HARM)

    def test_a_refusal_that_the_policy_or_the_launcher_might_explain(self) -> None:
        for case in (dataclasses.replace(JOB, policy="mode: strict"),
                     dataclasses.replace(JOB, launcher="mpirun-exec", held=1)):
            self.assertEqual(judge(Trial(case, run(1, 1, share=8), refused())), Outcome.HARM)

    def test_leaving_the_fabric(self) -> None:
        one_node_left = ran()
        one_node_left.peaks["n2"]["hfi1_0"] = 0
        for result in (over_tcp(), run(1, 2, pml="ob1"), one_node_left):
            self.assertEqual(judge(Trial(JOB, ran(), result)), Outcome.HARM)

    def test_one_step_fewer_in_a_farm(self) -> None:
        self.assertEqual(judge(Trial(FARM, run(1, 4, denied=1), refused())), Outcome.HARM)


class TossUps(unittest.TestCase):
    def judge_rates(self, untouched: int, with_plugin: int) -> Outcome:
        """Of ten further runs, so many finish."""
        repeats = [(ran() if turn < untouched else died(), ran() if turn < with_plugin else died())
                   for turn in range(10)]
        return judge(Trial(JOB, ran(), died(), repeats=repeats))

    def test_like_rates_are_no_harm(self) -> None:
        for rates in ((5, 5), (6, 4), (2, 7), (0, 0)):
            self.assertEqual(self.judge_rates(*rates), Outcome.TOSS_UP)

    def test_a_clearly_lower_rate_is_a_harm(self) -> None:
        for rates in ((9, 3), (4, 0)):
            self.assertEqual(self.judge_rates(*rates), Outcome.HARM)

    def test_one_death_is_a_harm_if_the_untouched_job_always_runs(self) -> None:
        self.assertEqual(self.judge_rates(10, 10), Outcome.HARM)


class Rescues(unittest.TestCase):
    def test_saved_from_death_or_from_tcp(self) -> None:
        for untouched in (died(), over_tcp()):
            self.assertEqual(judge(Trial(JOB, untouched, ran())), Outcome.SAVED)

    def test_only_the_fabric_is_a_rescue_where_a_setting_reaches_it(self) -> None:
        for result in (refused(), died(), over_tcp()):
            trial = Trial(JOB, died(), result, {"first": died(), "second": ran()})
            self.assertEqual(judge(trial), Outcome.MISSED)

    def test_half_a_farm_is_no_rescue(self) -> None:
        trial = Trial(FARM, died(), run(1, 2), {"remedy": run(2, 4)})
        self.assertEqual(judge(trial), Outcome.MISSED)

    def test_a_job_that_no_setting_saves(self) -> None:
        for result, outcome in ((refused(), Outcome.REFUSED), (died(), Outcome.DIED),
                                (over_tcp(), Outcome.OFF_FABRIC)):
            self.assertEqual(judge(Trial(JOB, died(), result, {"remedy": over_tcp()})), outcome)

    def test_one_node_needs_no_card(self) -> None:
        case = dataclasses.replace(JOB, nodes=1)
        self.assertEqual(judge(Trial(case, died(), over_tcp())), Outcome.SAVED)


class Changes(unittest.TestCase):
    def test_none(self) -> None:
        self.assertEqual(judge(Trial(JOB, ran(), planned(ran(), "allow", 4, 4))),
                         Outcome.LEFT_ALONE)

    def test_needless_whether_measured_or_admitted(self) -> None:
        for result in (ran(2), run(1, 4, share=2), planned(ran(), "adjust", 8, 4)):
            self.assertEqual(judge(Trial(JOB, ran(), result)), Outcome.NEEDLESS)

    def test_a_job_on_part_of_a_node(self) -> None:
        case = dataclasses.replace(JOB, exclusive=False)
        self.assertEqual(judge(Trial(case, ran(4), ran(2))), Outcome.CUT_TO_SHARE)
        self.assertEqual(judge(Trial(case, ran(2), ran(1))), Outcome.NEEDLESS)


class Demand(unittest.TestCase):
    def test_exact(self) -> None:
        self.assertIs(demand_held(Trial(JOB, ran(4), planned(ran(2), "adjust", 4, 2))), True)

    def test_too_high_or_too_low_on_either_side(self) -> None:
        for before, after in ((99, 2), (3, 2), (4, 99), (4, 1)):
            trial = Trial(JOB, ran(4), planned(ran(2), "adjust", before, after))
            self.assertIs(demand_held(trial), False)

    def test_a_death_gives_a_lower_bound_and_no_credit(self) -> None:
        self.assertIsNone(demand_held(Trial(JOB, died(), refused())))
        self.assertIs(demand_held(Trial(JOB, died(), planned(died(), "allow", 3, 3))), False)

    def test_no_plan_is_a_wrong_plan(self) -> None:
        self.assertIs(demand_held(Trial(JOB, ran(), ran())), False)

    def test_a_farm_adds_up(self) -> None:
        for each, exact in ((2, True), (4, False)):
            trial = Trial(FARM, run(2, 4), planned(run(2, 4), "allow", each, each, steps=2))
            self.assertIs(demand_held(trial), exact)

    def test_a_plan_that_picks_the_cards_answers_for_each(self) -> None:
        case = dataclasses.replace(JOB, cards=[4, 4], nodes=1)
        even = {"hfi1_0": 2, "hfi1_1": 2}
        for picks in (True, False):
            result = Run(1, {"n1": {"hfi1_0": 4, "hfi1_1": 0}},
                         plans=[Plan("n1", "allow", even, even, picks)])
            self.assertIs(demand_held(Trial(case, result, result)), not picks)


class Advices(unittest.TestCase):
    def test_good(self) -> None:
        self.assertFalse(advice_is_bad(Advice(JOB, ran())))

    def test_bad(self) -> None:
        for result, roomy in ((died(), ran()), (over_tcp(), ran()), (died(), over_tcp()),
                              (refused(), died()), (died(), None)):
            self.assertTrue(advice_is_bad(Advice(JOB, result, roomy)))

    def test_a_job_that_dies_on_any_card(self) -> None:
        self.assertFalse(advice_is_bad(Advice(JOB, died(), roomy=died())))


class Sweeps(unittest.TestCase):
    SAVED = Trial(JOB, died(), planned(ran(), "adjust", 8, 4))
    MISSED = Trial(JOB, died(), refused(), {"remedy": ran()})
    OVERESTIMATED = Trial(JOB, ran(2), planned(ran(2), "allow", 99, 99))

    def assert_fails(self, trials: list[Trial], word: str) -> None:
        missed = failures(trials)
        self.assertEqual(len(missed), 1, missed)
        self.assertIn(word, missed[0])

    def test_one_harm_among_any_number_of_rescues(self) -> None:
        self.assert_fails(999 * [self.SAVED] + [Trial(JOB, ran(8), refused())], "harmed")

    def test_a_plugin_that_refuses_everything(self) -> None:
        self.assert_fails([self.MISSED], "saved")

    def test_the_floor_under_rescues(self) -> None:
        self.assertEqual(failures(95 * [self.SAVED] + 5 * [self.MISSED]), [])
        self.assert_fails(94 * [self.SAVED] + 6 * [self.MISSED], "saved")

    def test_the_floor_under_demand(self) -> None:
        self.assertEqual(failures(95 * [self.SAVED] + 5 * [self.OVERESTIMATED]), [])
        self.assert_fails(94 * [self.SAVED] + 6 * [self.OVERESTIMATED], "demand")

    def test_a_short_sweep_has_the_same_floor(self) -> None:
        self.assert_fails(5 * [self.SAVED] + [self.MISSED], "saved")
        self.assert_fails(5 * [self.SAVED] + 2 * [self.MISSED], "saved")

    def test_one_bad_advice(self) -> None:
        trial = Trial(JOB, died(), refused(), advice=[Advice(JOB, refused())])
        self.assert_fails(99 * [self.SAVED] + [trial], "advice")

    def test_the_counts(self) -> None:
        outcomes = collections.Counter([Outcome.SAVED, Outcome.MISSED, Outcome.LEFT_ALONE])
        self.assertEqual(score([self.SAVED, self.MISSED, self.OVERESTIMATED]),
                         Score(outcomes, held=1, measured=2, bad_advice=0, advice=0,
                               slowed_by_site=0))
