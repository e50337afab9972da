"""The numbers behind the figures of one parameter."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.distributions import Distribution
from validation.core.summaries import Curve
from validation.exact.curves import density_curve, plot_range

_BINS = 36
_LEVELS = np.linspace(0, 1, 41)


@dataclass(frozen=True, eq=False)
class Picture:
    label: str
    #: Bin edges as x, and densities as y.
    histogram: Curve
    density: Curve
    #: The draws' ECDF minus the exact CDF, against the exact CDF.
    ecdf_gap: Curve
    #: Half the width of a simultaneous 99% band for that gap.
    band: Array
    learning: dict[str, Curve]


def picture(
    label: str, marginal: Distribution, draws: Array, ess: float, learning: dict[str, Curve]
) -> Picture:
    ordered = np.sort(draws, axis=None)
    low, high = plot_range(marginal)
    # Show wrong draws where they are.
    low, high = min(low, ordered[len(ordered) // 20]), max(high, ordered[-1 - len(ordered) // 20])
    edges = np.linspace(low, high, _BINS + 1)
    with np.errstate(all="ignore"):
        heights = np.diff(np.searchsorted(ordered, edges)) / (len(ordered) * np.diff(edges))
    below = np.searchsorted(ordered, marginal.ppf(_LEVELS[1:-1]), side="right") / len(ordered)
    # A Bonferroni band over the plotted levels, at the draws' effective size.
    reach = -special.ndtri(0.01 / (2 * (len(_LEVELS) - 2)))
    return Picture(
        label,
        Curve(edges, heights),
        density_curve(marginal, (low, high)),
        Curve(_LEVELS, np.r_[0, below, 1] - _LEVELS),
        reach * np.sqrt(_LEVELS * (1 - _LEVELS) / ess),
        learning,
    )
