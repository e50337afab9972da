"""Exact marginals as plain numbers and curves."""

from dataclasses import dataclass

import numpy as np

from conjugate import Family, InputError
from conjugate.arrays import Array
from conjugate.distributions import Distribution
from validation import wording

type Interval = tuple[float, float]

_CURVE_POINTS = 90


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


@dataclass(frozen=True, eq=False)
class Curve:
    x: Array
    y: Array


def plot_range(distribution: Distribution) -> Interval:
    """The bulk, without letting a heavy tail squeeze the peak into a line."""
    low, lower, upper, high = distribution.ppf(np.array([0.001, 0.1, 0.9, 0.999]))
    reach = 1.5 * (upper - lower)
    return float(max(low, lower - reach)), float(min(high, upper + reach))


def density_curve(distribution: Distribution, span: Interval) -> Curve:
    x = np.linspace(*span, _CURVE_POINTS)
    return Curve(x, distribution.pdf(x))


def learning_curves(prior: Family, posterior: Family, label: str) -> dict[str, Curve]:
    """Prior, likelihood and posterior of one parameter, each scaled to a height of 1.

    The likelihood is the posterior over the prior, so other parameters are integrated out.
    """
    after = posterior.marginal(label)
    low, high = plot_range(after)
    if not prior.proper or not after.exact:
        curve = density_curve(after, (low, high))
        return {"posterior": Curve(curve.x, curve.y / curve.y.max())}
    before = prior.marginal(label)
    # Show as much of the prior as leaves the posterior visible.
    width, (start, stop), (floor, ceiling) = high - low, plot_range(before), after.support()
    start = max(min(start, low - width / 3), low - 3 * width, floor + min(width, low - floor) / 1e3)
    stop = min(
        max(stop, high + width / 3), high + 3 * width, ceiling - min(width, ceiling - high) / 1e3
    )
    x = np.union1d(
        np.linspace(start, stop, _CURVE_POINTS // 2), np.linspace(low, high, _CURVE_POINTS // 2)
    )
    with np.errstate(invalid="ignore"):
        logs = {"prior": before.logpdf(x), "posterior": after.logpdf(x)}
        logs["likelihood"] = logs["posterior"] - logs["prior"]
    finite = {
        name: np.where(np.isfinite(logs[name]), logs[name], -np.inf)
        for name in ("prior", "likelihood", "posterior")
    }
    return {name: Curve(x, np.exp(y - y.max())) for name, y in finite.items() if y.max() > -np.inf}
