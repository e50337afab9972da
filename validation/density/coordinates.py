"""Move between a sampler's unconstrained space and the exact posterior's, numerically.

Nothing here asks PyMC for a Jacobian, since a wrong one is among the faults looked for.
"""

from collections.abc import Callable, Sequence

import numpy as np

from conjugate.arrays import Array, Values
from conjugate.parameters import Parameter

#: Rows of unconstrained points to rows of as many real coordinates.
type Map = Callable[[Array], Array]

# Central differences of sixth order.
_OFFSETS = np.array([1.0, 2.0, 3.0])
_WEIGHTS = np.array([45, -9, 1]) / 60
_NEWTON_STEPS = 150


def flatten(parameters: Sequence[Parameter], values: Values) -> Array:
    """Rows of parameter values as rows of real coordinates."""
    with np.errstate(all="ignore"):
        parts = [p.support.unconstrain(values[p.name]) for p in parameters]
    return np.concatenate([part.reshape(len(part), -1) for part in parts], axis=1)


def log_volume(parameters: Sequence[Parameter], values: Values) -> Array:
    """log |∂ parameters / ∂ those coordinates|."""
    with np.errstate(all="ignore"):
        parts = [p.support.log_jacobian(values[p.name]) for p in parameters]
    return sum(part.reshape(len(part), -1).sum(1) for part in parts)


def jacobian(function: Map, points: Array, scale: Array = 1.0) -> Array:
    """Shaped (point, output, input). Steps are powers of two, so an identity comes out exact."""
    count, size = points.shape
    steps = np.maximum(
        2 ** np.floor(np.log2(np.minimum(scale, 1.0) / 64)), 64 * np.spacing(abs(points))
    )
    moves = _OFFSETS[:, None, None, None] * (steps[:, :, None] * np.eye(size))
    around = points[:, None] + np.stack([moves, -moves])
    ahead, behind = function(around.reshape(-1, size)).reshape(2, len(_OFFSETS), count, size, -1)
    with np.errstate(all="ignore"):
        return (np.tensordot(_WEIGHTS, ahead - behind, 1) / steps[:, :, None]).mT


def log_determinant(function: Map, points: Array) -> Array:
    spread = np.subtract(*np.quantile(points, [0.75, 0.25], axis=0))
    with np.errstate(all="ignore"):
        return np.linalg.slogdet(
            jacobian(function, points, np.where(spread > 0, spread, 1))
        ).logabsdet


def reach(function: Map, start: Array, goals: Array) -> tuple[Array, Array]:
    """Points that ``function`` takes close to each goal, by Newton's method, and which got there."""
    points, steps = np.tile(start, (len(goals), 1)), np.zeros((len(goals), len(start)))
    close = 1e-3 * np.subtract(*np.quantile(goals, [0.75, 0.25], axis=0)) + 8 * np.spacing(
        abs(goals)
    )
    arrived = np.zeros(len(goals), bool)
    for _ in range(_NEWTON_STEPS):
        rows = np.flatnonzero(~arrived)
        gaps = goals[rows] - function(points[rows])
        arrived[rows] = (abs(gaps) <= close[rows]).all(1)
        rows, gaps = rows[~arrived[rows]], gaps[~arrived[rows]]
        if not rows.size:
            break
        slopes = jacobian(function, points[rows])
        if not np.isfinite(slopes).all():
            # A positive variable with no transform needs steps as small as itself.
            slopes = jacobian(function, points[rows], np.where(points[rows], abs(points[rows]), 1))
        with np.errstate(all="ignore"):
            usable = np.isfinite(gaps).all(1) & np.isfinite(np.linalg.slogdet(slopes).logabsdet)
        # From a point that overshot into nan, go back half of the way.
        steps[rows[~usable]] /= 2
        points[rows[~usable]] -= steps[rows[~usable]]
        steps[rows[usable]] = np.linalg.solve(slopes[usable], gaps[usable, :, None])[..., 0]
        points[rows[usable]] += steps[rows[usable]]
    return points, arrived
