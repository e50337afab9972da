"""However often a run looks at its draws, its two error rates hold for the run as a whole."""

import numpy as np
import pytest
from scipy import stats

from conjugate import NormalKnownVariance
from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.references.closed_form import ClosedForm
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.result import DrawsCheck, Standard
from validation.verdict.draws.sequential import LOOKS, sample_and_judge

NORMAL = NormalKnownVariance(mean=3.0, sd=2.0, data_sd=1.5)


class Undecided:
    """Records what each look is allowed to spend."""

    def __init__(self, draws_needed):
        self.length, self.looks, self.draws_needed = 0, [], draws_needed

    def extend(self, count):
        self.length += count

    def decide(self, standard):
        self.looks.append((self.length, standard))
        return DrawsCheck(Verdict.INCONCLUSIVE, (Finding("never moves"),), None, self.draws_needed)


def test_the_looks_together_spend_the_budget_and_no_more():
    judge = Undecided(draws_needed=10**9)
    sample_and_judge(judge.extend, judge, Standard(0.05, 0.001, 0.01), 4, None)
    lengths, standards = zip(*judge.looks, strict=True)
    assert lengths == (5000, 10_000, 20_000, 40_000, 80_000, 160_000)
    assert sum(each.false_alarm for each in standards) == pytest.approx(0.001)
    assert sum(each.false_pass for each in standards) == pytest.approx(0.01)


def test_one_look_gets_the_whole_budget():
    judge = Undecided(draws_needed=10**9)
    sample_and_judge(judge.extend, judge, Standard(0.05, 0.001), 4, 700)
    assert judge.looks == [(700, Standard(0.05, 0.001))]


def test_it_stops_where_no_number_of_draws_would_decide():
    judge = Undecided(draws_needed=None)
    sample_and_judge(judge.extend, judge, Standard(0.05, 0.001), 4, None)
    assert len(judge.looks) == 1


class NeverPasses(ReferenceJudge):
    """Forces a run through all its looks. ``greed`` multiplies what each one spends."""

    greed = 1

    def decide(self, standard):
        return super().decide(Standard(1e-9, self.greed * standard.false_alarm))


def alarms(greed, runs=60):
    rng, count = np.random.default_rng(1), 0
    for _ in range(runs):
        judge = NeverPasses(ClosedForm(NORMAL))
        judge.greed = greed

        def extend(length, judge=judge):
            judge.add(NORMAL.sample((1, length), rng))

        count += sample_and_judge(extend, judge, Standard(1, 0.2), 1, None).verdict == "fail"
    return count


def test_right_draws_fail_no_more_often_than_stated_over_all_looks():
    """At a true rate of 0.2 the first assertion fails with probability 0.01."""
    limit = stats.binom.isf(0.01, 60, 0.2)
    assert alarms(greed=1) <= limit
    assert alarms(greed=LOOKS) > limit
