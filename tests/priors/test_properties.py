"""What must hold of every prior check, over families, mixtures and hyperparameters of any size."""

import math
import os
import re
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import reports
from conjucheck.literals import parse_prior
from conjugate import (
    BetaBinomial,
    BetaNegativeBinomial,
    GammaExponential,
    GammaPoisson,
    LinearRegression,
    Mixture,
    NormalInverseGamma,
    NormalKnownMean,
    NormalKnownVariance,
)
from conjugate.appraisal import (
    weakened,
)
from tests.examples import COV, X, Y
from validation import check_prior
from validation.core.claim import Claim
from validation.priors.problem import Problem
from validation.priors.vague import vague

# A prior from four sizes and its data, in a unit c times finer; then c's power in the parameter.
FAMILIES = {
    "binomial": (lambda h, c: BetaBinomial(*h[:2]), lambda c: {"y": [3, 5], "trials": 12}, 0),
    "waiting": (lambda h, c: BetaNegativeBinomial(*h[:2]), lambda c: {"y": [3, 0, 9]}, 0),
    "poisson": (
        lambda h, c: GammaPoisson(h[0], h[1] * c),
        lambda c: {"y": [4, 0, 11], "exposure": np.array([1.5, 0.3, 2.6]) * c},
        -1,
    ),
    "exponential": (
        lambda h, c: GammaExponential(h[0], h[1] * c),
        lambda c: {"y": Y * c, "censored": [0, 1, 0, 0, 1, 0, 0]},
        -1,
    ),
    "known variance": (
        lambda h, c: NormalKnownVariance(np.log(h[0]) * c, var=h[1] * c * c, data_sd=1.7 * c),
        lambda c: {"y": Y * c, "data_sd": np.linspace(0.5, 3, 7) * c},
        1,
    ),
    "known mean": (
        lambda h, c: NormalKnownMean(h[0], h[1] * c * c, 2.1 * c),
        lambda c: {"y": Y * c},
        2,
    ),
    "inverse gamma": (
        lambda h, c: NormalInverseGamma(np.log(h[0]) * c, h[1], h[2], h[3] * c * c),
        lambda c: {"y": Y * c},
        1,
    ),
    "regression": (
        lambda h, c: LinearRegression([np.log(h[0]) * c, -c], COV * h[1], h[2], h[3] * c * c),
        lambda c: {"y": Y * c, "X": X},
        1,
    ),
}
SIZE = st.one_of(
    st.sampled_from([1, 1e-3, 0.5, 2, 10, 1000, 1e9]),
    st.floats(-1, 2).map(lambda power: 10**power),
    st.floats(-3, 9).map(lambda power: 10**power),
)
SIZES = st.tuples(SIZE, SIZE, SIZE, SIZE)
THOROUGHNESS = int(os.environ.get("THOROUGHNESS", "1"))


def examples(count):
    return settings(
        max_examples=count * THOROUGHNESS,
        derandomize=True,
        deadline=None,
        database=None,
        phases=["generate"],
        suppress_health_check=list(HealthCheck),
    )


@dataclass
class Example:
    family: str
    sizes: tuple
    kind: str
    other_sizes: tuple
    #: The posterior probability below the claim's bound.
    level: float
    sign: str

    def prior(self, unit=1.0):
        build = FAMILIES[self.family][0]
        first = build(self.sizes, unit)
        if self.kind == "mixture":
            return Mixture([0.7, 0.3], [first, build(self.other_sizes, unit)])
        if self.kind == "robust":
            return first.robust(0.2, first.vague(self.statistics(first, unit)))
        return first

    def data(self, unit=1.0):
        return FAMILIES[self.family][1](unit)

    def statistics(self, prior, unit=1.0):
        return prior.statistics(prior.observe(**self.data(unit)))

    def check(self, unit=1.0):
        label = self.prior().labels[0]
        bound = float(self.prior().update(**self.data()).marginal(label).ppf(self.level))
        assume(self.prior().locate(label)[0].support.inside(bound))
        claim = f"{label} {self.sign} {bound * unit ** FAMILIES[self.family][2]!r}"
        return check_prior(self.prior(unit), claim=claim, **self.data(unit))


def problems(family):
    kinds = st.sampled_from(["single", "robust", "mixture"])
    levels = st.sampled_from([0.04, 0.01, 0.3, 0.96, 0.99])
    return st.builds(Example, st.just(family), SIZES, kinds, SIZES, levels, st.sampled_from("><"))


def unit_free(check):
    rule = check.decision_rule
    tipping = {
        f"{point.quantity} {index}": point.value if point.quantity == "weight" else point.distance
        for index, point in enumerate(check.tipping_points)
    }
    return {
        "weight": check.prior_weight,
        "worth": check.effective_sample_size / check.data_size,
        "conflict": check.conflict.p_value,
        "Bayes factor": np.arctan(np.log(check.bayes_factor)),
        "type I": rule.type_one_error if rule else math.nan,
        **{row.name: row.claim_probability for row in check.alternatives},
        **{f"{row.part} {row.power}": row.claim_probability for row in check.power_scaling},
        **{f"strength {row.strength}": row.claim_probability for row in check.strengths},
        **{f"component {i}": after for i, (_, after) in enumerate(check.mixture_weights)},
        **tipping,
    }


def assert_the_opening_is_true_of_every_table(check):
    opening = check.describe().split("\n\n")[0]
    accepted = check.claim_probability >= 0.975

    def reversing(rows):
        return [
            r
            for r in rows
            if r.claim_probability >= 0 and (r.claim_probability >= 0.975) != accepted
        ]

    said = " ".join(line for line in opening.splitlines() if "reversed" in line)
    unchanged = " ".join(line for line in opening.splitlines() if "unchanged" in line)
    for row in check.alternatives[1:]:
        assert (f"{row.name} (P" in said) == bool(reversing([row]))
        assert not (row.name in unchanged and reversing([row]))
    for part in ("prior", "likelihood"):
        rows = reversing([row for row in check.power_scaling if row.part == part])
        assert (f"{part} to the power" in said) == bool(rows)
    assert ("times its strength" in said) == bool(reversing(check.strengths))
    assert ("tips the decision" in opening) == any(p.prior_call for p in check.tipping_points)
    if check.decision_rule and check.decision_rule.type_one_error > 0.1:
        assert opening.index("type I error") < opening.index("After ")


def assert_the_sentences_can_be_read(check):
    assert not any("could not be computed" in why for why in check.unanswered.values())
    for sentence in re.findall(r"<p>(.*?)</p>", reports.render(check)):
        assert not re.search(r"\b(nan|inf)\b|does not exist", sentence), sentence


@pytest.mark.parametrize("family", FAMILIES)
@examples(2)
@given(data=st.data())
def test_a_check_is_the_same_in_any_unit_and_says_only_what_is_true(family, data):
    problem = data.draw(problems(family))
    check = problem.check()
    assert_the_opening_is_true_of_every_table(check)
    assert_the_sentences_can_be_read(check)
    sceptic = next(row for row in check.alternatives if row.name == "sceptical")
    assert sceptic.claim_probability <= check.claim_probability
    if FAMILIES[family][2]:
        other = problem.check(data.draw(st.sampled_from([1e5, 1e-3, 7.0])))
        assert unit_free(other) == pytest.approx(unit_free(check), rel=1e-3, abs=1e-4, nan_ok=True)


def width(marginal):
    """On the log scale for a positive parameter, where a vague prior may pile up at 0."""
    if marginal.support()[1] == 1:
        return marginal.std()
    with np.errstate(all="ignore"):
        ends = np.array(marginal.interval(0.8))
        return np.nan_to_num(
            np.ptp(np.log(ends) if marginal.support()[0] == 0 else ends), nan=np.inf, posinf=np.inf
        )


@pytest.mark.parametrize("family", FAMILIES)
@examples(15)
@given(data=st.data())
def test_a_vague_prior_is_wider_in_every_parameter_and_weighs_little(family, data):
    problem = data.draw(problems(family))
    prior = problem.prior()
    statistics = problem.statistics(prior)
    light = vague(Problem(prior, statistics, Claim(prior.labels[0]), 0.975))
    assert parse_prior(repr(light)).labels == prior.labels
    for label in prior.labels:
        stated = width(prior.marginal(label))
        for wider in (prior.vague(statistics), light):
            assert width(wider.marginal(label)) > stated or width(wider.marginal(label)) == np.inf
        limit = weakened(light, 1e-9).absorb(statistics).marginal(label)
        below = light.absorb(statistics).marginal(label).cdf(limit.ppf(np.array([0.1, 0.5, 0.9])))
        assert below == pytest.approx([0.1, 0.5, 0.9], abs=0.1)
