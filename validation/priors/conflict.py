"""Do prior and data conflict? The prior predictive check of Evans and Moshonov (2006)."""

import math
from dataclasses import dataclass

import numpy as np

from conjugate import Family
from conjugate.arrays import Array
from conjugate.distributions.surprise import surprise
from conjugate.family import Statistics
from validation.marginals import Interval

#: A p-value below this is called a conflict.
LEVEL = 0.05


@dataclass(frozen=True)
class StatisticCheck:
    statistic: str
    observed: float
    #: The prior's 95% prediction, given the statistics checked before.
    predicted: Interval
    p_value: float


@dataclass(frozen=True)
class Conflict:
    #: nan, and null in JSON, where the prior predicts nothing.
    p_value: float = math.nan
    checks: tuple[StatisticCheck, ...] = ()
    #: Why the p-value is only approximate, if it is.
    caveat: str | None = None

    @property
    def found(self) -> bool:
        return self.p_value < LEVEL


def p_values(prior: Family, statistics: Statistics) -> tuple[Array, list[Array]]:
    """The overall p-value and each statistic's, for one data set or a batch."""
    prior.require_proper("predictions for the data to contradict")
    each = [surprise(step.distribution, step.value) for step in prior.predicted(statistics)]
    # Each is conditional on those before, so they are independent and Šidák's rule is exact.
    with np.errstate(divide="ignore"):
        return -np.expm1(len(each) * np.log1p(-np.min(each, axis=0))), each


def check_conflict(prior: Family, statistics: Statistics) -> Conflict:
    overall, each = p_values(prior, statistics)
    steps, checks = prior.predicted(statistics), []
    for step, p_value in zip(steps, each, strict=True):
        low, high = map(float, step.distribution.interval())
        checks.append(StatisticCheck(step.label, float(step.value), (low, high), float(p_value)))
    return Conflict(float(overall), tuple(checks), steps[0].caveat or None)
