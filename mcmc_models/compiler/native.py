"""A log density and its gradient as one C function of the kind nutpie calls.

nutpie's own compiler builds three Numba functions for a model and cannot cache their wrappers,
which costs seconds in every process. This builds one, and keeps it.
"""

import ctypes
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor

from mcmc_models.compiler import code_cache
from mcmc_models.compiler.graphs import Array, Tensor

_HEADER = """
import numpy as np
from numba import carray, cfunc
from numba.types import CPointer, float64, int64, uint64, voidptr
from mcmc_models.compiler.linking import SelfContained
doubles = CPointer(float64)
"""

# The table holds the address of all the arrays' lengths, then the address of each array.
# To nutpie, a positive status is a bad point rather than a broken model.
_DENSITY = """
signature = int64(uint64, doubles, doubles, doubles, CPointer(voidptr))
@cfunc(signature, cache=CACHE, pipeline_class=SelfContained)
def function(size, point, gradient, value, table):
    lengths = carray(table[0], ({axes},), np.int64)
    arguments = (carray(point, (np.int64(size),)), {arrays})
    try:
        log_density, slope = graph(*arguments)
    except Exception:
        return 1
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

_CALL = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[ctypes.c_void_p] * 4)


class NativeDensity:
    """A compiled density with its arguments laid out for it. It keeps them alive."""

    def __init__(self, function: Any, arrays: Sequence[Array]) -> None:
        self.function = function
        lengths = np.array([0, *(length for array in arrays for length in array.shape)], np.int64)
        self._arrays = [lengths, *arrays]
        self.addresses = np.array([array.ctypes.data for array in self._arrays], np.uintp)

    def evaluate(self, points: Array) -> Array:
        """The log density at each row, by the very code that the sampler runs."""
        points = np.ascontiguousarray(points, float)
        size = points.shape[1]
        values, gradient = np.full(len(points), np.nan), np.empty(size)
        call, first, out = _CALL(self.function.address), points.ctypes.data, values.ctypes.data
        scratch, table = gradient.ctypes.data, self.addresses.ctypes.data
        for row in range(len(points)):
            call(size, first + row * size * 8, scratch, out + row * 8, table)
        return values


def compile_density(point: Tensor, arguments: Sequence[Tensor], outputs: Sequence[Tensor]) -> Any:
    from pytensor.link.numba.cache import CACHED_SRC_FUNCTIONS
    from pytensor.link.numba.dispatch.basic import numba_njit

    def python_source() -> Any:
        compiled = pm.compile([point, *arguments], outputs, mode="NUMBA", on_unused_input="ignore")
        return compiled.vm.jit_fn.py_func

    arrays, axes = [], 1
    for slot, argument in enumerate(arguments, start=1):
        shape = "".join(f"lengths[{axes + axis}], " for axis in range(argument.ndim))
        dtype = "bool_" if argument.dtype == "bool" else argument.dtype
        arrays.append(f"carray(table[{slot}], ({shape}), np.{dtype})")
        axes += argument.ndim
    source = _HEADER + _DENSITY.format(axes=axes, arrays=", ".join(arrays))
    # PyTensor's hash covers every operation and constant in the graph.
    identity = CACHED_SRC_FUNCTIONS.get(graph := python_source())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Cannot cache compiled function")
        try:
            return code_cache.load(source, {"graph": numba_njit(graph)}, identity)["function"]
        except Exception:
            # PyTensor's cache of single operations may be damaged. A true fault will recur.
            with pytensor.config.change_flags(numba__cache=False):
                graph = numba_njit(python_source())
                return code_cache.load(source, {"graph": graph}, identity)["function"]


@cache
def copy_point() -> Any:
    """What nutpie calls to record a draw. Draws are constrained afterwards, all at once."""
    return code_cache.load(_HEADER + _COPY, {}, "copy")["function"]
