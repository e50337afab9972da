"""The probability of a value no more probable than the one seen."""

from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array, Shape
from conjugate.distributions.base import Distribution
from conjugate.distributions.mixed import Mixed, thinned
from conjugate.distributions.regions import turning_points
from conjugate.distributions.roots import find_root, first_integer

_LARGEST_COUNT = 1e15


def surprise(distribution: Distribution, seen: Array) -> Array:
    """P(density at X ≤ density at ``seen``), for any number of peaks.

    A positive quantity is ranked by the density of its logarithm. On its own scale the density can
    be highest at 0, and then no value would ever be too small.
    """
    if distribution.discrete:
        return np.vectorize(lambda count: _of_count(distribution, count))(seen)[()]
    with np.errstate(all="ignore"):
        if distribution.support()[0] == 0:
            return _of_density(_Logged(distribution), np.log(np.maximum(seen, 1e-300)), 660.0)
        return _of_density(distribution, seen, 1e153)


def _of_density(distribution: Distribution, seen: Array, far: float) -> Array:
    level, knots = distribution.logpdf(seen), turning_points(distribution)
    knots = knots.reshape(
        (len(knots),) + (1,) * (np.ndim(level) + 1 - knots.ndim) + knots.shape[1:]
    )
    ends = np.full((1, *knots.shape[1:]), far)
    knots = np.concatenate([-ends, knots, ends]) + np.zeros_like(level)
    left, right, height = knots[:-1], knots[1:], distribution.logpdf(knots)
    sign = np.where(height[1:] >= height[:-1], 1.0, -1.0)
    lowest, highest = np.minimum(height[:-1], height[1:]), np.maximum(height[:-1], height[1:])
    cut = (lowest < level) & (level < highest)

    def gap(x: Array) -> tuple[Array, Array]:
        value = sign * (distribution.logpdf(x) - level)
        return np.where(cut, value, 0.0), np.where(cut, sign * distribution.slope(x), 1.0)

    start = np.clip(seen, left, right)
    edge = find_root(gap, left, right, start, 1e-14 * (knots[-2] - knots[1]).clip(max=abs(start)))
    edge = np.where(cut, edge, np.where((level >= highest) == (sign > 0), right, left))
    # Each stretch is measured in its own tail, so that a tiny probability keeps its digits.
    rising = distribution.cdf(edge) - np.where(left == -far, 0.0, distribution.cdf(left))
    falling = distribution.sf(edge) - np.where(right == far, 0.0, distribution.sf(right))
    # Past the floats a tail falls as its density does, and only what is below the level counts.
    rising[0] *= np.exp(np.fmin(level - height[0], 0))
    falling[-1] *= np.exp(np.fmin(level - height[-1], 0))
    return np.clip(np.where(sign > 0, rising, falling).sum(0), 0, 1)


def _of_count(distribution: Distribution, seen: float) -> float:
    """Find the runs of improbable counts on a grid, since there may be too many counts to list."""
    top = min(distribution.support()[1], max(_LARGEST_COUNT, seen))
    ladder = np.r_[0:200, np.geomspace(200, _LARGEST_COUNT, 1000)]
    parts = distribution.components if isinstance(distribution, Mixed) else (distribution,)
    bulks = [c.mean() + c.std() * np.linspace(-6, 6, 2000) for c in parts if np.isfinite(c.std())]
    bulk = thinned(np.unique(np.concatenate([[seen], *bulks]).round()), 8000)
    grid = np.concatenate([ladder, top - ladder, seen - ladder, seen + ladder, bulk])
    grid = np.unique(np.clip(grid.round(), 0, top))
    # The slack counts ties, which rounding would otherwise split.
    level = distribution.logpdf(seen) + 1e-10
    rare = distribution.logpdf(grid) <= level
    (cells,) = np.nonzero(rare[1:] != rare[:-1])
    if not cells.size:
        return 1.0
    last = (
        grid[cells]
        - 1
        + first_integer(
            lambda step: (distribution.logpdf(grid[cells] + step) <= level) != rare[cells],
            grid[cells + 1] - grid[cells],
        )
    )
    runs = np.r_[np.diff(distribution.cdf(last), prepend=0), distribution.sf(last[-1])]
    return float(np.clip(runs[np.r_[rare[cells], rare[-1]]].sum(), 0, 1))


@dataclass(frozen=True, eq=False)
class _Logged(Distribution):
    """The logarithm of a positive variable."""

    of: Distribution

    @property
    def shape(self) -> Shape:
        return self.of.shape

    def mean(self) -> Array:
        points, weights = self.nodes(0.25)
        return (weights * points).sum(0)

    def var(self) -> Array:
        points, weights = self.nodes(0.25)
        return (weights * (points - self.mean()) ** 2).sum(0)

    def logpdf(self, x: Array) -> Array:
        return self.of.logpdf(np.exp(x)) + x

    def slope(self, x: Array) -> Array:
        return self.of.slope(np.exp(x)) * np.exp(x) + 1

    def cdf(self, x: Array) -> Array:
        return self.of.cdf(np.exp(x))

    def sf(self, x: Array) -> Array:
        return self.of.sf(np.exp(x))

    def ppf(self, q: Array) -> Array:
        return np.log(self.of.ppf(q))

    def isf(self, q: Array) -> Array:
        return np.log(self.of.isf(q))

    def landmarks(self) -> Array:
        return np.clip(np.log(self.of.landmarks()), -600, 600)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        return np.log(self.of.draw(shape, rng))
