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
_NEWTON_STEPS, _HALVINGS = 200, 60


def flatten(parameters: Sequence[Parameter], values: Values) -> Array:
    """Rows of parameter values as rows of real coordinates."""
    with np.errstate(all="ignore"):
        parts = [p.support.unconstrain(values[p.name]) for p in parameters]
    rows = len(next(iter(values.values())))
    return np.hstack([np.empty((rows, 0)), *(part.reshape(rows, -1) for part in parts)])


def log_volume(parameters: Sequence[Parameter], values: Values) -> Array:
    """log |∂ parameters / ∂ those coordinates|."""
    with np.errstate(all="ignore"):
        parts = [p.support.log_jacobian(values[p.name]) for p in parameters]
    return sum(part.reshape(len(part), -1).sum(1) for part in parts)


def spread(rows: Array) -> Array:
    return np.subtract(*np.quantile(rows, [0.75, 0.25], axis=0))


def step_size(scale: Array) -> Array:
    """A power of two, so that the differences of an identity come out exact."""
    return 2 ** np.floor(np.log2(np.minimum(scale, 1.0) / 64))


def jacobian(function: Map, points: Array, scale: Array = 1.0) -> Array:
    """Shaped (point, output, input)."""
    count, size = points.shape
    steps = np.maximum(step_size(scale), 64 * np.spacing(abs(points)))
    moves = _OFFSETS[:, None, None, None] * (steps[:, :, None] * np.eye(size))
    around = points[:, None] + np.stack([moves, -moves])
    ahead, behind = function(around.reshape(-1, size)).reshape(2, len(_OFFSETS), count, size, -1)
    with np.errstate(all="ignore"):
        return (np.tensordot(_WEIGHTS, ahead - behind, 1) / steps[:, :, None]).mT


def log_determinant(function: Map, points: Array) -> Array:
    scale = spread(points)
    with np.errstate(all="ignore"):
        return np.linalg.slogdet(
            jacobian(function, points, np.where(scale > 0, scale, 1))
        ).logabsdet


def reach(function: Map, start: Array, goals: Array) -> tuple[Array, Array]:
    """Points that ``function`` takes close to each goal, and which of them got there."""
    close = 1e-3 * spread(goals) + 8 * np.spacing(abs(goals))
    # The long way is gone once; from the middle, every goal is near.
    middle, arrived = _newton(function, start[None], np.median(goals, 0)[None], close.min(0)[None])
    return _newton(function, np.tile(middle if arrived else start, (len(goals), 1)), goals, close)


def _newton(function: Map, points: Array, goals: Array, close: Array) -> tuple[Array, Array]:
    points, gaps, moving = points.copy(), goals - function(points), np.ones(len(goals), bool)
    for _ in range(_NEWTON_STEPS):
        moving &= ~(abs(gaps) <= close).all(1)
        if not (rows := np.flatnonzero(moving)).size:
            break
        slopes = jacobian(function, points[rows])
        if not np.isfinite(slopes).all():
            # A positive variable with no transform needs steps as small as itself.
            slopes = jacobian(function, points[rows], np.where(points[rows], abs(points[rows]), 1))
        with np.errstate(all="ignore"):
            usable = np.isfinite(np.linalg.slogdet(slopes).logabsdet + gaps[rows].sum(1))
        moving[rows[~usable]] = False
        rows, inverse = rows[usable], np.linalg.inv(slopes[usable])
        steps = (inverse @ gaps[rows, :, None])[..., 0]
        # Halve each step until the next, with the same slopes, would be shorter (Deuflhard's test).
        for length in 0.5 ** np.arange(_HALVINGS):
            if not rows.size:
                break
            trial = points[rows] + length * steps
            with np.errstate(all="ignore"):
                left, unit = goals[rows] - function(trial), 1 + abs(points[rows])
                following = (inverse @ left[..., None])[..., 0]
                better = abs(following / unit).max(1) < abs(steps / unit).max(1)
            points[rows[better]], gaps[rows[better]] = trial[better], left[better]
            rows, inverse, steps = rows[~better], inverse[~better], steps[~better]
        moving[rows] = False
    return points, (abs(gaps) <= close).all(1)
