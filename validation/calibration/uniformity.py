"""A simultaneous test that ranks are uniform, and a bound on how far from uniform they are.

The band is that of Säilynoja, Bürkner and Vehtari: pointwise binomial intervals, at the level
which makes them hold all together. ArviZ finds that level by simulation, which cannot resolve the
small rates needed here, so this finds it by recursion.
"""

import math
from functools import lru_cache

import numpy as np
from scipy import special, stats

from conjugate.arrays import Array
from conjugate.distributions import Beta

#: Where the ECDF is tested.
GRID = np.r_[0.01, np.arange(1, 40) / 40, 0.99]
#: The confidence of the bound on the ECDF's error.
CONFIDENCE = 0.99


def counts_below(ranks: Array) -> Array:
    return np.searchsorted(np.sort(ranks), GRID, side="right")


def chance_of_leaving(size: int, low: Array, high: Array) -> float:
    """That the counts of ``size`` uniforms leave these limits anywhere on the grid.

    The counts are a Poisson process given its total, and its increments are independent.
    """
    mass, first = np.ones(1), 0
    steps = np.diff(GRID, prepend=0, append=1) * size
    for mean, least, most in zip(steps, [*low, size], [*high, size], strict=True):
        jumps = np.arange(least - first - len(mass) + 1, most - first + 1)
        chances = np.exp(_log_poisson(jumps, mean))
        mass, first = np.convolve(chances, mass, mode="valid"), least
    return float(1 - mass[0] / np.exp(_log_poisson(size, size)))


def _log_poisson(count: Array, mean: float) -> Array:
    return np.where(count < 0, -np.inf, count * np.log(mean) - mean - special.gammaln(count + 1))


@lru_cache(maxsize=64)
def band(size: int, rate: float) -> tuple[Array, Array]:
    """Limits on the counts, which uniform ranks leave with a chance of at most ``rate``."""

    def limits(tail: float) -> tuple[Array, Array]:
        low, high = stats.binom.ppf(tail, size, GRID), stats.binom.isf(tail, size, GRID)
        return low.astype(int), high.astype(int)

    safe, bold = rate / (2 * len(GRID)), rate
    # Below this the recursion's rounding would matter, and Bonferroni's band serves.
    for _ in range(10 if rate > 1e-11 * size else 0):
        middle = math.sqrt(safe * bold)
        holds = chance_of_leaving(size, *limits(middle)) <= rate
        safe, bold = (middle, bold) if holds else (safe, middle)
    return limits(safe)


def error_bound(counts: Array, missing: int, size: int) -> float:
    """An upper limit on the largest |P(rank ≤ u) − u|, wherever the missing ranks would fall.

    Every point must be within the limit, so Clopper-Pearson ends need no allowance for how many.
    """
    most = counts + missing
    low = np.where(counts > 0, Beta(counts, size - counts + 1).ppf(1 - CONFIDENCE), 0)
    high = np.where(most < size, Beta(most + 1, size - most).ppf(CONFIDENCE), 1)
    return float(np.maximum(GRID - low, high - GRID).max())


def replicates_needed(tolerance: float, rate: float) -> int:
    """About how many make every run either pass or fail."""
    reach = float(special.ndtri(CONFIDENCE) - special.ndtri(rate / len(GRID)))
    return 100 * math.ceil((reach / (2 * tolerance)) ** 2 / 100)
