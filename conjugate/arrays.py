"""The array types shared by the package. Shapes are ``(*draws, *batch, *event)``."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: An argument that broadcasts: one number, or an array of them.
type Numbers = float | NDArray[np.float64]
#: A result: a float64 array, or where there is no batch a NumPy scalar, which the ``Any`` admits.
type Floats = NDArray[np.float64] | Any
#: Either, inside the package. NumPy's stubs cannot follow values that may be both.
type Array = Any
type Values = Mapping[str, Array]
type Shape = tuple[int, ...]
type Seed = int | np.random.Generator | np.random.SeedSequence | None


def everywhere(holds: Array) -> bool:
    """As ``np.all``, which on one number takes longer than most of our arithmetic."""
    return holds is True or holds is np.True_ or (holds is not np.False_ and bool(np.all(holds)))


def last_axis(value: Array, count: int = 1) -> Array:
    """Append axes of length one, so that a value per data set broadcasts over its rows."""
    return np.asarray(value)[(...,) + (None,) * count]


def times_each(weight: Array, value: Array, axes: int) -> Array:
    """One number for each of a batch, times vectors or matrices of that many ``axes``."""
    return (last_axis(weight, axes) if isinstance(weight, np.ndarray) else weight) * value


def stack_last(values: list[Array]) -> Array:
    return np.stack(np.broadcast_arrays(*values), axis=-1)


def draw_shape(size: int | Shape, batch_shape: Shape) -> Shape:
    return (*np.atleast_1d(size).astype(int).tolist(), *batch_shape)


def repeated_sum(design: Array, n: Array) -> Array:
    """The sum of a design's values when they are repeated to fill ``n`` rows."""
    running = np.concatenate([[0], np.cumsum(design)])
    rounds, rest = np.divmod(np.asarray(n, int), np.size(design))
    return rounds * running[-1] + running[rest]
