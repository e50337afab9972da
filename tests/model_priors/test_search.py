"""The search for tipping points, on curves whose roots are known. None of this fits a model."""

import numpy as np
import pytest
from scipy import optimize, special

from validation.priors.models.draws import Estimate
from validation.priors.models.search import LENGTHS, Cost, Line

STEPS = [-4, -3, -2, -1, 1, 2, 3, 4]
THRESHOLD = 0.9


def searched(curve, error=1e-3, seed=0, fails=lambda step: False, budget=np.inf):
    """Steps beyond 1 take a refit. One offset serves all steps, as one fit's error would."""
    offset, refits = np.random.default_rng(seed).normal(), []

    def support(step, cost):
        if abs(step) > 1:
            is_spent = cost is not Cost.REFIT and len(refits) >= budget
            if cost is Cost.REWEIGHTING or is_spent or fails(step):
                return None
            refits.append(step)
        own = error / LENGTHS.get(cost, 1) ** 0.5
        return Estimate(curve(step) + own * offset, own)

    line = Line(support, THRESHOLD, STEPS)
    line.reach_the_ends()
    line.fill()
    return line


def falling(step):
    return special.ndtr(2.5 - step / 2)


def test_a_root_lies_within_its_error():
    """Right errors give a root mean square outside these limits about once in 10,000 runs."""
    truth, gaps = optimize.brentq(lambda step: falling(step) - THRESHOLD, 0, 4), []
    for seed in range(200):
        (crossing,) = searched(falling, seed=seed).crossings()
        assert not crossing.rising
        gaps.append((crossing.step.value - truth) / crossing.step.error)
    assert 0.8 < np.sqrt(np.mean(np.square(gaps))) < 1.2


def test_a_mirrored_curve_has_the_mirrored_root():
    (one,), (other,) = (searched(lambda x, s=s: falling(s * x)).crossings() for s in (1, -1))
    assert other.rising and other.step == pytest.approx((-one.step.value, one.step.error), rel=0.02)


@pytest.mark.parametrize("centre", [-2.5, 1.4, 2.0, 3.3])
def test_a_dip_between_steps_gives_both_its_roots(centre):
    def dip(step):
        return 0.99 - 0.1 * np.exp(-(((step - centre) / 0.7) ** 2))

    reach = 0.7 * np.sqrt(np.log(0.1 / 0.09))
    crossings = searched(dip).crossings()
    assert [each.rising for each in crossings] == [False, True]
    for each, truth in zip(crossings, (centre - reach, centre + reach), strict=True):
        assert abs(each.step.value - truth) < 4 * each.step.error < 0.4


def test_a_dip_that_stays_clear_is_no_tipping_point():
    line = searched(lambda step: 0.99 - 0.07 * np.exp(-((step - 1.4) ** 2)))
    assert (line.crossings(), line.searched(), line.stopped_short()) == ([], (-4, 4), [])


def test_a_curve_that_flattens_at_the_threshold_is_undecided_there():
    line = searched(lambda step: THRESHOLD + 0.09 * special.expit(12 - 10 * step))
    assert (line.crossings(), line.searched(), line.stopped_short()) == ([], (-4, 1), [1])


def test_a_shallow_reversal_gets_longer_fits_before_it_is_given_up():
    line = searched(lambda step: THRESHOLD + 0.05 - 0.0512 * special.expit(8 * step - 12))
    assert [each.rising for each in line.crossings()] == [False]


def test_a_root_on_a_plateau_has_an_error_that_spans_it():
    def plateau(step):
        return THRESHOLD + 0.05 * special.expit(4 - 8 * step) - 0.05 * special.expit(8 * step - 28)

    (crossing,) = searched(plateau).crossings()
    low, high = crossing.step.value + np.array([-2, 2]) * crossing.step.error
    assert low <= 1.5 and high >= 2.5


def test_a_jump_between_two_fits_is_no_precise_root():
    (crossing,) = searched(lambda step: 0.95 if step < 2.3 else 0.8).crossings()
    assert crossing.step == (2.5, 0.25)


def test_a_failed_end_does_not_hide_a_root_before_it():
    (crossing,) = searched(falling, fails=lambda step: step > 3.5).crossings()
    assert crossing.step.value == pytest.approx(2 * (2.5 - special.ndtri(THRESHOLD)), abs=0.05)


@pytest.mark.parametrize("how", [{"budget": 2}, {"fails": lambda step: abs(step) == 2}])
def test_no_range_is_claimed_across_a_step_that_was_not_reached(how):
    line = searched(lambda step: 0.99, **how)
    assert (line.searched(), line.stopped_short()) == ((-1, 1), [-1, 1])
