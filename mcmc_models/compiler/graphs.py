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
from pytensor.compile.ops import ViewOp
from pytensor.graph.replace import clone_replace, graph_replace, vectorize_graph
from pytensor.graph.rewriting.basic import in2out, node_rewriter
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import ancestors, applys_between, graph_inputs
from pytensor.scalar import Softplus
from pytensor.scan.op import Scan
from pytensor.tensor.basic import Alloc, Nonzero
from pytensor.tensor.blockwise import Blockwise
from pytensor.tensor.elemwise import Elemwise
from pytensor.tensor.extra_ops import Unique
from pytensor.tensor.random.basic import CategoricalRV
from pytensor.tensor.random.type import RandomType
from pytensor.tensor.shape import Shape
from pytensor.tensor.special import LogAddExp, LogSumExp, XLog1PY, XLogY
from pytensor.tensor.subtensor import AdvancedIncSubtensor, AdvancedSubtensor
from pytensor.xtensor.type import XTensorType

type Array = NDArray[Any]
#: A symbolic PyTensor variable.
type Tensor = Any

#: PyTensor cannot compile in two threads at once.
COMPILING = threading.RLock()

#: On NumPy, PyTensor refuses an operation with more inputs than this.
_MOST_OPERANDS = 31


@node_rewriter([Elemwise])  # type: ignore[untyped-decorator]
def _split_long_operation(graph: Any, node: Any) -> list[Tensor] | None:
    """PyTensor gathers a chain of sums, or of products, into one operation."""
    if len(node.inputs) <= _MOST_OPERANDS or not getattr(node.op.scalar_op, "associative", False):
        return None
    (output,) = node.outputs
    return [reduce(node.op, [operand.astype(output.dtype) for operand in node.inputs])]


@node_rewriter([Blockwise])  # type: ignore[untyped-decorator]
def _vectorise_formula(graph: Any, node: Any) -> list[Tensor] | None:
    """PyTensor would call these once for each row."""
    formula = node.op.core_op
    # Every pm.Deterministic leaves one of these.
    if type(formula) is ViewOp:
        return list(node.inputs)
    batch = node.op.batch_ndim(node)
    if type(formula) is Alloc and all(all(n.type.broadcastable) for n in node.inputs[1:]):
        value, *lengths = node.inputs
        value = pt.expand_dims(
            value, tuple(range(batch, batch + len(lengths) + batch - value.ndim))
        )
        return [pt.alloc(value, *tuple(value.shape)[:batch], *(n.squeeze() for n in lengths))]
    if not isinstance(formula, LogAddExp | LogSumExp | XLog1PY | XLogY):
        return None
    one_row = [pt.tensor(dtype=x.dtype, shape=x.type.shape[batch:]) for x in node.inputs]
    rows = dict(zip(one_row, node.inputs, strict=True))
    return list(vectorize_graph(formula.build_inner_graph(*one_row), rows))


class _Categorical(CategoricalRV):  # type: ignore[misc]
    """The same draws, with no call for each."""

    @classmethod
    def rng_fn(cls, rng: np.random.Generator, p: Array, size: Any) -> Array:
        uniforms = rng.uniform(size=p.shape[:-1] if size is None else size)
        return np.asarray((p.cumsum(-1) < np.expand_dims(uniforms, -1)).sum(-1))


@node_rewriter([Elemwise, CategoricalRV])  # type: ignore[untyped-decorator]
def _vectorise_entries(graph: Any, node: Any) -> list[Tensor] | None:
    """PyTensor would call these once for each entry."""
    if type(node.op) is CategoricalRV:
        return list(_Categorical(**node.op._props_dict()).make_node(*node.inputs).outputs)
    if type(getattr(node.op, "scalar_op", None)) is not Softplus:
        return None
    x = node.inputs[0].astype(node.outputs[0].dtype)
    return [pt.maximum(x, 0) + pt.log1p(pt.exp(-abs(x)))]


_NUMPY = (
    Mode(linker="py", optimizer="fast_compile")
    .including("inline_ofg_expansion", "local_check_parameter_to_ninf_switch")
    .excluding("BlasOpt", "cxx_only")
    .register((in2out(_vectorise_formula), 0.5), (in2out(_split_long_operation), 48))
    .register((in2out(_vectorise_entries), 48))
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
        # PyTensor compiles inner graphs to C, which takes seconds and pays only in a loop.
        loops = any(isinstance(node.op, Scan) for node in applys_between([], outputs))
        with COMPILING, pytensor.config.change_flags(cxx=pytensor.config.cxx if loops else ""):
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
    arguments, outputs = without_dims(arguments, outputs)
    if _has_ragged_parts(arguments, outputs) and not generators(outputs):
        return _RowByRow(arguments, data, outputs)
    rows = [pt.tensor(dtype=a.dtype, shape=(None, *a.type.shape)) for a in arguments]
    outputs = _with_known_lengths(outputs)
    results = vectorize_graph(outputs, dict(zip(arguments, rows, strict=True)))
    full = [
        result if result.ndim > single.ndim else pt.repeat(result[None], rows[0].shape[0], axis=0)
        for result, single in zip(results, outputs, strict=True)
    ]
    return NumpyFunction(rows, data, full)


class _RowByRow(NumpyFunction):
    def __call__(self, data: Mapping[str, object], *arguments: Any) -> list[Array]:
        results = []
        for row in range(len(arguments[0])):
            results.append(super().__call__(data, *(argument[row, ...] for argument in arguments)))
        return [np.stack(values) for values in zip(*results, strict=True)]


def _has_ragged_parts(arguments: Sequence[Tensor], outputs: Sequence[Tensor]) -> bool:
    """Whether an array's length follows the arguments' values, as that of ``x[x > 0]`` does."""
    for variable in ancestors(outputs):
        node = variable.owner
        if node is None:
            continue
        if isinstance(node.op, Nonzero | Unique):
            deciding = node.inputs
        elif isinstance(node.op, AdvancedSubtensor | AdvancedIncSubtensor):
            deciding = [index for index in node.inputs[1:] if getattr(index, "dtype", "") == "bool"]
        else:
            continue
        if set(arguments) & set(ancestors(deciding)):
            return True
    return False


def _with_known_lengths(outputs: list[Tensor]) -> list[Tensor]:
    """A length that came from a row would get an axis of rows, and so would all built from it."""
    lengths = {}
    for variable in ancestors(outputs):
        if variable.owner and isinstance(variable.owner.op, Shape):
            shape = variable.owner.inputs[0].type.shape
            if None not in shape:
                lengths[variable] = pt.as_tensor(shape, dtype="int64")
    return list(graph_replace(outputs, lengths, strict=False)) if lengths else outputs


def of_values(
    model: pm.Model, given: Sequence[str], outputs: Sequence[Tensor]
) -> tuple[list[Tensor], list[Tensor]]:
    """Arguments for the given random variables, and the outputs as graphs of them.

    Any other observed variable stands for its observations, unless it is an output.
    """
    arguments = [model[name].type(name=name) for name in given]
    observed = {rv: model.rvs_to_values[rv] for rv in model.observed_RVs if rv not in outputs}
    replace = observed | {model[n]: value for n, value in zip(given, arguments, strict=True)}
    return without_dims(arguments, graph_replace(list(outputs), replace, strict=False))


def over_values(
    model: pm.Model, given: Sequence[str], data: Mapping[str, Tensor], outputs: Sequence[Tensor]
) -> NumpyFunction:
    """``outputs`` at rows of the given variables, each on its own scale."""
    arguments, outputs = of_values(model, given, outputs)
    return over_rows(arguments, data, outputs)


def as_plain(variable: Tensor) -> Tensor:
    return pt.as_tensor(variable, allow_xtensor_conversion=True)


def without_dims(
    arguments: Sequence[Tensor], outputs: Sequence[Tensor]
) -> tuple[list[Tensor], list[Tensor]]:
    """The same graph on plain tensors, where ``pymc.dims`` has given its axes names."""
    if not any(isinstance(v.type, XTensorType) for v in ancestors([*arguments, *outputs])):
        return list(arguments), list(outputs)
    plain = [pt.tensor(dtype=argument.dtype, shape=argument.type.shape) for argument in arguments]
    named = {a: a.type.filter_variable(p) for a, p in zip(arguments, plain, strict=True)}
    outputs = [as_plain(output) for output in outputs]
    outputs = graph_replace(outputs, named, strict=False)
    # A pm.Deterministic leaves a view in the graph, which canonicalizing removes.
    return plain, list(rewrite_graph(outputs, ("lower_xtensor", "canonicalize"), clone=True))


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
