"""Least squares by QR. XᵀX is never formed, since that squares the condition number."""

from typing import NamedTuple

import numpy as np

from conjugate.arrays import Array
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
    basis, root = np.linalg.qr(X)
    sign = np.where(gaussian.diagonal(root) < 0, -1.0, 1.0)
    target = gaussian.times(basis.mT, y)
    residuals = y - gaussian.times(basis, target)
    return Reduced(n, root * sign[..., None], target * sign, np.vecdot(residuals, residuals))


def stack(first: tuple[Array, Array], second: tuple[Array, Array]) -> Reduced:
    """Reduce two triangular systems, each a root and a target, to one."""
    roots, targets = (
        (a, b) if a.shape == b.shape else np.broadcast_arrays(a, b)
        for a, b in zip(first, second, strict=True)
    )
    return reduce(np.concatenate(roots, axis=-2), np.concatenate(targets, axis=-1))


def has_full_rank(root: Array) -> Array:
    return (gaussian.diagonal(root) > 1e-10 * np.linalg.norm(root, axis=-2)).all(-1)


def identified(fit: Reduced) -> Array:
    """The root, for uses that need the data alone to determine every coefficient."""
    if not has_full_rank(fit.root).all():
        raise UndefinedError("the data alone do not determine every coefficient")
    return fit.root


def require_well_conditioned(root: Array) -> None:
    scaled = root / np.maximum(np.sqrt((root * root).sum(-2, keepdims=True)), 1e-300)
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
