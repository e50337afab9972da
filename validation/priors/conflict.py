"""Do prior and data conflict? The prior predictive check of Evans and Moshonov (2006)."""

import math
from dataclasses import dataclass

import numpy as np

from conjugate import Family, UndefinedError
from conjugate.arrays import Array
from conjugate.distributions.surprise import surprise
from conjugate.family import Statistics
from validation.exact.marginals import Interval
from validation.priors.case import Case
from validation.priors.vague import widest_split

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
    if np.isnan(overall):
        raise UndefinedError(
            "the prior's predictions are beyond the range of floating-point numbers"
        )
    steps, checks = prior.predicted(statistics), []
    for step, p_value in zip(steps, each, strict=True):
        low, high = map(float, step.distribution.interval())
        checks.append(StatisticCheck(step.label, float(step.value), (low, high), float(p_value)))
    return Conflict(float(overall), tuple(checks), steps[0].caveat or None)


@dataclass(frozen=True)
class Borrowing:
    """What the data did to the informative part of a mixture that also has a wide one."""

    weight_before: float
    weight_after: float
    #: Of the informative part alone.
    conflict_p_value: float


def borrowing(case: Case) -> Borrowing | None:
    if len(case.prior.parts) == 1 or not (split := widest_split(case)):
        return None
    after = [w for i, (w, _) in enumerate(case.posterior.parts) if i not in split.places]
    p_value = check_conflict(split.informative, case.statistics).p_value
    return Borrowing(split.weight, float(np.exp(after).sum()), p_value)
