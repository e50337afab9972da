"""Exact marginals as plain numbers."""

from dataclasses import dataclass

from conjugate import Family, InputError
from conjugate.distributions import Distribution
from validation.text import wording

type Interval = tuple[float, float]


@dataclass(frozen=True)
class MarginalSummary:
    """Intervals hold 95%. A moment that does not exist is nan or inf, and null in JSON."""

    mean: float
    sd: float
    median: float
    interval: Interval
    #: None where the highest-density region is several intervals.
    hdi: Interval | None
    hdr: tuple[Interval, ...]
    #: False where the median and intervals come from exact draws rather than a closed form.
    exact: bool

    def cells(self) -> list[str]:
        """The text under ``SUMMARY_HEADER``."""
        note = "" if self.exact else " (from exact draws)"
        return [
            wording.number(self.mean, self.interval[1] / 4 - self.interval[0] / 4),
            wording.number(self.sd),
            wording.interval(self.interval) + note,
            wording.region(self.hdr) + note,
        ]


SUMMARY_HEADER = ["mean", "sd", "95% equal-tailed", "95% highest-density"]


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
