"""Go uphill: from many rows at once by BFGS, and from one by Newton's method."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np

from conjugate.arrays import Array

_NEWTON_STEPS = 60
_STEP_LENGTHS = 2.0 ** np.arange(4, -16, -1)
#: Curvature is read across this many sds, which smooths over kinks.
_REACH = 0.25
#: A height below that of any real peak.
_LOST = -1e14
_LADDER = 2.0 ** np.arange(-12, 13)


class Surface(Protocol):
    def log_density(self, rows: Array) -> Array: ...

    def slopes(self, rows: Array) -> tuple[Array, Array]: ...


@dataclass(frozen=True, eq=False)
class Peak:
    """A mode, and the normal distribution that fits there."""

    row: Array
    height: float
    #: Its columns are one sd long; the covariance is ``frame @ frame.T``.
    frame: Array
    #: False where the climb ended at an edge, or down the neck of a funnel.
    rounded: bool = True

    @cached_property
    def log_mass(self) -> float:
        return self.height + float(np.linalg.slogdet(self.frame).logabsdet)

    @cached_property
    def _inverse(self) -> Array:
        sizes = np.linalg.norm(self.frame, axis=1)
        return np.linalg.pinv(np.nan_to_num(self.frame / sizes[:, None]), rtol=0) / sizes

    def holds(self, rows: Array, heights: Array) -> Array:
        """Whether each row would climb to this peak: it is near, and on no spike of its own."""
        offsets = (rows - self.row) @ self._inverse.T
        return ((offsets**2).sum(1) < 4) & (heights < self.height + 1)


def climb(
    landscape: Surface, starts: Array, frame: Array, known: Sequence[Peak] = ()
) -> tuple[Array, Array]:
    """Where each start ends, or reaches a known peak, and the height there.

    ``frame`` is a guess at the scales.
    """
    rows = starts.copy()
    heights, gradients = landscape.slopes(rows)
    inverses = np.tile(frame @ frame.T, (len(rows), 1, 1))
    # A first step of a few sds at most keeps each start on its own hill.
    lengths = np.minimum(1, 3 / np.linalg.norm(gradients @ frame, axis=1))
    moving = np.flatnonzero(np.isfinite(heights))
    for _ in range(150 + 5 * len(frame)):
        directions = (inverses[moving] @ gradients[moving, :, None])[..., 0]
        promised = (directions * gradients[moving]).sum(1)
        going = (promised > 1e-3) & (lengths[moving] * promised > 1e-9)
        for peak in known:
            going &= ~peak.holds(rows[moving], heights[moving])
        moving = moving[going]
        if not moving.size:
            break
        steps = lengths[moving, None] * directions[going]
        new_heights, new_gradients = landscape.slopes(rows[moving] + steps)
        better = new_heights > heights[moving] + 1e-4 * lengths[moving] * promised[going]
        lengths[moving[~better]] /= 5
        moved = moving[better]
        changes = gradients[moved] - new_gradients[better]
        bending = (steps[better] * changes).sum(1) > 0
        inverses[moved[bending]] = _bfgs_update(
            inverses[moved[bending]], steps[better][bending], changes[bending]
        )
        lengths[moved] = np.where(bending, np.minimum(10 * lengths[moved], 1), 3 * lengths[moved])
        rows[moved] += steps[better]
        heights[moved] = new_heights[better]
        gradients[moved] = new_gradients[better]
    return rows, heights


def _bfgs_update(inverses: Array, steps: Array, changes: Array) -> Array:
    curvature = (steps * changes).sum(1)[:, None, None]
    turned = inverses @ changes[:, :, None]
    along = (changes[:, None] @ turned) / curvature
    cross = turned * steps[:, None]
    return (
        inverses + ((1 + along) * steps[:, :, None] * steps[:, None] - cross - cross.mT) / curvature
    )


def summit(landscape: Surface, row: Array, frame: Array) -> Peak:
    """Newton's method in the frame's own units, so that no choice of units matters."""
    for _ in range(_NEWTON_STEPS):
        probes = np.vstack([row, row + _REACH * frame.T, row - _REACH * frame.T])
        heights, gradients = landscape.slopes(probes)
        height, gradient = heights[0], gradients[0]
        # Across an edge of the support, the difference is one-sided.
        gradients = np.where(np.isfinite(heights)[:, None], gradients, gradient)
        ahead, behind = np.split(gradients[1:], 2)
        curvature = (behind - ahead) @ frame / (2 * _REACH)
        if not np.isfinite(curvature).all() or abs(frame).max() > 1e60:
            break
        values, vectors = np.linalg.eigh((curvature + curvature.T) / 2)
        values = np.clip(abs(values), 1e-2, 1e6)
        frame = frame @ vectors / np.sqrt(values)
        trials = row + _STEP_LENGTHS[:, None] * (frame @ (gradient @ frame))
        trial_heights = landscape.log_density(trials)
        gain = trial_heights.max() - height
        if gain > 0:
            row = trials[trial_heights.argmax()]
            height = trial_heights.max()
        if gain < 0.01 and abs(np.log(values)).max() < 0.5:
            return Peak(row, float(height), frame)
    last_digits = np.diag(16 * np.spacing(abs(row)))
    nudged = landscape.log_density(np.vstack([row + last_digits, row - last_digits]))
    if np.isfinite(height) and (nudged.reshape(2, -1).max(0) < height - 1).any():
        # The climb has gone so far down a neck that its height is rounding, and its mass unknown.
        return Peak(row, _LOST, np.diag(1e-3 * (abs(row) + 1e-3)), rounded=False)
    return Peak(row, float(height), _measured(landscape, row, height, frame), rounded=False)


def _measured(landscape: Surface, row: Array, height: float, frame: Array) -> Array:
    """Where curvature says nothing, as at an edge, size each axis by how far the density holds."""
    for _ in range(20):
        offsets = _LADDER[:, None, None] * np.stack([frame.T, -frame.T])[:, None]
        heights = landscape.log_density((row + offsets).reshape(-1, len(row)))
        holds = (heights.reshape(offsets.shape[:-1]) > height - 1).any(0)
        reach = np.where(holds, _LADDER[:, None], _LADDER[0]).max(0)
        frame = frame * reach
        if (reach > _LADDER[0]).all():
            break
    return frame
