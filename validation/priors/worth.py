"""How much is the prior worth: its effective sample size, and its weight in the posterior."""

import math
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate import BetaBinomial, Family, UndefinedError
from conjugate.appraisal import HasInformation, declared
from conjugate.arrays import Array, Values, stack_last
from validation.core.analysis import Asker, Worth
from validation.core.prior_answers import Weight
from validation.priors.mixture_nodes import joint_nodes
from validation.priors.problem import Problem


class SampleSize(NamedTuple):
    size: float
    method: str | None
    #: Why the method is not ELIR.
    reason: str | None = None


def worth_of(problem: Problem, ask: Asker) -> Worth:
    unknown = SampleSize(math.nan, None)
    size = ask("effective_sample_size", partial(effective_sample_size, problem), unknown)
    pairs = zip(problem.prior.parts, problem.posterior.parts, strict=True)
    mixed = tuple((math.exp(before), math.exp(after)) for (before, _), (after, _) in pairs)
    return Worth(
        effective_sample_size=size.size,
        effective_sample_size_method=size.method,
        effective_sample_size_note=size.reason,
        data_size=float(problem.prior.data_size(problem.statistics)),
        prior_weight=ask("prior_weight", partial(prior_weight, problem), math.nan),
        mixture_weights=mixed if len(mixed) > 1 else (),
        weights=ask("weights", partial(weights, problem), ()),
    )


@lru_cache(maxsize=2)
def effective_sample_size(problem: Problem) -> SampleSize:
    """ELIR, or the moment-matched size where that fails."""
    if not problem.prior.proper:
        return SampleSize(0.0, "the limit of ever weaker priors", "the prior is improper")
    try:
        return SampleSize(_elir(problem), "ELIR")
    except UndefinedError as error:
        return SampleSize(moment_matched(problem), "moment matching", str(error))


def _elir(problem: Problem) -> float:
    """−(log p)″ of a mixture is its components' mean, less the variance of their slopes."""
    parts = [part for part in problem.prior.parts if part[0] > -np.inf]
    # Beside other components a uniform one counts for nothing, as in RBesT.
    counted = [part for part in parts if part[1] != BetaBinomial(1, 1)] or parts
    elir = sum(np.exp(log_weight) * problem.worth(part).elir for log_weight, part in counted)
    if len(parts) > 1:
        elir -= _disagreement(problem, parts)
    if not elir > 0:
        raise UndefinedError("it is not positive for this prior")
    return float(elir)


def _disagreement(problem: Problem, parts: list[tuple[Array, Family]]) -> float:
    information, total = declared(problem.prior, HasInformation), 0.0

    def slope(part: Family, values: Values) -> Array:
        steps = (problem.worth(part).without_pole or part).conditionals(values)
        return next(s.distribution.slope(s.value) for s in steps if s.label == problem.label)

    for values, log_weights in joint_nodes(parts, problem.claim):
        terms = stack_last([w + part.log_density(values) for w, part in parts])
        shares = special.softmax(terms, axis=-1)
        slopes = stack_last([slope(part, values) for _, part in parts])
        gaps = slopes - np.sum(shares * slopes, axis=-1, keepdims=True)
        unit = information.unit_variance(problem.label, values, problem.statistics)
        total += np.nansum(np.exp(log_weights) * np.nansum(shares * gaps**2, axis=-1) * unit)
    return float(total)


def moment_matched(problem: Problem) -> float:
    """The size of the conjugate prior that has the same mean and variance."""
    first = problem.prior.parts[0][1]
    size = problem.sizes[0]
    if len(problem.prior.parts) == 1:
        return size

    def ratio(prior: Family) -> float:
        means = {label: prior.marginal(label).mean() for label in prior.labels}
        variance = prior.marginal(problem.label).var()
        return float(
            declared(prior, HasInformation).unit_variance(problem.label, means, problem.statistics)
            / variance
            if np.isfinite(variance)
            else np.nan
        )

    # Within a family, this ratio and the size differ by a constant: 1 for a beta, 0 for a normal.
    matched = ratio(problem.prior) - ratio(first) + size
    if not math.isfinite(matched):
        raise UndefinedError("ELIR fails for this prior, and it has no variance to match")
    return matched


def prior_weight(problem: Problem) -> float:
    """How far the posterior's mean moves for each step of the prior's, mixture weights held."""
    if not problem.prior.proper:
        return 0.0
    total = 0.0
    for (_, part), (log_weight, updated) in zip(
        problem.prior.parts, problem.posterior.parts, strict=True
    ):
        # The posterior's centre is linear in the prior's, so a long step is exact and keeps digits.
        length = problem.standard_error * 1e6 + abs(
            problem.support.unconstrain(problem.centre(part))
        )
        moved = problem.adjusted(
            part, problem.limit(length, 3.0) * (-1 if problem.centre(part) > 0.5 else 1)
        )
        four = (part, moved, updated, moved.absorb(problem.statistics))
        means = [family.marginal(problem.label).mean() for family in four]
        before, pushed, after, pulled = (
            means if np.isfinite(means).all() else map(problem.centre, four)
        )
        total += np.exp(log_weight) * (pulled - after) / (pushed - before)
    return float(total)


def weights(problem: Problem) -> tuple[Weight, ...]:
    """For each parameter, the heaviest first; none where there is only one."""
    labels = problem.prior.labels
    if len(labels) == 1 or not problem.prior.proper:
        return ()
    rows = []
    for label in labels:
        before, after = problem.prior.marginal(label), problem.posterior.marginal(label)
        weight = prior_weight(problem.about(label))
        rows.append(Weight(label, weight, 0.0, float(before.std()), float(after.std())))
    return tuple(sorted(rows, key=lambda row: -round(row.weight, 9)))
