"""Small linear algebra as plain loops.

PyTensor calls BLAS, which takes a second to compile for each layout, and longer to enter than a
small matrix takes to solve.
"""

from collections.abc import Callable
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pytensor.graph.basic import Apply
from pytensor.graph.op import Op
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_and_cache_key
from pytensor.scalar import constant
from pytensor.tensor.basic import Split
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.linalg import SolveTriangular
from pytensor.tensor.math import Dot, Sum

from mcmc_models.compiler.graphs import Array, Tensor

#: Matrices with more rows are left to BLAS.
_LARGEST_TRIANGLE, _LARGEST_PRODUCT = 12, 4


class _Loop(Op):  # type: ignore[misc]
    """A matrix with the rows of the first argument, and the columns of any second."""

    __props__ = ("function",)

    def __init__(self, function: Callable[..., Array]) -> None:
        self.function = function

    def make_node(self, matrix: Tensor, *others: Tensor) -> Any:
        shape = (matrix.type.shape[0], others[0].type.shape[1] if others else 1)
        return Apply(self, [matrix, *others], [pt.matrix(dtype="float64", shape=shape)])

    def perform(self, node: Any, inputs: list[Array], outputs: list[list[Any]]) -> None:
        outputs[0][0] = self.function(*inputs)


@register_funcify_and_cache_key(_Loop)  # type: ignore[untyped-decorator]
def _for_numba(op: _Loop, **_: Any) -> tuple[Any, str]:
    return numba_njit(op.function), op.function.__name__


def _times_column(matrix: Array, column: Array) -> Array:
    rows, columns = matrix.shape
    if columns != column.shape[0]:
        raise ValueError("the shapes of a product do not match")
    result = np.empty((rows, 1))
    # The inner loop runs along memory, unless it would be too short to vectorise.
    if matrix.flags.c_contiguous and columns >= 8:
        for i in range(rows):
            total = 0.0
            for j in range(columns):
                total += matrix[i, j] * column[j, 0]
            result[i, 0] = total
    else:
        for i in range(rows):
            result[i, 0] = 0.0
        for j in range(columns):
            weight = column[j, 0]
            for i in range(rows):
                result[i, 0] += matrix[i, j] * weight
    return result


def _sum_rows(matrix: Array) -> Array:
    result = np.empty((len(matrix), 1))
    for i in range(len(matrix)):
        total = 0.0
        for j in range(matrix.shape[1]):
            total += matrix[i, j]
        result[i, 0] = total
    return result


def _solve_triangle(matrix: Array, given: Array, lower: bool) -> Array:
    rows, columns = given.shape
    if matrix.shape[0] != rows or matrix.shape[1] != rows:
        raise ValueError("the shapes of a triangular system do not match")
    result = np.empty((rows, columns))
    for done in range(rows):
        i, first = (done, 0) if lower else (rows - 1 - done, rows - done)
        for column in range(columns):
            result[i, column] = given[i, column]
        for j in range(first, first + done):
            weight = matrix[i, j]
            for column in range(columns):
                result[i, column] -= weight * result[j, column]
        pivot = matrix[i, i]
        for column in range(columns):
            # Unlike Python's division, this does not raise on a singular matrix.
            result[i, column] = np.divide(result[i, column], pivot)
    return result


@node_rewriter([Dot])  # type: ignore[untyped-decorator]
def product_as_loop(graph: Any, node: Any) -> list[Tensor] | None:
    left, right = node.inputs
    if node.outputs[0].dtype != "float64" or left.ndim != 2 or right.ndim != 2:
        return None
    times = _Loop(_times_column)
    if right.type.shape[1] == 1:
        return [times(left, right)]
    if left.type.shape[0] == 1:
        return [times(right.T, left.T).T]
    is_small = _at_most(_LARGEST_PRODUCT, *left.type.shape, *right.type.shape)
    return [(left[:, :, None] * right).sum(1)] if is_small else None


@node_rewriter([Blockwise])  # type: ignore[untyped-decorator]
def solve_as_loop(graph: Any, node: Any) -> list[Tensor] | None:
    solve, result = node.op.core_op, node.outputs[0]
    if not isinstance(solve, SolveTriangular) or solve.unit_diagonal or result.dtype != "float64":
        return None
    (matrix, given), batch = node.inputs, node.op.batch_ndim(node)
    is_single = all(result.type.broadcastable[:batch])
    if not (is_single and _at_most(_LARGEST_TRIANGLE, matrix.type.shape[-1])):
        return None
    matrix, given = (each.squeeze(tuple(range(batch))) for each in (matrix, given))
    columns = given if solve.b_ndim == 2 else given[:, None]
    solved = _Loop(_solve_triangle)(matrix, columns, constant(solve.lower))
    return [pt.atleast_Nd(solved if solve.b_ndim == 2 else solved.squeeze(1), n=result.ndim)]


@node_rewriter([Sum])  # type: ignore[untyped-decorator]
def sum_as_loop(graph: Any, node: Any) -> list[Tensor] | None:
    """Of a matrix along one axis. PyTensor's own fuses with elementwise work, so it keeps those."""
    (matrix,), axes = node.inputs, node.op.axis or ()
    is_stored = matrix.owner and isinstance(matrix.owner.op, _Loop | Blockwise)
    if not is_stored or (matrix.ndim, len(axes), matrix.dtype) != (2, 1, "float64"):
        return None
    return [_Loop(_sum_rows)(matrix.T if axes == (0,) else matrix).squeeze(1)]


@node_rewriter([Split])  # type: ignore[untyped-decorator]
def split_as_slices(graph: Any, node: Any) -> list[Tensor] | None:
    """Where the lengths are known. It is the gradient of every concatenation."""
    whole, axis = node.inputs[0], node.op.axis
    lengths = [part.type.shape[axis] for part in node.outputs]
    if None in lengths or sum(lengths) != whole.type.shape[axis]:
        return None
    before = (slice(None),) * axis
    return [whole[*before, start:stop] for start, stop in pairwise(accumulate([0, *lengths]))]


def _at_most(limit: int, *lengths: int | None) -> bool:
    return all(length is not None and length <= limit for length in lengths)


AS_LOOPS = in2out(product_as_loop, solve_as_loop, sum_as_loop, split_as_slices)
