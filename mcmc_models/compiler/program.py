"""A PyMC model compiled once, whose data can be swapped for nothing."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
from pymc.data import MinibatchOp
from pymc.distributions.simulator import SimulatorRV
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import applys_between

from mcmc_models.compiler.density import CompiledDensity, DensityGraph, NumpyDensity, SplitDensity
from mcmc_models.compiler.evaluation import culprit, impossible_term
from mcmc_models.compiler.graphs import (
    COMPILING,
    Array,
    NumpyFunction,
    Tensor,
    as_plain,
    generators,
    initial_point,
    over_rows,
)
from mcmc_models.compiler.inverse import Inverse
from mcmc_models.compiler.native import NativeDensity
from mcmc_models.compiler.swappable import observed_stand_ins, shared_data
from mcmc_models.copies import rebuilt
from mcmc_models.errors import ModelError
from mcmc_models.labels import entry_labels

#: Graphs run on this many rows at once, since each row may need as much memory as the data.
_ROWS = 2048
#: A model with no finite density at this many jittered starts is taken to have none.
_STARTS = 40


class Program:
    """With ``swap_observed``, plain observed arrays can be swapped too, by variable name."""

    def __init__(self, model: pm.Model, *, swap_observed: bool = False) -> None:
        _require_a_density(model)
        self.model = model
        stand_ins = observed_stand_ins(model) if swap_observed else {}
        #: The symbolic variable of all that ``bind`` can swap.
        self.data = shared_data(model, stand_ins)
        self._defaults = {name: variable.get_value() for name, variable in self.data.items()}
        values = {
            name: model.rvs_to_values[model[name]].type.filter_variable(stand_in)
            for name, stand_in in stand_ins.items()
        }
        #: The model, with the same variables, but taking its observations from ``data``.
        self.swapped = rebuilt(model, values=values)

        try:
            starts = initial_point(model)
            self._generators = generators(starts)
            # A start is computed too seldom for even a loop to be worth compiling to C.
            with COMPILING, pytensor.config.change_flags(cxx=""):
                self._start = NumpyFunction([], self.data | self._generators, starts)
                shapes = [start.shape for start in self._starts(self._defaults, 0)]
        except Exception as error:
            raise culprit(model, error) from error
        #: How many unconstrained coordinates each free variable has.
        self.sizes = {rv.name: math.prod(s) for rv, s in zip(model.free_RVs, shapes, strict=True)}
        self.dimension = sum(self.sizes.values())
        #: All of them in one vector.
        self.point = pt.tensor("point", dtype="float64", shape=(self.dimension,))
        self._pieces = _pieces(self.point, shapes, model.value_vars)
        self._constrainers: dict[tuple[str, ...], NumpyFunction] = {}
        self._scorers: dict[tuple[str, ...], NumpyFunction] = {}

    def bind(self, data: Mapping[str, Any] | None = None) -> "Target":
        values = dict(self._defaults)
        for name, value in (data or {}).items():
            if name in self.data:
                is_dense = isinstance(self._defaults[name], np.ndarray | np.generic)
                values[name] = np.asarray(value, self.data[name].dtype) if is_dense else value
        return Target(self, values)

    def at_point(self, outputs: Sequence[Tensor]) -> list[Tensor]:
        """Rewrite graphs of the model's variables as graphs of ``point``."""
        pairs = zip(self.model.value_vars, self._pieces, strict=True)
        pieces = {value: value.type.filter_variable(piece) for value, piece in pairs}
        outputs = self.swapped.replace_rvs_by_values(list(outputs))
        return list(graph_replace(outputs, pieces, strict=False))

    def constrainer(self, names: tuple[str, ...]) -> NumpyFunction:
        if names not in self._constrainers:
            outputs = self.at_point([self.model[name] for name in names])
            self._constrainers[names] = over_rows([self.point], self.data, outputs)
        return self._constrainers[names]

    def scorer(self, names: tuple[str, ...]) -> NumpyFunction:
        """The log densities of these random variables or Potentials, with no Jacobian."""
        if names not in self._scorers:
            terms = self.swapped.logp([self.model[n] for n in names], jacobian=False, sum=False)
            self._scorers[names] = over_rows([self.point], self.data, self.at_point(terms))
        return self._scorers[names]

    @cached_property
    def owners(self) -> Array:
        """The name of the free variable that each coordinate belongs to."""
        return np.repeat(list(self.sizes), list(self.sizes.values()))

    @cached_property
    def inverse(self) -> Inverse:
        return Inverse(self.swapped, self.data, self._typical)

    def _typical(self, count: int) -> tuple[dict[str, Array], dict[str, Array]]:
        """The model's own data, and its free variables at this many starts."""
        target = self.bind()
        return target.data, target.constrain(np.array([*map(target.jittered_start, range(count))]))

    @cached_property
    def declared_jacobian(self) -> NumpyFunction:
        """The log Jacobian that the model's transforms add to its density."""
        total = pt.zeros(())
        for rv in self.model.free_RVs:
            transform = self.model.rvs_to_transforms[rv]
            if transform is not None:
                value = self.model.rvs_to_values[rv]
                total += as_plain(transform.log_jac_det(value, *rv.owner.inputs)).sum()
        return over_rows([self.point], self.data, self.at_point([total]))

    @cached_property
    def _graph(self) -> DensityGraph:
        with COMPILING:
            try:
                return DensityGraph(self.swapped, self._pieces)
            except Exception as error:
                raise culprit(self.model, error) from error

    @cached_property
    def split(self) -> SplitDensity:
        with COMPILING:
            return SplitDensity(self._graph, self.point, self.data)

    @cached_property
    def compiled(self) -> CompiledDensity:
        with COMPILING:
            # Another thread may have compiled it while this one waited.
            return vars(self).get("compiled") or CompiledDensity(self.split)

    @property
    def has_gradient(self) -> bool:
        return self._graph.has_gradient

    @property
    def native(self) -> bool:
        """False where Numba cannot compile the density, which then runs on NumPy."""
        return self.compiled.native

    @property
    def starts_at_random(self) -> bool:
        """True where a start is drawn, as with ``initval="prior"``."""
        return bool(self._generators)

    def _starts(self, data: Mapping[str, Array], seed: int) -> list[Array]:
        streams = np.random.default_rng(seed).spawn(len(self._generators))
        return self._start({**data, **dict(zip(self._generators, streams, strict=True))})

    def start(self, data: Mapping[str, Array], seed: int = 0) -> Array:
        return np.concatenate([np.ravel(value) for value in self._starts(data, seed)]).astype(float)


def _require_a_density(model: pm.Model) -> None:
    if not model.free_RVs:
        raise ModelError("the model has no free variables, so it has no posterior")
    for term in [*model.basic_RVs, *model.potentials]:
        others = [rv for rv in model.basic_RVs if rv is not term]
        nodes = applys_between(others, [term, model.rvs_to_values.get(term, term)])
        if any(isinstance(node.op, MinibatchOp | SimulatorRV) for node in nodes):
            raise ModelError(
                f"the density of {term.name} is random, as that of a minibatch or a pm.Simulator "
                "is. Give the model all its data and a likelihood"
            )


def _pieces(
    point: Tensor, shapes: Sequence[tuple[int, ...]], values: Sequence[Tensor]
) -> list[Tensor]:
    pieces, offset = [], 0
    for shape, value in zip(shapes, values, strict=True):
        size = math.prod(shape)
        piece = point[offset : offset + size].reshape(shape) if shape else point[offset]
        pieces.append(piece.astype(value.dtype))
        offset += size
    return pieces


class Target:
    """A program with its data: the distribution that a sampler is asked for."""

    def __init__(self, program: Program, data: dict[str, Array]) -> None:
        self.program = program
        self.data = data

    @cached_property
    def start(self) -> Array:
        """PyMC's usual initial point, unconstrained and before jitter."""
        return self.program.start(self.data)

    def jittered_start(self, seed: int) -> Array:
        """Where a chain begins."""
        start = self.program.start(self.data, seed) if self.program.starts_at_random else self.start
        return start + np.random.default_rng(seed).uniform(-1, 1, len(start))

    @cached_property
    def density(self) -> NativeDensity | NumpyDensity:
        return self.program.compiled.bind(self.data)

    def log_density(self, points: Array) -> Array:
        """What the sampler sees at each row of unconstrained points; nan where it is undefined."""
        return self._evaluate(points, gradients=1)[0]

    def log_density_and_gradient(self, points: Array) -> tuple[Array, Array]:
        if not self.program.has_gradient:
            raise ModelError("the model's density has no gradient")
        return self._evaluate(points, gradients=len(points))

    def _evaluate(self, points: Array, gradients: int) -> tuple[Array, Array]:
        points = np.ascontiguousarray(points, float)
        if points.shape[1:] != (self.program.dimension,):
            raise ValueError(f"points of {self.program.dimension} coordinates, not {points.shape}")
        values = np.full(len(points), np.nan)
        slopes = np.full((gradients, self.program.dimension), np.nan)
        self.density.evaluate(points, values, slopes)
        return values, slopes

    def log_terms(self, points: Array, names: Sequence[str]) -> dict[str, Array]:
        """The log density of each random variable or Potential at each row, with no Jacobian."""
        scorer = self.program.scorer(tuple(names))
        totals = [
            [term.reshape(len(rows), -1).sum(1) for term in scorer(self.data, rows)]
            for rows in self._in_blocks(points)
        ]
        return dict(zip(names, np.concatenate(totals, axis=1), strict=True))

    def declared_jacobian(self, points: Array) -> Array:
        return self.program.declared_jacobian(self.data, points)[0]

    def constrain(self, points: Array, names: Sequence[str] | None = None) -> dict[str, Array]:
        """The named variables, the free ones by default, at points with any leading axes."""
        names = tuple(self.program.sizes if names is None else names)
        constrainer = self.program.constrainer(names)
        blocks = [constrainer(self.data, rows) for rows in self._in_blocks(points)]
        values = [np.concatenate(parts) for parts in zip(*blocks, strict=True)]
        return {
            name: value.reshape(points.shape[:-1] + value.shape[1:])
            for name, value in zip(names, values, strict=True)
        }

    def _in_blocks(self, points: Array) -> list[Array]:
        rows = np.ascontiguousarray(points, float).reshape(-1, self.program.dimension)
        return [rows[first : first + _ROWS] for first in range(0, max(len(rows), 1), _ROWS)]

    def unconstrain(self, draws: Mapping[str, Array]) -> Array:
        """The points at which ``constrain`` gives these draws; nan for one outside the support.

        A free variable that is missing is worked out from a deterministic that shifts and scales
        it, such as a group's effect from its non-centred offset.
        """
        needed = self.program.inverse.needed(draws)
        return self.program.inverse.points(draws, self.shapes(needed), self.data)

    def shapes(self, names: Sequence[str]) -> dict[str, tuple[int, ...]]:
        return {name: value.shape for name, value in self.constrain(self.start, names).items()}

    def labels(self, names: Sequence[str]) -> dict[str, list[str]]:
        """The labels of each variable's entries, in C order."""
        shapes = self.shapes(names)
        return {name: entry_labels(self.program.model, name, shapes[name]) for name in names}

    def require_evaluable(self) -> None:
        """Raise ModelError, naming the variable at fault, if the density cannot be computed.

        This runs on NumPy, which checks shapes and indices where machine code may not.
        """
        program = self.program
        try:
            terms = [*program.swapped.logp(sum=False), *program.model.deterministics]
            function = NumpyFunction([program.point], program.data, program.at_point(terms))
            # NumPy refuses a matrix that is singular at this one point, where Numba gives nan.
            with suppress(np.linalg.LinAlgError):
                function(self.data, self.start)
        except Exception as error:
            raise culprit(program.model, error) from error

    def require_finite(self) -> None:
        """Raise ModelError, naming the term at fault, if no start has a finite density."""
        self.require_evaluable()
        points = np.array([self.start, *map(self.jittered_start, range(_STARTS))])
        values, gradients = self._evaluate(points, len(points))
        if (np.isfinite(values) & np.isfinite(gradients).all(1)).any():
            return
        model = self.program.model
        names = tuple(variable.name for variable in [*model.basic_RVs, *model.potentials])
        terms = self.program.scorer(names)(self.data, points)
        raise impossible_term(model, dict(zip(names, terms, strict=True)))
