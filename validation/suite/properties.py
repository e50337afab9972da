"""What must hold of every posterior, whatever the prior and data. Each raises if it does not."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.testing import assert_allclose

from conjugate import Family, UndefinedError
from conjugate.arrays import Array, Values
from validation.core.results import Verdict
from validation.suite import sweep
from validation.suite.case import Setting

# On probabilities and log densities, which have no unit.
_TOLERANCE = 1e-7


class NotApplicableError(Exception):
    """The property says nothing about this problem."""


@dataclass(frozen=True)
class Problem:
    family: str
    setting: Setting
    seed: int

    @cached_property
    def _simulated(self) -> tuple[Family, Values, Values]:
        case, truth = sweep.simulate(self.family, self.setting, np.random.default_rng(self.seed))
        return case.prior, case.prior.observe(**case.data), truth

    @property
    def prior(self) -> Family:
        return self._simulated[0]

    @property
    def data(self) -> Values:
        return self._simulated[1]

    @cached_property
    def posterior(self) -> Family:
        return self.prior.update(**self.data)

    def position_of_truth(self) -> Array:
        return self.posterior.uniforms(self._simulated[2])

    def halves(self) -> tuple[Values, Values]:
        """Two data sets that together are the data."""
        rng = np.random.default_rng(self.seed)
        if all(value.ndim <= self.prior.outcome_axes for value in self.data.values()):
            # One tally of counts, with no rows to share out.
            first = {k: rng.binomial(v.astype(int), 0.5) for k, v in self.data.items()}
            return first, {k: v - first[k] for k, v in self.data.items()}
        rows = np.array_split(rng.permutation(self.setting.n), 2)
        first, second = ({k: v[part] for k, v in self.data.items()} for part in rows)
        return first, second


def _assert_same(one: Family, other: Family) -> None:
    points = one.sample(5, rng=0)
    assert_allclose(other.uniforms(points), one.uniforms(points), rtol=0, atol=_TOLERANCE)


def batch_equals_sequential(problem: Problem) -> None:
    first, second = problem.halves()
    _assert_same(problem.posterior, problem.prior.update(**first).update(**second))


def order_does_not_matter(problem: Problem) -> None:
    first, second = problem.halves()
    _assert_same(
        problem.prior.update(**first).update(**second),
        problem.prior.update(**second).update(**first),
    )


def units_carry_through(problem: Problem) -> None:
    if not sweep.has_scale(problem.family, problem.setting):
        raise NotApplicableError
    plain = replace(problem, setting=replace(problem.setting, scale=1.0, offset=0.0))
    assert_allclose(problem.position_of_truth(), plain.position_of_truth(), rtol=0, atol=_TOLERANCE)


def mean_lies_between(problem: Problem) -> None:
    prior = problem.prior
    try:
        risk = prior.risk(problem.posterior.centre(), problem.setting.n)
    except UndefinedError:
        raise NotApplicableError from None
    estimates = prior.by_label(
        {risk.parameter: prior.estimate(prior.statistics(problem.data))[risk.parameter]}
    )
    for label, prior_mean in prior.by_label({risk.parameter: risk.prior_mean}).items():
        low, high = sorted([float(prior_mean), float(estimates[label])])
        rounding = 4 * np.spacing(max(abs(low), abs(high)))
        _require(
            low - rounding <= problem.posterior.marginal(label).mean() <= high + rounding,
            f"{label} is outside",
        )


def bayes_rule_holds(problem: Problem) -> None:
    prior, data, points = problem.prior, problem.data, problem.posterior.sample(5, rng=0)
    joint = prior.log_density(points) + prior.log_likelihood(points, **data)
    assert_allclose(
        joint,
        problem.posterior.log_density(points) + prior.log_normaliser(data),
        rtol=1e-10,
        atol=_TOLERANCE,
    )


def hdi_is_shortest(problem: Problem) -> None:
    labels = problem.posterior.labels
    marginal = problem.posterior.marginal(labels[problem.seed % len(labels)])
    if not marginal.exact:
        raise NotApplicableError
    region, below = marginal.hdr(), np.linspace(0, 0.05, 41)
    assert_allclose(np.diff(marginal.cdf(region)).sum(), 0.95, atol=_TOLERANCE)
    shortest = (marginal.isf(0.05 - below) - marginal.ppf(below)).min()
    _require(np.diff(region).sum() <= shortest * (1 + _TOLERANCE), "another interval is shorter")


def densities_are_equal(problem: Problem) -> None:
    from validation.verdict.sampled_checks import own_density

    check = own_density(problem.prior, problem.data)
    _require(check.verdict is Verdict.PASS, check.reasons[0])


def _identity(name: str) -> Callable[[Problem], None]:
    def holds(problem: Problem) -> None:
        identities: Any = getattr(sweep.cases_module(problem.family), "identities", lambda *_: {})
        sides = identities(problem.prior, problem.data, problem.posterior).get(name)
        if sides is None:
            raise NotApplicableError
        if isinstance(sides[0], Family):
            _assert_same(*sides)
        else:
            assert_allclose(sides[0], sides[1], rtol=1e-10, atol=1e-10 * np.max(np.abs(sides[1])))

    return holds


def _require(holds: Array, message: str) -> None:
    if not holds:
        raise AssertionError(message)


#: The one property that needs PyMC.
OF_THE_MODEL = "the PyMC density equals the exact one"

PROPERTIES: dict[str, Callable[[Problem], None]] = {
    "batch equals sequential": batch_equals_sequential,
    "order does not matter": order_does_not_matter,
    "raw equals summary": _identity("raw equals summary"),
    "shifting and rescaling carry through": units_carry_through,
    "precisions add": _identity("precisions add"),
    "the posterior mean lies between the prior mean and the estimate": mean_lies_between,
    "prior × likelihood = posterior × evidence": bayes_rule_holds,
    "the HDI is the shortest": hdi_is_shortest,
    OF_THE_MODEL: densities_are_equal,
}
