"""Exact marginals as plain numbers."""

from conjugate import Family, InputError
from conjugate.distributions import Distribution
from validation.core.summaries import MarginalSummary


def summarise(distribution: Distribution) -> MarginalSummary:
    low, high = distribution.interval()
    hdr = tuple((start, stop) for start, stop in distribution.hdr().tolist())
    return MarginalSummary(
        mean=float(distribution.mean()),
        sd=float(distribution.std()),
        median=float(distribution.median()),
        interval=(float(low), float(high)),
        hdi=hdr[0] if len(hdr) == 1 else None,
        hdr=hdr,
        exact=distribution.exact,
    )


def marginals(posterior: Family) -> dict[str, MarginalSummary]:
    return {label: summarise(posterior.marginal(label)) for label in posterior.labels}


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
