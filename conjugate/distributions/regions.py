"""Highest-density regions of densities with any number of peaks."""

from typing import ClassVar, NamedTuple, Protocol

import numpy as np

from conjugate.arrays import Array
from conjugate.distributions.roots import find_root, remembering
from conjugate.errors import UndefinedError

_LONGEST_TABLE = 2_000_000
_MASS_ERROR = 1e-10
# Log densities this close count as equal.
_LEVEL_ERROR = 1e-9
_FAR = 1e270


class Density(Protocol):
    """What a search for regions asks of a distribution."""

    discrete: ClassVar[bool]

    @property
    def shape(self) -> tuple[int, ...]: ...
    def support(self) -> tuple[Array, Array]: ...
    def landmarks(self) -> Array: ...
    def logpdf(self, x: Array) -> Array: ...
    def slope(self, x: Array) -> Array: ...
    def cdf(self, x: Array) -> Array: ...
    def interval(self, probability: float) -> tuple[Array, Array]: ...


def highest_density(distribution: Density, probability: float) -> Array:
    """Lower a level until the stretches of density above it hold ``probability``.

    Where the density is flat to the last digit, no level holds that mass. The region then lies
    between those of the two nearest levels, so its mass always comes from the CDF.
    """
    if distribution.discrete:
        return _most_probable_counts(distribution, probability)
    with np.errstate(all="ignore"):
        search = _RegionSearch(distribution, probability)
        search.try_levels()
        search.try_between()
        left, right = search.pieces(search.outer.edges)
    kept = right > left
    return _join(np.where(kept, left, np.nan), np.where(kept, right, np.nan))


class _Region(NamedTuple):
    """On each monotone stretch of a density, the part between its higher end and an edge."""

    edges: Array
    mass: Array
    level: Array

    def replaced(self, where: Array, by: "_Region") -> "_Region":
        return _Region(*(np.where(where, new, old) for new, old in zip(by, self, strict=True)))


class _RegionSearch:
    """Keeps the largest region tried that holds too little, and the smallest that holds enough."""

    def __init__(self, distribution: Density, probability: float) -> None:
        self.distribution, self.probability = distribution, probability
        self._cdf = remembering(distribution.cdf, distribution.shape)
        self.knots = knots = turning_points(distribution)
        height = np.clip(np.nan_to_num(distribution.logpdf(knots), nan=-np.inf), -1500, 1500)
        self.rising = height[1:] >= height[:-1]
        self.lowest = np.minimum(height[:-1], height[1:])
        self.highest = np.maximum(height[:-1], height[1:])
        self.peaks = np.where(self.rising, knots[1:], knots[:-1])
        self.feet = np.where(self.rising, knots[:-1], knots[1:])
        self.inner = _Region(self.peaks, 0.0, height.max(0))
        self.outer = _Region(self.feet, 1.0, height.min(0))

    def pieces(self, edges: Array) -> tuple[Array, Array]:
        left, right = np.minimum(edges, self.peaks), np.maximum(edges, self.peaks)
        # The outermost knots stand for the ends of the support, and for all the mass out there.
        low, high = self.distribution.support()
        first, last, kept = self.knots[0], self.knots[-1], right > left
        to_low = kept & (left == first) & (np.isfinite(low) | (first <= -_FAR))
        to_high = kept & (right == last) & (np.isfinite(high) | (last >= _FAR))
        return np.where(to_low, low, left), np.where(to_high, high, right)

    def _excess(self, edges: Array, level: Array) -> Array:
        """How much more than enough this region holds; 0 once the search has its answer."""
        below_left, below_right = self._cdf(np.stack(self.pieces(edges)))
        tried = _Region(edges, (below_right - below_left).sum(0), level)
        enough = tried.mass >= self.probability - _MASS_ERROR
        self.inner = self.inner.replaced(~enough & (tried.mass >= self.inner.mass), tried)
        self.outer = self.outer.replaced(enough & (tried.mass <= self.outer.mass), tried)
        return np.where(self._found(), 0.0, tried.mass - self.probability)

    def _found(self) -> Array:
        return self.outer.mass <= self.probability + _MASS_ERROR

    def try_levels(self) -> None:
        distribution, knots = self.distribution, self.knots
        logpdf = remembering(distribution.logpdf, distribution.shape)
        slope = remembering(distribution.slope, distribution.shape)
        sign = np.where(self.rising, 1.0, -1.0)
        ends = np.clip(distribution.interval(self.probability), knots[0], knots[-1])
        crossing = np.where(self.rising, ends[0], ends[1])
        inside = (knots[:-1] < crossing) & (crossing < knots[1:])
        crossing = np.where(inside, crossing, (knots[:-1] + knots[1:]) / 2)

        def missing_mass(level: Array) -> tuple[Array, Array]:
            nonlocal crossing
            cut = (self.lowest < level) & (level < self.highest)

            def gap(x: Array) -> tuple[Array, Array]:
                value = sign * (logpdf(x) - level)
                # Step in the log of the distance from the peak, where poles and tails are lines.
                distance = x - self.peaks
                step = -distance * np.expm1(-value / (sign * slope(x) * distance))
                moving = cut & ~(abs(value) < 1e-11) & ~(abs(step) < 1e-10 * abs(distance))
                return np.where(moving, value, 0.0), np.where(moving, value / step, 1.0)

            crossing = find_root(gap, knots[:-1], knots[1:], crossing, 0.0)
            edges = np.where(cut, crossing, np.where(level <= self.lowest, self.feet, self.peaks))
            missing = -self._excess(edges, level)
            rate = np.where(cut, np.exp(level) / abs(slope(crossing)), 0.0).sum(0)
            over = (missing == 0) | (self.inner.level - self.outer.level < _LEVEL_ERROR)
            # On a flat stretch the rate means nothing, and without one the search bisects.
            rate = np.where(rate < 1e4, rate, np.nan)
            return np.where(over, 0.0, missing), np.where(over, 1.0, rate)

        bottom, top = self.outer.level, self.inner.level
        start = np.clip(np.nan_to_num(logpdf(ends).mean(0)), bottom, top)
        find_root(missing_mass, bottom, top, start, 0.0)

    def try_between(self) -> None:
        inner, growth = self.inner, self.outer.edges - self.inner.edges

        def excess(share: Array) -> tuple[Array, Array]:
            edges = np.clip(inner.edges + share * growth, self.knots[:-1], self.knots[1:])
            value = self._excess(edges, inner.level)
            rate = np.where(
                growth == 0, 0.0, abs(growth) * np.exp(self.distribution.logpdf(edges))
            ).sum(0)
            return value, np.where(value == 0, 1.0, rate)

        if not self._found().all():
            find_root(excess, 0.0, 1.0, np.full(self.knots.shape[1:], 0.5)[()], 0.0)


def highest_point(distribution: Density) -> Array:
    if distribution.discrete:
        points = _counts(distribution, 1e-6)
    else:
        points = turning_points(distribution)
        low, high = distribution.support()
        if np.isfinite(low).all():
            points = np.where(points == points[0], low, points)
        if np.isfinite(high).all():
            points = np.where(points == points[-1], high, points)
    height = distribution.logpdf(points)
    best = np.take_along_axis(points, height.argmax(0)[None], 0)[0]
    tied = (np.isclose(height, height.max(0), rtol=0, atol=1e-12) & (points != best)).any(0)
    return np.where(tied & (not distribution.discrete), np.nan, best)[()]


def turning_points(distribution: Density) -> Array:
    """Both ends, and every peak and trough between them, along a new first axis."""
    low, high = distribution.support()
    tiny = np.finfo(float).tiny
    grid = np.clip(distribution.landmarks(), np.maximum(low + tiny, -_FAR), _FAR)
    grid = np.clip(grid, np.nextafter(low, np.inf), np.nextafter(high, -np.inf))
    # Even if all the landmarks round onto one float, there must be a stretch between the ends.
    grid[0] = np.minimum(grid[0], np.maximum(np.nextafter(grid[-1], -np.inf), low))
    with np.errstate(all="ignore"):
        rising = distribution.slope(grid) > 0
    turns = rising[1:] != rising[:-1]
    order = np.argsort(~turns, axis=0, kind="stable")[: turns.sum(0).max()]
    left, right, real, peak = (
        np.take_along_axis(values, order, 0) for values in (grid[:-1], grid[1:], turns, rising[:-1])
    )
    sign, step = np.where(peak, -1.0, 1.0), 1e-5 * (right - left)

    slope = remembering(distribution.slope, distribution.shape)

    def signed_slope(x: Array) -> tuple[Array, Array]:
        here, beside = slope(np.stack([x, x + step]))
        curvature = (beside - here) / step
        # On a plateau the slope is rounding, and any point is as high as another.
        moving = real & ~(abs(here) * (right - left) < 1e-12)
        return np.where(moving, sign * here, 0.0), np.where(moving, sign * curvature, 1.0)

    found = (
        find_root(signed_slope, left, right, (left + right) / 2, 1e-3 * step)
        if order.size
        else left
    )
    return np.concatenate([grid[:1], np.where(real, found, grid[-1]), grid[-1:]])


def _join(left: Array, right: Array) -> Array:
    """Merge touching pieces (first axis, in order, nan where absent) into padded intervals."""
    edge = np.full((1, *left.shape[1:]), np.nan)
    before = np.fmax.accumulate(np.concatenate([edge, right[:-1]]))
    after = np.fmin.accumulate(np.concatenate([left[1:], edge])[::-1])[::-1]
    starts = np.sort(np.where(left == before, np.nan, left), axis=0)
    stops = np.sort(np.where(right == after, np.nan, right), axis=0)
    count = (~np.isnan(starts)).sum(0).max()
    return np.moveaxis(np.stack([starts[:count], stops[:count]], axis=-1), 0, -2)


def _counts(distribution: Density, tail: float) -> Array:
    low, high = np.broadcast_arrays(*distribution.interval(1 - 2 * tail))
    length = np.max(high - low) + 1
    if length * low.size > _LONGEST_TABLE:
        raise UndefinedError(f"{length:.3g} possible counts are too many to rank; use interval()")
    return low + np.arange(length).reshape((-1,) + (1,) * low.ndim)


def _most_probable_counts(distribution: Density, probability: float) -> Array:
    counts = _counts(distribution, (1 - probability) * 1e-3)
    mass = np.exp(distribution.logpdf(counts))
    ranked = -np.sort(-mass, axis=0)
    level = np.take_along_axis(ranked, (ranked.cumsum(0) < probability).sum(0)[None], 0)
    kept = np.where(mass >= level * (1 - 1e-12), counts, np.nan)
    return _join(kept, kept + 1) - [0, 1]
