"""A comparison's distribution as plain numbers and curves."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from conjugate import Family
from conjugate.arrays import Array
from conjugate.distributions import Distribution
from conjugate.distributions.contrast import gap
from conjugate.distributions.tabulated import Tabulated
from conjugate.parameters import POSITIVE, REAL
from validation.core.summaries import Curve, MarginalSummary
from validation.exact.curves import peak_scaled, plot_range
from validation.exact.marginals import marginals, summarise
from validation.priors.alternatives import levels
from validation.trials.claims import Criterion, Quantity
from validation.trials.compared_arms import ComparedArms

_TABLE_POINTS = 120


def summaries(
    criteria: Iterable[Criterion], arms: Mapping[str, Family], level: float
) -> dict[str, MarginalSummary]:
    """Of each quantity in the criteria, on both scales if it is a ratio, and then of each arm."""
    found = {}
    for criterion in criteria:
        for quantity in filter(None, (criterion.quantity, criterion.quantity.twin)):
            if quantity.name not in found and quantity.name not in arms:
                found[quantity.name] = _summary(quantity, arms, level)
    for arm, own in arms.items():
        for label, each in marginals(own, level).items():
            found[arm if label == own.labels[0] else f"{label} of {arm}"] = each
    return found


def _summary(quantity: Quantity, arms: Mapping[str, Family], level: float) -> MarginalSummary:
    """The search for the highest density takes many steps, so it is made on a table."""
    whole = quantity.distribution(arms)
    if quantity.second is None:
        return summarise(whole, level)
    low, median, high = whole.ppf(levels(level)).tolist()
    hdr: tuple[tuple[float, float], ...] = ()
    table = _table(gap(*quantity.marginals(arms), quantity.scale))
    if table.grid[-1] < 600 or not quantity.is_ratio:
        regions = replace(table, within=POSITIVE if quantity.is_ratio else REAL).hdr(level)
        if abs(np.diff(whole.cdf(regions)).sum() - level) < 1e-3:
            # A region that reaches an end of the table goes on to that of the support.
            for end, limit in zip(table.grid[[0, -1]], whole.support(), strict=True):
                if np.isfinite(limit):
                    regions[np.isclose(quantity.on_scale(regions), end, rtol=1e-6, atol=0)] = limit
            hdr = tuple((start, stop) for start, stop in regions.tolist())
    mean, sd = float(whole.mean()), float(whole.std())
    return MarginalSummary(
        mean, sd, median, (low, high), hdr[0] if len(hdr) == 1 else None, hdr, True
    )


def _table(distribution: Distribution) -> Tabulated:
    marks = np.unique(np.r_[distribution.landmarks(), distribution.ppf(np.array([1e-5, 1 - 1e-5]))])
    marks = marks[np.isfinite(marks)]
    grid = np.interp(np.linspace(0, 1, _TABLE_POINTS), np.linspace(0, 1, len(marks)), marks)
    below = np.maximum.accumulate(distribution.cdf(grid))
    return Tabulated(grid, below, np.nan_to_num(distribution.pdf(grid), posinf=0))


def quantity_curves(arms: ComparedArms) -> dict[str, Curve]:
    after = arms.distribution(arms.posteriors)
    low, high = plot_range(after)
    near = np.linspace(low, high, 60)
    low, high = min(low, *arms.claim.ends, low), max(high, *arms.claim.ends, high)
    wide = np.linspace(low - (high - low) / 3, high + (high - low) / 3, 40)
    x = inside(np.union1d(near, wide), after)
    curves = {"posterior": peak_scaled(x, after.logpdf(x))}
    if all(arms.priors[arm].proper for arm in arms.quantity.arms):
        curves["prior"] = peak_scaled(x, arms.distribution(arms.priors).logpdf(x))
    return curves


def inside(x: Array, distribution: Distribution) -> Array:
    low, high = distribution.support()
    return x[(low < x) & (x < high)]
