"""A model's log density and its gradient, compiled for any values of its data."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress

import numpy as np
import pymc as pm
import pytensor.sparse
import pytensor.tensor as pt
from pytensor.gradient import NullTypeGradError
from pytensor.graph.basic import Constant
from pytensor.graph.replace import clone_replace, graph_replace
from pytensor.graph.rewriting.utils import rewrite_graph
from pytensor.graph.traversal import ancestors, toposort
from pytensor.tensor.elemwise import Elemwise

from mcmc_models.compiler.graphs import Array, NumpyFunction, Tensor, without_dims
from mcmc_models.compiler.native import NativeDensity, compile_density
from mcmc_models.compiler.shortcuts import SHORTCUTS
from mcmc_models.errors import first_line

#: A longer array is passed to the code. Written into it, it would be slow to compile and to keep.
_LARGEST_CONSTANT = 10_000


class DensityGraph:
    """The log density and its gradient, as graphs of one vector of unconstrained coordinates."""

    def __init__(self, model: pm.Model, pieces: Sequence[Tensor]) -> None:
        """``pieces`` are the parts of that vector, one for each of the model's value variables."""
        values, (log_density,) = without_dims(model.value_vars, [model.logp()])
        checks = "local_remove_check_parameter"
        if model.check_bounds:
            checks = "local_check_parameter_to_ninf_switch"
        log_density = rewrite_graph(
            log_density, ("canonicalize", "stabilize", checks), SHORTCUTS, clone=True
        )

        slopes = _slopes(log_density, values)
        self.has_gradient = slopes is not None
        gradient = pt.concatenate([slope.ravel() for slope in slopes or map(pt.zeros_like, values)])
        outputs = [log_density.astype("float64"), gradient.astype("float64")]
        pairs = zip(values, pieces, strict=True)
        at_point = {value: value.type.filter_variable(piece) for value, piece in pairs}
        self.outputs = graph_replace(outputs, at_point, strict=False)


def _slopes(log_density: Tensor, values: Sequence[Tensor]) -> list[Tensor] | None:
    if not all(value.dtype.startswith("float") for value in values):
        return None
    try:
        return list(pt.grad(log_density, values, disconnected_inputs="ignore"))
    except (NotImplementedError, NullTypeGradError):
        return None


class NumpyDensity:
    """For a graph that Numba cannot compile: the same numbers, one Python call for each row."""

    def __init__(self, function: NumpyFunction, terms: Sequence[Array]) -> None:
        self._function, self._terms = function, terms

    def evaluate(self, points: Array, values: Array, gradients: Array) -> None:
        for row, point in enumerate(points):
            # As in machine code, a point at which the graph raises keeps its nan.
            with suppress(Exception):
                values[row], gradients[row % len(gradients)] = self._function(
                    {}, point, *self._terms
                )


class SplitDensity:
    """Terms that depend on the data alone become arguments of the graph, and are computed once."""

    def __init__(self, graph: DensityGraph, point: Tensor, data: Mapping[str, Tensor]) -> None:
        outputs = rewrite_graph(
            graph.outputs, ("ShapeOpt", "canonicalize", "stabilize"), clone=True
        )
        terms, arguments, stand_ins = [], [], {}
        for term in data_only_terms(outputs, point):
            parts = _dense_parts(term)
            inputs = [part.type() for part in parts]
            terms += parts
            arguments += inputs
            stand_ins[term] = _from_dense_parts(term, inputs)
        self.point, self.arguments = point, arguments
        self.outputs = clone_replace(outputs, stand_ins)
        self._terms = NumpyFunction([], data, terms)

    def terms(self, data: Mapping[str, Array]) -> list[Array]:
        # Machine code reads raw memory, so each array must have the type that it was built for.
        pairs = zip(self._terms(data), self.arguments, strict=True)
        return [np.array(term, argument.dtype, order="C") for term, argument in pairs]


class CompiledDensity:
    def __init__(self, split: SplitDensity) -> None:
        self._split = split
        point, arguments, outputs = split.point, split.arguments, split.outputs
        try:
            self._function = compile_density(point, arguments, outputs)
        except Exception as error:
            slow = "Numba cannot compile the density, so it runs on NumPy, much more slowly"
            warnings.warn(f"{slow}: {first_line(error)}", RuntimeWarning, stacklevel=1)
            self._function = NumpyFunction([point, *arguments], {}, outputs)
        self.native = not isinstance(self._function, NumpyFunction)

    def bind(self, data: Mapping[str, Array]) -> NativeDensity | NumpyDensity:
        terms = self._split.terms(data)
        return (NativeDensity if self.native else NumpyDensity)(self._function, terms)


def _is_sparse(term: Tensor) -> bool:
    return isinstance(term.type, pytensor.sparse.SparseTensorType)


def _dense_parts(term: Tensor) -> list[Tensor]:
    """Machine code takes only arrays, so a sparse matrix travels as those that make it up."""
    return list(pytensor.sparse.csm_properties(term)) if _is_sparse(term) else [term]


def _from_dense_parts(term: Tensor, parts: Sequence[Tensor]) -> Tensor:
    return pytensor.sparse.CSM(term.format)(*parts) if _is_sparse(term) else parts[0]


def data_only_terms(outputs: Sequence[Tensor], point: Tensor) -> list[Tensor]:
    """The largest parts of a graph that do not depend on ``point``, shape arithmetic apart."""
    moving = {point}
    terms: dict[Tensor, None] = {}

    def visit(variable: Tensor) -> None:
        owner = variable.owner
        if isinstance(variable, Constant) and np.size(variable.data) <= _LARGEST_CONSTANT:
            return
        is_tensor = isinstance(variable.type, pt.TensorType)
        if owner is None or (is_tensor and _worth_keeping(variable)):
            terms[variable] = None
        else:
            for parent in owner.inputs:
                visit(parent)

    for node in toposort(outputs):
        if moving.intersection(node.inputs):
            moving.update(node.outputs)
            for variable in node.inputs:
                if variable not in moving:
                    visit(variable)
    for output in outputs:
        if output not in moving:
            visit(output)
    return list(terms)


def _worth_keeping(variable: Tensor) -> bool:
    if all(a.owner or isinstance(a, Constant) for a in ancestors([variable])):
        return False
    elementwise = variable.ndim > 0 and isinstance(variable.owner.op, Elemwise)
    return bool(elementwise or "int" not in variable.dtype)
