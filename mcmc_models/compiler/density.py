"""A model's log density and its gradient, compiled for any values of its data."""

from collections.abc import Mapping

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.graph import Constant, ancestors, clone_replace, graph_replace, rewrite_graph
from pytensor.graph.traversal import toposort
from pytensor.tensor.elemwise import Elemwise

from mcmc_models.compiler.graphs import Array, NumpyFunction, Tensor
from mcmc_models.compiler.native import NativeDensity, compile_density


def with_gradient(model: pm.Model, pieces: Mapping[Tensor, Tensor]) -> list[Tensor]:
    """The log density and its gradient, with each value variable replaced by its piece."""
    checks = "local_remove_check_parameter"
    if model.check_bounds:
        checks = "local_check_parameter_to_ninf_switch"
    log_density = rewrite_graph(model.logp(), ("canonicalize", "stabilize", checks), clone=True)
    slopes = pt.grad(log_density, list(pieces), disconnected_inputs="ignore")
    gradient = pt.concatenate([slope.ravel() for slope in slopes])
    outputs = [log_density.astype("float64"), gradient.astype("float64")]
    return list(graph_replace(outputs, pieces, strict=False))


class CompiledDensity:
    """Terms that depend on the data alone are left out of the code, and computed once."""

    def __init__(self, outputs: list[Tensor], point: Tensor, data: Mapping[str, Tensor]) -> None:
        outputs = rewrite_graph(outputs, ("ShapeOpt", "canonicalize", "stabilize"), clone=True)
        stand_ins = {term: term.type() for term in data_only_terms(outputs, point)}
        outputs = clone_replace(outputs, stand_ins)
        self._terms = NumpyFunction([], data, list(stand_ins))
        self._dtypes = [term.dtype for term in stand_ins]
        self._function = compile_density(point, list(stand_ins.values()), outputs)

    def bind(self, data: Mapping[str, Array]) -> NativeDensity:
        # Machine code reads raw memory, so each array must have the type that it was built for.
        pairs = zip(self._terms(data), self._dtypes, strict=True)
        return NativeDensity(self._function, [np.array(v, dtype, order="C") for v, dtype in pairs])


def data_only_terms(outputs: list[Tensor], point: Tensor) -> list[Tensor]:
    """The largest parts of a graph that do not depend on ``point``, shape arithmetic apart."""
    moving = {point}
    terms: dict[Tensor, None] = {}

    def visit(variable: Tensor) -> None:
        owner = variable.owner
        if owner is None and isinstance(variable, Constant):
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
