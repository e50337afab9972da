"""Least squares by QR. XᵀX is never formed, since that squares the condition number."""

from typing import NamedTuple

import numpy as np

from conjugate import matrices
from conjugate.arrays import Array, everywhere
from conjugate.errors import InputError, UndefinedError
from conjugate.families import gaussian

# Rounding costs about log10 of the condition number, so this leaves at least eight digits.
_WORST_CONDITION = 1e8


class Reduced(NamedTuple):
    """|y − Xβ|² = |target − root β|² + squares, with an upper-triangular root."""

    n: Array
    root: Array
    target: Array
    squares: Array


def reduce(X: Array, y: Array) -> Reduced:
    """Rotate the rows into as many as X has columns."""
    n, size = X.shape[-2:]
    if n < size:
        X = np.concatenate([X, np.zeros((*X.shape[:-2], size - n, size))], axis=-2)
        y = np.concatenate([y, np.zeros((*y.shape[:-1], size - n))], axis=-1)
    basis, root = matrices.qr(X)
    sign = np.copysign(1.0, gaussian.diagonal(root) + 0.0)
    target = gaussian.times(basis.mT, y)
    residuals = y - gaussian.times(basis, target)
    return Reduced(n, root * sign[..., None], target * sign, np.vecdot(residuals, residuals))


def stack(first: tuple[Array, Array], second: tuple[Array, Array]) -> Reduced:
    """Reduce two triangular systems, each a root and a target, to one."""
    roots: tuple[Array, ...] = (first[0], second[0])
    targets: tuple[Array, ...] = (first[1], second[1])
    if first[0].shape != second[0].shape:
        roots = np.broadcast_arrays(*roots)
    if first[1].shape != second[1].shape:
        targets = np.broadcast_arrays(*targets)
    return reduce(np.concatenate(roots, axis=-2), np.concatenate(targets, axis=-1))


def has_full_rank(root: Array) -> Array:
    return (gaussian.diagonal(root) > 1e-10 * np.linalg.norm(root, axis=-2)).all(-1)


def identified(fit: Reduced) -> Array:
    """The root, for uses that need the data alone to determine every coefficient."""
    if not has_full_rank(fit.root).all():
        raise UndefinedError("the data alone do not determine every coefficient")
    return fit.root


def require_well_conditioned(root: Array) -> None:
    lengths = np.maximum(np.hypot.reduce(root, -2), 1e-300)
    # With columns of length 1, the condition number is below 2 over the determinant.
    if everywhere(np.multiply.reduce(gaussian.diagonal(root) / lengths, -1) > 2 / _WORST_CONDITION):
        return
    scaled = root / lengths[..., None, :]
    for column in range(root.shape[-1]) if _condition(scaled) > _WORST_CONDITION else ():
        if _condition(scaled[..., : column + 1, : column + 1]) > _WORST_CONDITION:
            raise InputError(
                f"X is collinear or ill-conditioned: column {column} is, or nearly is, a "
                f"combination of the columns before it (condition number {_condition(scaled):.1e}, "
                f"limit {_WORST_CONDITION:.0e}). Drop it, centre the predictors or firm the prior"
            )


def _condition(matrix: Array) -> float:
    values = np.linalg.svd(matrix, compute_uv=False)
    return float(
        (1 / np.maximum(values[..., -1] / np.maximum(values[..., 0], 1e-300), 1e-300)).max()
    )
