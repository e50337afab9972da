"""How much is the prior worth: its effective sample size, and its weight in the posterior."""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate import Family, UndefinedError
from conjugate.arrays import Array, stack_last
from conjugate.distributions import Mixed
from validation.priors.case import Case
from validation.priors.joint import joint_nodes


class SampleSize(NamedTuple):
    size: float
    method: str
    #: Why the method is not ELIR.
    reason: str | None = None


@lru_cache(maxsize=2)
def effective_sample_size(case: Case) -> SampleSize:
    """ELIR, or the moment-matched size where that fails."""
    if not case.prior.proper:
        return SampleSize(0.0, "the limit of ever weaker priors", "the prior is improper")
    worths = [part.worth(case.label, case.statistics) for _, part in case.prior.parts]
    try:
        return SampleSize(_elir(case, [worth.elir for worth in worths]), "ELIR")
    except UndefinedError as error:
        return SampleSize(moment_matched(case), "moment matching", str(error))


def _elir(case: Case, own: list[Array]) -> float:
    parts = [
        (np.exp(w), part, e)
        for (w, part), e in zip(case.prior.parts, own, strict=True)
        if w > -np.inf
    ]
    elir = sum(weight * value for weight, _, value in parts)
    if elir == -np.inf:
        raise UndefinedError("it is undefined, as the prior's density is infinite at an end")
    if all(_touches_an_end(part, case.label) for _, part, _ in parts):
        raise UndefinedError("it misleads, as the prior's density does not fall to 0 at an end")
    if len(parts) > 1:
        elir -= _disagreement(case)
    if not elir > 0:
        raise UndefinedError("it is not positive for this prior")
    return float(elir)


def _touches_an_end(prior: Family, label: str) -> bool:
    marginal = prior.marginal(label)
    return any(np.isfinite(end) and marginal.logpdf(end) > -np.inf for end in marginal.support())


def _disagreement(case: Case) -> float:
    """−(log p)″ of a mixture is its components' mean, less the variance of their slopes."""
    parts, total = [part for part in case.prior.parts if part[0] > -np.inf], 0.0
    for values, log_weights in joint_nodes(parts, case.claim):
        step = next(step for step in case.prior.conditionals(values) if step.label == case.label)
        assert isinstance(step.distribution, Mixed)
        terms = stack_last([w + part.log_density(values) for w, part in case.prior.parts])
        shares = special.softmax(terms, axis=-1)
        slopes = stack_last([each.slope(step.value) for each in step.distribution.components])
        gaps = slopes - step.distribution.slope(step.value)[..., None]
        variance = np.nansum(shares * gaps**2, axis=-1)
        unit = case.prior.unit_variance(case.label, values, case.statistics)
        total += np.nansum(np.exp(log_weights) * variance * unit)
    return float(total)


def moment_matched(case: Case) -> float:
    """The size of the conjugate prior that has the same mean and variance."""
    first = case.prior.parts[0][1]
    size = case.sizes[0]
    if len(case.prior.parts) == 1:
        return size

    def ratio(prior: Family) -> float:
        means = {label: prior.marginal(label).mean() for label in prior.labels}
        variance = prior.marginal(case.label).var()
        return float(
            prior.unit_variance(case.label, means, case.statistics) / variance
            if np.isfinite(variance)
            else np.nan
        )

    # Within a family, this ratio and the size differ by a constant: 1 for a beta, 0 for a normal.
    matched = ratio(case.prior) - ratio(first) + size
    if not math.isfinite(matched):
        raise UndefinedError("ELIR fails for this prior, and it has no variance to match")
    return matched


def prior_weight(case: Case) -> float:
    """How far the posterior's mean moves for each step of the prior's, mixture weights held."""
    if not case.prior.proper:
        return 0.0
    total = 0.0
    for (_, part), (log_weight, updated) in zip(
        case.prior.parts, case.posterior.parts, strict=True
    ):
        # The posterior's centre is linear in the prior's, so a long step is exact and keeps digits.
        length = case.standard_error * 1e6 + abs(case.support.unconstrain(case.centre(part)))
        moved = part.adjusted(
            case.label, case.limit(length, 3.0) * (-1 if case.centre(part) > 0.5 else 1)
        )
        four = (part, moved, updated, moved.absorb(case.statistics))
        means = [family.marginal(case.label).mean() for family in four]
        before, pushed, after, pulled = (
            means if np.isfinite(means).all() else map(case.centre, four)
        )
        total += np.exp(log_weight) * (pulled - after) / (pushed - before)
    return float(total)
