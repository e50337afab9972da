"""Numbers that check themselves, for every family, mixture and difference."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import conjugate as c
import validation
from tests.conjugate.strategies import (
    BUILDERS,
    EFFORT,
    beliefs,
    counts,
    exact_labels,
    searched,
    sizes,
)
from validation.exact.posterior import summarise_posterior
from validation.references.closed_form import ClosedForm
from validation.verdict.draws.reference_judge import ReferenceJudge
from validation.verdict.draws.result import Standard

each_family = pytest.mark.parametrize("name", BUILDERS)
#: Between them these have every kind of marginal.
KINDS = ["BetaBinomial", "GammaPoisson", "NormalKnownVariance", "NormalInverseGamma"]
each_kind = pytest.mark.parametrize("name", KINDS)
LEVELS = np.array([1e-12, 0.001, 0.025, 0.5, 0.975])
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def beside(x, direction):
    """A few floats further on. Floats blur the last powers of ten beside 0 and infinity."""
    x = np.clip(x, -1e260, 1e260)
    moved = x + direction * np.maximum(4 * np.spacing(abs(x)), 1e-270)
    return np.where(moved * direction >= 1e260, direction * np.inf, moved)


def assert_quantiles_agree(distribution, levels, error):
    least, most = levels * (1 - error), levels * (1 + error)
    x = distribution.ppf(levels)
    assert (distribution.cdf(beside(x, -1)) <= most).all()
    assert (distribution.cdf(beside(x, 1)) >= least).all()
    x = distribution.isf(levels)
    assert (distribution.sf(beside(x, 1)) <= most).all()
    assert (distribution.sf(beside(x, -1)) >= least).all()


def assert_holds(distribution, region, mass, error):
    low, high = np.reshape(region, (-1, 2)).T
    assert (low <= high).all()
    assert (high[:-1] <= low[1:]).all()
    assert (distribution.cdf(beside(high, 1)) - distribution.cdf(beside(low, -1))).sum() > (
        mass - error
    )
    within = distribution.cdf(beside(high, -1)) - distribution.cdf(beside(low, 1))
    assert np.maximum(within, 0).sum() < mass + error


def test_every_family_is_searched():
    assert {*BUILDERS, "Mixture"} == set(c.FAMILIES)


@each_family
@searched(12)
@given(st.data())
def test_quantiles_agree_with_the_cdf(name, data):
    family = data.draw(beliefs(name))()
    for label in exact_labels(family):
        assert_quantiles_agree(family.marginal(label), LEVELS, 1e-8)


@each_family
@searched(4)
@given(st.data(), st.sampled_from([0.95, 0.5, 0.999]))
def test_regions_hold_the_mass_they_claim(name, data, mass):
    family = data.draw(beliefs(name))()
    for label in exact_labels(family):
        marginal = family.marginal(label)
        assert_holds(marginal, marginal.interval(mass), mass, 1e-8)
        assert_holds(marginal, marginal.hdr(mass), mass, 1e-8)


@pytest.mark.parametrize("name", ["BetaBinomial", "GammaPoisson", "GammaExponential"])
@searched(4)
@given(st.data())
def test_predictive_quantiles_agree_with_the_cdf(name, data):
    predictive = data.draw(beliefs(name))().predictive()
    assert_quantiles_agree(predictive, LEVELS[1:], 1e-8)


@each_family
@searched(4)
@given(st.data())
def test_identical_groups_give_one_half(name, data):
    family = data.draw(beliefs(name))()
    for label in exact_labels(family):
        assert family.probability_greater(family, label) == pytest.approx(0.5, abs=1e-6)


@each_kind
@searched(2)
@given(st.data())
def test_a_difference_has_right_quantiles_and_reverses_with_its_groups(name, data):
    first, second = data.draw(beliefs(name))(), data.draw(beliefs(name, mixed=False))()
    for label in exact_labels(first):
        difference, reverse = first.minus(second, label), second.minus(first, label)
        assert difference.sf(0.0) + reverse.sf(0.0) == pytest.approx(1, abs=1e-6)
        low, high = difference.interval()
        assert_holds(difference, (low, high), 0.95, 1e-6)
        # The reverse difference averages over the other group, so it shares no nodes.
        assert_holds(reverse, (-high, -low), 0.95, 1e-5)


# A short search leaves proportions, the dearest, to the test of a difference with three poles.
@pytest.mark.parametrize("name", KINDS if EFFORT > 1 else KINDS[1:])
@searched(1)
@given(st.data())
def test_the_region_of_a_difference_holds_its_mass(name, data):
    first, second = (data.draw(beliefs(name, mixed=False))() for _ in range(2))
    difference = first.minus(second)
    assert_holds(difference, difference.hdr(), 0.95, 1e-6)


@searched(10)
@given(sizes, sizes, counts, counts, counts, counts, st.booleans())
def test_swapping_successes_and_failures_mirrors_the_answer(a, b, s, f, s2, f2, robust):
    def after(a, b, successes, failures):
        prior = c.BetaBinomial(a, b)
        prior = prior.robust(0.2, c.BetaBinomial(1, 1)) if robust else prior
        return prior.update_summary(successes=successes, trials=successes + failures)

    one, mirror = after(a, b, s, f), after(b, a, f, s)
    greater = one.probability_greater(after(a, b, s2, f2))
    assert mirror.probability_greater(after(b, a, f2, s2)) == pytest.approx(1 - greater, abs=1e-6)
    theta, mirrored = one.marginal("theta"), mirror.marginal("theta")
    assert theta.mean() == pytest.approx(1 - mirrored.mean(), abs=1e-7)
    ends = 1 - np.array(mirrored.interval())[::-1]
    assert theta.interval() == pytest.approx(ends, abs=1e-5 * theta.std() + 1e-15)


@each_family
@searched(3)
@given(st.data(), st.sampled_from([2.0**-20, 2.0**10, 2.0**30]))
def test_a_change_of_unit_changes_no_probability(name, data, unit):
    """The units are powers of two, so that the inputs themselves are not rounded."""
    first, second = data.draw(beliefs(name)), data.draw(beliefs(name, mixed=False))
    for label in exact_labels(first()):
        plain = first().probability_greater(second(), label)
        assert first(unit).probability_greater(second(unit), label) == pytest.approx(
            plain, abs=1e-6
        )


def assert_no_nan(result):
    assert not re.search(r"\bnan\b", result.describe(), re.IGNORECASE)
    json.dumps(result.to_dict(), allow_nan=False)


@each_family
@searched(2)
@given(st.data())
def test_exact_draws_never_fail_and_no_nan_reaches_the_verdict(name, data):
    """False alarms: 1e-6 an example."""
    family = data.draw(beliefs(name))()
    result = validation.compare(family.sample((4, 500), rng=1), family, false_alarm=1e-6)
    assert result.verdict != "fail", result.reasons
    assert_no_nan(result)
    for summary in result.posterior.values():
        assert not np.isnan([summary.median, *summary.interval, *np.ravel(summary.hdr)]).any()


@pytest.mark.parametrize("family", [c.BetaBinomial, c.GammaPoisson])
@searched(1)
@given(sizes, sizes, counts, counts, counts)
def test_no_nan_reaches_the_summary_of_groups(family, a, b, first, second, more):
    size = max(first, second, 1) + more
    design = {"trials" if family is c.BetaBinomial else "exposure": [size, size]}
    result = summarise_posterior(family(a, b), [first, second], by=["x", "y"], **design)
    assert_no_nan(result)
    assert "does not exist" not in result.describe()
    result._repr_html_()


@each_kind
@searched(3)
@given(st.data(), st.sampled_from([2.0**-20, 2.0**30]), st.sampled_from([0, 0.2, 2]))
def test_a_change_of_unit_changes_no_verdict(name, data, unit, shift):
    belief = data.draw(beliefs(name))

    def verdict(family):
        # The draws are of another distribution whenever their normal scores are shifted.
        draws, rng = family.sample((4, 500), rng=1), np.random.default_rng(2)
        if shift:
            draws["theta"] = family.marginal("theta").at_score(rng.normal(shift, 1, (4, 500)))
        judge = ReferenceJudge(ClosedForm(family))
        judge.add(draws)
        return judge.decide(Standard(0.15, 0.001)).verdict

    assert verdict(belief(unit)) == verdict(belief())
