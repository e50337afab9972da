"""Exact marginals as plain numbers."""

import numpy as np

from conjugate import Family, InputError, checks
from conjugate.distributions import Distribution
from validation.core.summaries import MarginalSummary


def summarise(distribution: Distribution, level: float = 0.95) -> MarginalSummary:
    low, high = distribution.interval(level)
    hdr = tuple((start, stop) for start, stop in distribution.hdr(level).tolist())
    return MarginalSummary(
        mean=float(distribution.mean()),
        sd=float(distribution.std()),
        median=float(distribution.median()),
        interval=(float(low), float(high)),
        hdi=hdr[0] if len(hdr) == 1 else None,
        hdr=hdr,
        exact=distribution.exact,
    )


def marginals(posterior: Family, level: float = 0.95) -> dict[str, MarginalSummary]:
    return {label: summarise(posterior.marginal(label), level) for label in posterior.labels}


def require_single(name: str, value: object) -> Family:
    """One prior or posterior, not a batch of them."""
    if not isinstance(value, Family):
        raise InputError(f"{name} must be one of conjugate's families, not {value!r:.60}")
    if value.batch_shape:
        raise InputError(
            f"{name} is a batch of shape {value.batch_shape}, but one is needed here. "
            "Data with an extra axis, such as a one-column table, make a batch"
        )
    return value


def one_probability(name: str, value: object) -> float:
    if np.ndim(checks.real(name, value)):
        raise InputError(f"{name} must be one number, not {value!r:.60}")
    return float(checks.probability(name, value))
