"""Highest-density regions of densities with any number of peaks."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from conjugate.arrays import Array
from conjugate.errors import UndefinedError
from conjugate.roots import find_root

if TYPE_CHECKING:
    from conjugate.distributions.base import Distribution

_LONGEST_TABLE = 2_000_000


def highest_density(distribution: Distribution, probability: float) -> Array:
    """Lower a level until the stretches of density above it hold ``probability``."""
    if distribution.discrete:
        return _most_probable_counts(distribution, probability)
    knots = turning_points(distribution)
    height = distribution.logpdf(knots)
    sign = np.where(height[1:] >= height[:-1], 1.0, -1.0)
    lowest, highest = np.minimum(height[:-1], height[1:]), np.maximum(height[:-1], height[1:])
    crossing = (knots[:-1] + knots[1:]) / 2
    spread = abs(distribution.isf(0.25) - distribution.ppf(0.25))

    def pieces(level: Array) -> tuple[Array, Array, Array]:
        """On each monotone stretch, the part above the level, and whether the level cuts it."""
        nonlocal crossing
        cut = (lowest < level) & (level < highest)

        def gap(x: Array) -> tuple[Array, Array]:
            value = sign * (distribution.logpdf(x) - level)
            return np.where(cut, value, 0.0), np.where(cut, sign * distribution.slope(x), 1.0)

        tolerance = 1e-13 * np.minimum(abs(crossing), spread)
        crossing = find_root(gap, knots[:-1], knots[1:], crossing, tolerance)
        whole_or_none = np.where((level <= lowest) == (sign > 0), knots[:-1], knots[1:])
        edge = np.where(cut, crossing, whole_or_none)
        return np.where(sign > 0, edge, knots[:-1]), np.where(sign > 0, knots[1:], edge), cut

    def missing_mass(level: Array) -> tuple[Array, Array]:
        left, right, cut = pieces(level)
        mass = (distribution.cdf(right) - distribution.cdf(left)).sum(0)
        rate = np.where(cut, np.exp(level) / abs(distribution.slope(crossing)), 0.0).sum(0)
        return probability - mass, rate

    ends = distribution.logpdf(np.array(distribution.interval(probability)))
    bottom, top = np.clip(height.min(0), -1500, 1500), np.clip(height.max(0), -1500, 1500)
    level = find_root(missing_mass, bottom, top, np.clip(ends.mean(0), bottom, top), 1e-11)
    with np.errstate(all="ignore"):
        left, right, _ = pieces(level)
    # The outermost knots stand for the ends of the support.
    low, high = distribution.support()
    kept = right > left
    left = np.where((left == knots[0]) & np.isfinite(low), low, left)
    right = np.where((right == knots[-1]) & np.isfinite(high), high, right)
    return _join(np.where(kept, left, np.nan), np.where(kept, right, np.nan))


def highest_point(distribution: Distribution) -> Array:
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


def turning_points(distribution: Distribution) -> Array:
    """Both ends, and every peak and trough between them, along a new first axis."""
    low, high = distribution.support()
    tiny = np.finfo(float).tiny
    grid = np.clip(distribution.landmarks(), np.maximum(low + tiny, -1e300), 1e300)
    grid = np.minimum(grid, np.nextafter(high, -np.inf))
    with np.errstate(all="ignore"):
        rising = distribution.slope(grid) > 0
    turns = rising[1:] != rising[:-1]
    order = np.argsort(~turns, axis=0, kind="stable")[: turns.sum(0).max()]
    left, right, real, peak = (
        np.take_along_axis(values, order, 0) for values in (grid[:-1], grid[1:], turns, rising[:-1])
    )
    sign, step = np.where(peak, -1.0, 1.0), 1e-5 * (right - left)

    def signed_slope(x: Array) -> tuple[Array, Array]:
        here = distribution.slope(x)
        curvature = (distribution.slope(x + step) - here) / step
        return np.where(real, sign * here, 0.0), np.where(real, sign * curvature, 1.0)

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
    count = np.isfinite(starts).sum(0).max()
    return np.moveaxis(np.stack([starts[:count], stops[:count]], axis=-1), 0, -2)


def _counts(distribution: Distribution, tail: float) -> Array:
    low, high = np.broadcast_arrays(distribution.ppf(tail), distribution.isf(tail))
    length = np.max(high - low) + 1
    if length * low.size > _LONGEST_TABLE:
        raise UndefinedError(f"{length:.3g} possible counts are too many to rank; use interval()")
    return low + np.arange(length).reshape((-1,) + (1,) * low.ndim)


def _most_probable_counts(distribution: Distribution, probability: float) -> Array:
    counts = _counts(distribution, (1 - probability) * 1e-3)
    mass = distribution.pdf(counts)
    ranked = -np.sort(-mass, axis=0)
    level = np.take_along_axis(ranked, (ranked.cumsum(0) < probability).sum(0)[None], 0)
    kept = np.where(mass >= level * (1 - 1e-12), counts, np.nan)
    return _join(kept, kept + 1) - [0, 1]
