"""A PyMC model compiled once, whose data can be swapped for nothing."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pytensor.compile import SharedVariable
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import graph_inputs
from pytensor.tensor.random.type import RandomType

from mcmc_models.compiler.density import CompiledDensity, with_gradient
from mcmc_models.compiler.evaluation import culprit
from mcmc_models.compiler.graphs import (
    Array,
    NumpyFunction,
    Tensor,
    generators,
    initial_point,
    over_rows,
)
from mcmc_models.compiler.native import NativeDensity


def _shared_data(model: pm.Model) -> dict[str, Tensor]:
    """By name, or by position where a variable has no name of its own."""
    named = [*model.data_vars, *model.basic_RVs, *model.potentials, *model.deterministics]
    found: dict[str, Tensor] = {}
    for index, variable in enumerate(graph_inputs([*named, *model.rvs_to_values.values()])):
        if isinstance(variable, SharedVariable) and not isinstance(variable.type, RandomType):
            unique = variable.name and variable.name not in found
            found[variable.name if unique else f"#{index}"] = variable
    return found


class Program:
    """With ``swap_observed``, plain observed arrays can be swapped too, by variable name."""

    def __init__(self, model: pm.Model, *, swap_observed: bool = False) -> None:
        self.model = model
        observed = {rv: model.rvs_to_values[rv] for rv in model.observed_RVs if swap_observed}
        self._stand_ins = {rv: value.type(name=rv.name) for rv, value in observed.items()}
        #: The symbolic variable, and the present value, of all that ``bind`` can swap.
        self.data = {rv.name: stand_in for rv, stand_in in self._stand_ins.items()}
        for name, variable in _shared_data(model).items():
            self.data[f"#{name}" if name in self.data else name] = variable
        self._defaults = {
            k: v.get_value() for k, v in self.data.items() if isinstance(v, SharedVariable)
        }
        if observed:
            values = NumpyFunction([], self.data, list(observed.values()))(self._defaults)
            self._defaults |= {rv.name: value for rv, value in zip(observed, values, strict=True)}

        try:
            starts = initial_point(model)
            self._generators = generators(starts)
            self._start = NumpyFunction([], self.data | self._generators, starts)
            shapes = [start.shape for start in self._starts(self._defaults, 0)]
        except Exception as error:
            raise culprit(model, error) from error
        #: How many unconstrained coordinates each free variable has.
        self.sizes = {rv.name: math.prod(s) for rv, s in zip(model.free_RVs, shapes, strict=True)}
        self.dimension = sum(self.sizes.values())
        #: All of them in one vector.
        self.point = pt.tensor("point", dtype="float64", shape=(self.dimension,))
        self._pieces = {}
        offset = 0
        for value, shape in zip(model.value_vars, shapes, strict=True):
            end = offset + math.prod(shape)
            piece = self.point[offset:end].reshape(shape) if shape else self.point[offset]
            self._pieces[value] = value.type.filter_variable(piece.astype(value.dtype))
            offset = end
        self._constrainers: dict[tuple[str, ...], NumpyFunction] = {}

    def bind(self, data: Mapping[str, Any] | None = None) -> "Target":
        given = {
            name: np.asarray(value, self.data[name].dtype)
            for name, value in (data or {}).items()
            if name in self.data
        }
        return Target(self, self._defaults | given)

    @contextmanager
    def observed_swapped(self) -> Iterator[None]:
        """While this lasts, graphs that the model builds take their observations from ``data``."""
        values = self.model.rvs_to_values
        originals = {rv: values[rv] for rv in self._stand_ins}
        values.update(self._stand_ins)
        try:
            yield
        finally:
            values.update(originals)

    def at_point(self, outputs: Sequence[Tensor]) -> list[Tensor]:
        """Rewrite graphs of the model's variables as graphs of ``point``."""
        with self.observed_swapped():
            outputs = self.model.replace_rvs_by_values(list(outputs))
        return list(graph_replace(outputs, self._pieces, strict=False))

    def constrainer(self, names: tuple[str, ...]) -> NumpyFunction:
        if names not in self._constrainers:
            outputs = self.at_point([self.model[name] for name in names])
            self._constrainers[names] = over_rows([self.point], self.data, outputs)
        return self._constrainers[names]

    @cached_property
    def declared_jacobian(self) -> NumpyFunction:
        """The log Jacobian that the model's transforms add to its density."""
        total = pt.zeros(())
        for rv in self.model.free_RVs:
            if (transform := self.model.rvs_to_transforms.get(rv)) is not None:
                total += transform.log_jac_det(self.model.rvs_to_values[rv], *rv.owner.inputs).sum()
        return over_rows([self.point], self.data, self.at_point([total]))

    @cached_property
    def compiled(self) -> CompiledDensity:
        with self.observed_swapped():
            outputs = with_gradient(self.model, self._pieces)
        return CompiledDensity(outputs, self.point, self.data)

    @property
    def starts_at_random(self) -> bool:
        """True where a start is drawn, as with ``initval="prior"``."""
        return bool(self._generators)

    def _starts(self, data: Mapping[str, Array], seed: int) -> list[Array]:
        streams = np.random.default_rng(seed).spawn(len(self._generators))
        sources = dict(zip(self._generators, streams, strict=True))
        return self._start({**data, **sources})

    def start(self, data: Mapping[str, Array], seed: int = 0) -> Array:
        return np.concatenate([np.ravel(value) for value in self._starts(data, seed)]).astype(float)


class Target:
    """A program with its data: the distribution that a sampler is asked for."""

    def __init__(self, program: Program, data: dict[str, Array]) -> None:
        self.program, self.data = program, data

    @cached_property
    def start(self) -> Array:
        """PyMC's usual initial point, unconstrained and before jitter."""
        return self.program.start(self.data)

    def jittered_start(self, seed: int) -> Array:
        """Where a chain begins."""
        start = self.program.start(self.data, seed) if self.program.starts_at_random else self.start
        return start + np.random.default_rng(seed).uniform(-1, 1, len(start))

    def require_evaluable(self) -> None:
        """Raise ModelError, naming the variable at fault, if the density cannot be computed.

        This runs on NumPy, which checks shapes and indices where machine code may not.
        """
        program = self.program
        try:
            with program.observed_swapped():
                terms = program.model.logp(sum=False)
            terms = program.at_point([*terms, *program.model.deterministics])
            NumpyFunction([program.point], program.data, terms)(self.data, self.start)
        except Exception as error:
            raise culprit(program.model, error) from error

    @cached_property
    def density(self) -> NativeDensity:
        return self.program.compiled.bind(self.data)

    def log_density(self, points: Array) -> Array:
        """What the sampler sees at each row of unconstrained points."""
        return self.density.evaluate(points)

    def declared_jacobian(self, points: Array) -> Array:
        return self.program.declared_jacobian(self.data, points)[0]

    def constrain(self, points: Array, names: Sequence[str] | None = None) -> dict[str, Array]:
        """The named variables, the free ones by default, at points with any leading axes."""
        names = tuple(self.program.sizes if names is None else names)
        rows = np.ascontiguousarray(points, float).reshape(-1, self.program.dimension)
        values = self.program.constrainer(names)(self.data, rows)
        return {
            name: value.reshape(points.shape[:-1] + value.shape[1:])
            for name, value in zip(names, values, strict=True)
        }
