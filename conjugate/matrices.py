"""NumPy's decompositions, which for one small matrix go straight to LAPACK.

There NumPy's wrappers take several times as long as the arithmetic. The results are the same.
"""

from functools import cache

import numpy as np
from numpy.linalg import lapack_lite
from scipy.linalg import lapack

from conjugate.arrays import Array

_SMALL = 32


def _is_small(matrix: Array) -> bool:
    return bool(matrix.ndim == 2 and 0 < matrix.shape[1] <= _SMALL)


def cholesky(matrix: Array) -> Array | None:
    """The lower factor; None unless every matrix is positive definite beyond rounding."""
    if _is_small(matrix):
        factor, failed = lapack.dpotrf(matrix, lower=1)
        pivots = zip(factor.diagonal().tolist(), matrix.diagonal().tolist(), strict=True)
        sound = not failed and all(_is_pivot(pivot, entry) for pivot, entry in pivots)
        return np.ascontiguousarray(factor) if sound else None
    try:
        factor = np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        return None
    sound = _is_pivot(factor.diagonal(0, -2, -1), matrix.diagonal(0, -2, -1)).all()
    return factor if sound else None


def _is_pivot(pivot: Array, entry: Array) -> Array:
    # A singular matrix can leave a pivot that is positive by rounding alone.
    return pivot * pivot > 1e-15 * entry


def solve(matrix: Array, columns: Array) -> Array:
    """matrix⁻¹ columns."""
    if _is_small(matrix) and columns.ndim == 2:
        _, _, solution, singular = lapack.dgesv(matrix, columns)
        if not singular:
            return np.ascontiguousarray(solution)
    return np.linalg.solve(matrix, columns)


def qr(matrix: Array) -> tuple[Array, Array]:
    """The orthonormal basis and the triangular root of a matrix that is no wider than tall."""
    if not _is_small(matrix):
        return np.linalg.qr(matrix)
    # SciPy's LAPACK rounds this differently, and a checkpoint knows a prior by every digit.
    rows, size = matrix.shape
    columns, scales, work = np.array(matrix.T, float, order="C"), np.empty(size), np.empty(size)
    lapack_lite.dgeqrf(rows, size, columns, rows, scales, work, size, 0)
    root = np.where(_upper(size), columns.T[:size].copy(), 0.0)
    lapack_lite.dorgqr(rows, size, size, columns, rows, scales, work, size, 0)
    return columns.T.copy(), root


@cache
def _upper(size: int) -> Array:
    return np.triu(np.ones((size, size), bool))
