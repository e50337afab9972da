"""Do prior and data conflict? The prior predictive check of Evans and Moshonov (2006)."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from conjugate import Family, UndefinedError
from conjugate.appraisal import (
    Predicting,
    declared,
)
from conjugate.arrays import Array
from conjugate.distributions.surprise import surprise
from conjugate.family import Statistics
from validation.core.analysis import Asker, Conflicts
from validation.core.prior_answers import Borrowing, Conflict, StatisticCheck
from validation.priors.problem import Problem
from validation.priors.vague import own_split, widest_split
from validation.priors.worth import effective_sample_size


def p_values(prior: Family, statistics: Statistics) -> tuple[Array, list[Array]]:
    """The overall p-value and each statistic's, for one data set or a batch."""
    prior.require_proper("predictions for the data to contradict")
    each = [
        surprise(step.distribution, step.value)
        for step in declared(prior, Predicting).predicted(statistics)
    ]
    # Each is conditional on those before, so they are independent and Šidák's rule is exact.
    with np.errstate(divide="ignore"):
        return -np.expm1(len(each) * np.log1p(-np.min(each, axis=0))), each


def check_conflict(prior: Family, statistics: Statistics, level: float) -> Conflict:
    overall, each = p_values(prior, statistics)
    if np.isnan(overall):
        raise UndefinedError(
            "the prior's predictions are beyond the range of floating-point numbers"
        )
    steps, checks = declared(prior, Predicting).predicted(statistics), []
    for step, p_value in zip(steps, each, strict=True):
        low, high = map(float, step.distribution.interval(level))
        checks.append(StatisticCheck(step.label, float(step.value), (low, high), float(p_value)))
    return Conflict(float(overall), tuple(checks), steps[0].caveat or None)


def borrowing(problem: Problem) -> Borrowing | None:
    if len(problem.prior.parts) == 1 or not (split := widest_split(problem)):
        return None
    after = [w for i, (w, _) in enumerate(problem.posterior.parts) if i not in split.places]
    p_value = check_conflict(split.informative, problem.statistics, problem.level).p_value
    worth = np.nan
    with suppress(UndefinedError):
        worth = effective_sample_size(replace(problem, prior=split.informative)).size
    is_vague = own_split(problem) is not None
    return Borrowing(split.weight, float(np.exp(after).sum()), p_value, is_vague, worth)


def conflicts_of(problem: Problem, ask: Asker) -> Conflicts:
    whole = partial(check_conflict, problem.prior, problem.statistics, problem.level)
    return Conflicts(
        conflict=ask("conflict", whole, Conflict()),
        borrowing=ask("borrowing", partial(borrowing, problem), None),
    )
