"""A log density and its gradient as one C function of the kind nutpie calls.

nutpie's own compiler builds three Numba functions for a model and cannot cache their wrappers,
which costs seconds in every process. This builds one, and keeps it.
"""

import gc
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pytensor.graph.replace import clone_replace
from pytensor.graph.traversal import applys_between
from pytensor.scalar import get_scalar_type

from mcmc_models.compiler import code_cache
from mcmc_models.compiler.graphs import Array, Tensor

#: A C function that Numba has compiled.
type CFunc = Any

HEADER = """
import numpy as np
from numba import carray, cfunc
from numba.types import CPointer, float64, int64, uint64, voidptr
from mcmc_models.compiler.linking import SelfContained, call_at, call_or_fail, number_at
doubles = CPointer(float64)
"""

# The table holds the address of all the arrays' lengths, then the address of each array.
# To nutpie, a positive status is a bad point rather than a broken model.
_DENSITY = """
signature = int64(uint64, doubles, doubles, doubles, CPointer(voidptr))
@cfunc(signature, cache=CACHE, pipeline_class=SelfContained)
def function(size, point, gradient, value, table):
    lengths = carray(table[0], ({axes},), np.int64)
    arguments = (carray(point, (np.int64(size),)), {arguments})
    log_density, slope = call_or_fail(graph, arguments)
    value[0] = total = log_density.item()
    for i in range(size):
        gradient[i] = slope[i]
        total += slope[i]
    return 0 if np.isfinite(total) else 4
"""

_COPY = """
@cfunc(int64(uint64, uint64, doubles, doubles, voidptr), cache=CACHE)
def function(size, same_size, point, copy, table):
    for i in range(size):
        copy[i] = point[i]
    return 0
"""

# With a stride of 0, every row writes its gradient to the same place.
_ROWS = """
@cfunc(int64(*[int64] * 8), cache=CACHE)
def function(density, rows, size, points, values, gradients, stride, table):
    for row in range(rows):
        point, gradient = points + 8 * size * row, gradients + stride * row
        if call_at(density, size, point, gradient, values + 8 * row, table) < 0:
            return 1
    return 0
"""

#: Ctrl-C is heard only between calls, or by an Op that runs in Python.
_ROWS_A_CALL = 2048


class NativeDensity:
    """A compiled density with its arguments laid out for it. It keeps them alive."""

    def __init__(self, function: CFunc, arrays: Sequence[Array]) -> None:
        self.function = function
        lengths = np.array([0, *(length for array in arrays for length in array.shape)], np.int64)
        self._arrays = [lengths, *arrays]
        self.addresses = np.array([array.ctypes.data for array in self._arrays], np.uintp)

    def evaluate(self, points: Array, values: Array, gradients: Array) -> None:
        """Fill in each row, by the very code that the sampler runs, without the interpreter lock.

        The arrays are contiguous floats. ``gradients`` may have one row, which is overwritten.
        """
        stride = 8 * points.shape[1] if len(gradients) > 1 else 0
        for first in range(0, len(points), _ROWS_A_CALL):
            interrupted = _over_rows().ctypes(
                self.function.address,
                min(_ROWS_A_CALL, len(points) - first),
                points.shape[1],
                points[first:].ctypes.data,
                values[first:].ctypes.data,
                gradients.ctypes.data + stride * first,
                stride,
                self.addresses.ctypes.data,
            )
            if interrupted:
                raise KeyboardInterrupt


def compile_density(point: Tensor, arguments: Sequence[Tensor], outputs: Sequence[Tensor]) -> CFunc:
    from pytensor.link.numba.cache import CACHED_SRC_FUNCTIONS
    from pytensor.link.numba.dispatch.basic import numba_njit

    from mcmc_models.compiler.loops import AS_LOOPS
    from mcmc_models.compiler.softplus import QUICK_SOFTPLUS

    mode = pytensor.compile.get_mode("NUMBA").register((AS_LOOPS, 48), (QUICK_SOFTPLUS, 48))
    # Most arguments are single numbers, and as arrays they would be half of the code.
    numbers = {a: get_scalar_type(a.dtype)() for a in arguments if all(a.type.broadcastable)}
    as_arrays = {a: pt.atleast_Nd(pt.tensor_from_scalar(numbers[a]), n=a.ndim) for a in numbers}
    inputs = [point, *(numbers.get(argument, argument) for argument in arguments)]
    outputs = clone_replace(list(outputs), as_arrays)

    def python_source() -> Any:
        compiled = pm.compile(inputs, outputs, mode=mode, on_unused_input="ignore")
        return compiled.vm.jit_fn.py_func

    passed, axes = [], 1
    for slot, argument in enumerate(arguments, start=1):
        shape = "".join(f"lengths[{axes + axis}], " for axis in range(argument.ndim))
        dtype = "bool_" if argument.dtype == "bool" else argument.dtype
        if argument in numbers:
            passed.append(f"number_at(table[{slot}], np.{dtype})")
        else:
            passed.append(f"carray(table[{slot}], ({shape}), np.{dtype})")
        axes += argument.ndim
    source = HEADER + _DENSITY.format(axes=axes, arguments=", ".join(passed))
    keep = all(map(_is_versioned, (node.op for node in applys_between([], outputs))))
    with warnings.catch_warnings(), code_cache.keeping_operations(keep), _no_garbage_collection():
        warnings.filterwarnings("ignore", message="Cannot cache compiled function")
        graph = python_source()
        # PyTensor's hash covers every operation and constant in the graph.
        identity = CACHED_SRC_FUNCTIONS.get(graph)
        try:
            # PyTensor wraps the graph for its own cache, and the wrapper is slow to compile.
            bare = graph.__globals__.get("jitable_func") or numba_njit(graph)
            return code_cache.load(source, {"graph": bare}, identity)["function"]
        except Exception:
            # The cache of single operations may be damaged. A true fault will recur.
            with pytensor.config.change_flags(numba__cache=False):
                graph = numba_njit(python_source())
                return code_cache.load(source, {"graph": graph}, identity)["function"]


def _is_versioned(op: Any) -> bool:
    """Whether the cache's key follows this operation's code. A user's own may be edited."""
    from pytensor.link.numba.dispatch import numba_funcify

    inner = [getattr(op, part) for part in ("scalar_op", "core_op") if hasattr(op, part)]
    inner += [node.op for node in op.fgraph.apply_nodes] if hasattr(op, "fgraph") else []
    package = numba_funcify.dispatch(type(op)).__module__.partition(".")[0]
    return package in ("pytensor", "pymc") and all(map(_is_versioned, inner))


@contextmanager
def _no_garbage_collection() -> Iterator[None]:
    """Numba makes millions of objects, and scanning them takes a tenth of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@cache
def copy_point() -> CFunc:
    """What nutpie calls to record a draw. Draws are constrained afterwards, all at once."""
    return code_cache.load(HEADER + _COPY, {}, "copy")["function"]


@cache
def _over_rows() -> CFunc:
    return code_cache.load(HEADER + _ROWS, {}, "rows")["function"]
