"""Evaluate PyTensor graphs on NumPy, which is set up in milliseconds where Numba takes seconds."""

import threading
from collections.abc import Mapping, Sequence
from functools import reduce
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from numpy.typing import NDArray
from pymc.initial_point import make_initial_point_expression
from pytensor.compile.mode import Mode
from pytensor.graph.replace import clone_replace, vectorize_graph
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.random.type import RandomType

type Array = NDArray[Any]
#: A symbolic PyTensor variable.
type Tensor = Any

#: On NumPy, PyTensor refuses an operation with more inputs than this.
_MOST_OPERANDS = 31


@node_rewriter([Elemwise])  # type: ignore[untyped-decorator]
def _split_long_operation(graph: Any, node: Any) -> list[Tensor] | None:
    """PyTensor gathers a chain of sums, or of products, into one operation."""
    if len(node.inputs) <= _MOST_OPERANDS or not getattr(node.op.scalar_op, "associative", False):
        return None
    (output,) = node.outputs
    return [reduce(node.op, [operand.astype(output.dtype) for operand in node.inputs])]


_NUMPY = (
    Mode(linker="py", optimizer="fast_compile")
    .including("inline_ofg_expansion", "local_check_parameter_to_ninf_switch")
    .excluding("BlasOpt", "cxx_only")
    .register((in2out(_split_long_operation), 48))
)


class NumpyFunction:
    """``outputs`` as a function of ``arguments`` and of named data. Threads may share it."""

    def __init__(
        self, arguments: Sequence[Tensor], data: Mapping[str, Tensor], outputs: Sequence[Tensor]
    ) -> None:
        # PyMC hands back copies of shared variables, which only their storage identifies.
        name_of = {getattr(v, "container", v): name for name, v in data.items()}
        used = {v: name_of.get(getattr(v, "container", v)) for v in graph_inputs(outputs)}
        self._names = [name for name in used.values() if name is not None]
        originals = [*arguments, *(variable for variable, name in used.items() if name is not None)]
        inputs = [variable.type() for variable in originals]
        outputs = clone_replace(list(outputs), dict(zip(originals, inputs, strict=True)))
        self._function = pytensor.function(
            inputs, outputs, mode=_NUMPY, on_unused_input="ignore", trust_input=True
        )
        self._lock = threading.Lock()

    def __call__(self, data: Mapping[str, object], *arguments: Any) -> list[Array]:
        with self._lock, np.errstate(all="ignore"):
            return list(self._function(*arguments, *(data[name] for name in self._names)))


def over_rows(
    arguments: Sequence[Tensor], data: Mapping[str, Tensor], outputs: Sequence[Tensor]
) -> NumpyFunction:
    """The same, with one more axis in front of each argument and each output."""
    rows = [pt.tensor(dtype=a.dtype, shape=(None, *a.type.shape)) for a in arguments]
    results = vectorize_graph(list(outputs), dict(zip(arguments, rows, strict=True)))
    full = [
        result if result.ndim > single.ndim else pt.repeat(result[None], rows[0].shape[0], axis=0)
        for result, single in zip(results, outputs, strict=True)
    ]
    return NumpyFunction(rows, data, full)


def generators(outputs: Sequence[Tensor]) -> dict[str, Tensor]:
    """The sources of randomness in a graph, named so that they can be passed as data."""
    sources = [v for v in graph_inputs(outputs) if isinstance(v.type, RandomType)]
    return {f"generator {index}": source for index, source in enumerate(sources)}


def initial_point(model: pm.Model, only: Sequence[Tensor] | None = None) -> list[Tensor]:
    """PyMC's usual start for each free variable, unconstrained and before jitter."""
    starts = make_initial_point_expression(
        free_rvs=model.free_RVs if only is None else only,
        rvs_to_transforms=model.rvs_to_transforms,
        initval_strategies=model.rvs_to_initial_values,
        jitter_rvs=set(),
        return_transformed=True,
    )
    return list(starts)
