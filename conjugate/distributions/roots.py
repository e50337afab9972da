"""Roots of many monotone functions at once.

SciPy's elementwise solver takes no derivative, and its set-up alone costs more than a whole
highest-density interval does here.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from conjugate.arrays import Array

_FREE_STEPS = 6
_NEWTON_STEPS = 40
_BISECTIONS = 64


def find_root(
    rising: Callable[[Array], tuple[Array, Array]],
    low: Array,
    high: Array,
    start: Array,
    tolerance: Array,
) -> Array:
    """Newton's method kept inside [low, high]; ``rising`` returns its value and derivative.

    Stops once a step is below ``tolerance``. Without a root inside, the nearer end is returned.
    """
    x, last_step = start, np.inf
    with np.errstate(all="ignore"):
        for iteration in range(_NEWTON_STEPS + _BISECTIONS):
            value, derivative = rising(x)
            newton = x - value / derivative
            step = abs(newton - x)
            done = (step <= tolerance) & (abs(derivative) < np.inf)
            if done.all():
                return np.minimum(np.maximum(newton, low), high)
            below = value < 0
            low, high = np.where(below, x, low)[()], np.where(below, high, x)[()]
            useful = (low < newton) & (newton < high) & (iteration < _NEWTON_STEPS)
            if iteration >= _FREE_STEPS:
                # Steps that stop shrinking are crawling along a power law.
                useful &= step < 0.7 * last_step
            if not (useful | done).all():
                middle = _middle_float(low, high)
                done = done | (middle <= low) | (middle >= high) | (value == 0)
                if done.all():
                    return np.where(useful, newton, x)[()]
                newton = np.where(useful, newton, np.where(done, x, middle))[()]
            x, last_step = newton, abs(newton - x)
    return x


def remembering(
    function: Callable[[Array], Array], batch: tuple[int, ...]
) -> Callable[[Array], Array]:
    """A costly function of each entry, which is worked out only at the points that are new to it.

    A search goes on asking about roots that it has found until the last is. A function of a
    ``batch`` of distributions is left as it is.
    """
    if batch:
        return function
    known: dict[float, float] = {}

    def remembered(x: Array) -> Array:
        points = np.ravel(x).tolist()
        if new := list(set(points) - known.keys()):
            known.update(zip(new, function(np.array(new)).tolist(), strict=True))
        return np.reshape([known[point] for point in points], np.shape(x))[()]

    return remembered


class Crossings(NamedTuple):
    at: Array
    rising: Array
    #: Which of several functions each root belongs to.
    column: Array


def crossings(function: Callable[[Array], Array], grid: Array) -> Crossings:
    """Every root that a sorted grid brackets, in order. Cells with a nan are passed over.

    On a grid shaped ``(points, 1)``, ``function`` may be several functions along a last axis.
    """
    with np.errstate(all="ignore"):
        values = function(grid)
    table, points = values.reshape(len(grid), -1), grid.ravel()
    changes = ((table[:-1] >= 0) != (table[1:] >= 0)) & ~np.isnan(table[:-1] + table[1:])
    cells = np.argsort(~changes, axis=0, kind="stable")[: changes.sum(0).max(initial=0)]
    real = np.take_along_axis(changes, cells, 0)
    sign = np.where(np.take_along_axis(table, cells, 0) < 0, 1.0, -1.0)
    low, high = points[cells], points[cells + 1]

    def rising(x: Array) -> tuple[Array, Array]:
        step = 1e-6 * (high - low) * np.where(x < (low + high) / 2, 1, -1)
        both = np.concatenate([x, x + step]).reshape((-1, *values.shape[1:]))
        here, near = sign * function(both).reshape((2, *x.shape))
        return np.where(real, here, 0.0), np.where(real, (near - here) / step, 1.0)

    roots = (
        find_root(rising, low, high, (low + high) / 2, 1e-8 * (high - low)) if cells.size else low
    )
    return Crossings(roots[real], sign[real] > 0, np.nonzero(real)[1])


def _middle_float(low: Array, high: Array) -> Array:
    """Halve the number of floats in the bracket, so 64 steps suffice at any scale."""
    ranks = [np.sign(end).astype(np.int64) * abs(end).view(np.int64) for end in (low, high)]
    middle = (ranks[0] >> 1) + (ranks[1] >> 1) + (ranks[0] & ranks[1] & 1)
    return np.sign(middle) * np.abs(middle).view(np.float64)


def first_integer(holds: Callable[[Array], Array], top: Array) -> Array:
    """The least whole number in [0, top] from which ``holds`` is true; ``top`` may be infinite."""
    low: Array = np.float64(-1)
    high = np.minimum(1.0, top)
    while not (reached := holds(high) | (high >= top) | (high > 1e300)).all():
        low = np.where(reached, low, high)
        high = np.where(reached, high, np.minimum(high * np.maximum(16, high**0.5), top))
    while (open_ := (low < (middle := np.floor((low + high) / 2))) & (middle < high)).any():
        reached = holds(np.where(open_, middle, high))
        low, high = np.where(open_ & ~reached, middle, low), np.where(open_ & reached, middle, high)
    return np.where(high > 1e300, np.inf, high)[()]
