"""Run a model forwards for many rows at once, one random variable after another."""

from collections.abc import Collection, Mapping, Sequence
from functools import cache, cached_property

import numpy as np
import pymc as pm
from pymc.distributions.shape_utils import change_dist_size
from pymc.distributions.transforms import ChainedTransform, Ordered
from pytensor import tensor as pt
from pytensor.graph.basic import Constant
from pytensor.graph.traversal import ancestors, toposort
from pytensor.tensor.random.op import RandomVariable

from mcmc_models.compiler.graphs import (
    Array,
    NumpyFunction,
    Tensor,
    generators,
    of_values,
    over_rows,
    over_values,
)

type Rows = dict[str, Array]


def lineage(model: pm.Model, variables: Sequence[Tensor]) -> list[str]:
    """The free variables among these and their ancestors, parents first."""
    free = set(model.free_RVs)
    nodes = toposort(variables, blockers=model.observed_RVs)
    reached = set(ancestors(variables, blockers=model.observed_RVs))
    return [v.name for node in nodes for v in node.outputs if v in free and v in reached]


def parents(model: pm.Model, variable: Tensor) -> list[str]:
    reached = set(ancestors(variable.owner.inputs, blockers=model.basic_RVs))
    return [rv.name for rv in model.free_RVs if rv in reached]


class Forward:
    def __init__(self, model: pm.Model, data: Mapping[str, Tensor]) -> None:
        self.model = model
        self._data = data
        self._step = cache(lambda name: _Step(model, data, model[name]))
        self._deriver = cache(self._build_deriver)

    def draw(
        self, name: str, rows: Rows, count: int, data: Mapping[str, Array], rng: np.random.Generator
    ) -> Array:
        """Draws of a free or observed variable, one for each row of its parents."""
        return self._step(name).draw(rows, count, data, rng)

    def is_quick(self, name: str) -> bool:
        return self._step(name).is_quick

    def sorts(self, name: str) -> bool:
        return self._step(name).order != 0

    def derive(self, names: Collection[str], rows: Rows, data: Mapping[str, Array]) -> Rows:
        """Deterministics or Potentials, at rows of the random variables."""
        if not names:
            return {}
        values = self._deriver(tuple(names), tuple(rows))(data, *rows.values())
        return dict(zip(names, values, strict=True))

    def _build_deriver(self, names: tuple[str, ...], given: tuple[str, ...]) -> NumpyFunction:
        return over_values(self.model, given, self._data, [self.model[name] for name in names])


class _Step:
    """Draws one variable given its parents, by the quickest way that its distribution allows."""

    def __init__(self, model: pm.Model, data: Mapping[str, Tensor], rv: Tensor) -> None:
        self._data = data
        self._parents = parents(model, rv)
        self._arguments, (self._rv,) = of_values(model, self._parents, [rv])
        self.order = _sorting_order(rv, model.rvs_to_transforms[rv])

    def draw(
        self, rows: Rows, count: int, data: Mapping[str, Array], rng: np.random.Generator
    ) -> Array:
        given = [rows[name] for name in self._parents]
        if count > 1 and self._parameters is not None:
            values = self._from_parameters(given, count, data, rng)
        elif count > 1 and self._expanded is not None:
            values = self._expanded(data, rng, np.array(count))
        else:
            each_row = ([value[row, ...] for value in given] for row in range(count))
            values = np.array([self._single(data, rng, *row) for row in each_row])
        values = values.astype(self._rv.dtype)
        return np.sort(values)[..., :: self.order] if self.order else values

    @property
    def is_quick(self) -> bool:
        """Whether it draws all rows at once."""
        return self._parameters is not None or self._expanded is not None

    @cached_property
    def _single(self) -> "_Random":
        return _Random(self._arguments, self._data, self._rv)

    @cached_property
    def _expanded(self) -> "_Random | None":
        """With no parents, PyMC itself can add an axis of draws."""
        resizable = isinstance(self._rv.owner.op, pm.SymbolicRandomVariable)
        if not resizable or set(self._arguments) & set(ancestors([self._rv])):
            return None
        count = pt.lscalar("count")
        try:
            return _Random([count], self._data, change_dist_size(self._rv, (count,), expand=True))
        except Exception:
            # Not every distribution takes a size that is known only later.
            return None

    @cached_property
    def _parameters(self) -> list[tuple[NumpyFunction, bool]] | None:
        """For one of NumPy's or SciPy's distributions: its shape, then each of its parameters."""
        op = self._rv.owner.op
        # A user's own random function need not cope with an axis of draws.
        if not isinstance(op, RandomVariable) or type(op).__name__.startswith("CustomDist"):
            return None
        arguments = self._arguments
        parameters = op.dist_params(self._rv.owner)
        if generators(parameters):
            return None
        functions = []
        for parameter in parameters:
            varies = bool(set(arguments) & set(ancestors([parameter])))
            build = over_rows if varies else NumpyFunction
            functions.append((build(arguments if varies else [], self._data, [parameter]), varies))
        return functions

    def _from_parameters(
        self, given: list[Array], count: int, data: Mapping[str, Array], rng: np.random.Generator
    ) -> Array:
        assert self._parameters is not None
        op = self._rv.owner.op
        shape = self._single(data, rng, *(value[0, ...] for value in given)).shape
        parameters = [
            function(data, *given)[0] if varies else function(data)[0][None]
            for function, varies in self._parameters
        ]
        with np.errstate(all="ignore"):
            size = (count, *shape[: len(shape) - op.ndim_supp])
            return np.asarray(op.rng_fn(rng, *parameters, size))


class _Random:
    """A graph with random variables in it, all of which follow one generator."""

    def __init__(
        self, arguments: Sequence[Tensor], data: Mapping[str, Tensor], output: Tensor
    ) -> None:
        self._slots = generators([output])
        self._function = NumpyFunction(arguments, {**data, **self._slots}, [output])

    def __call__(
        self, data: Mapping[str, Array], rng: np.random.Generator, *arguments: Array
    ) -> Array:
        streams = dict(zip(self._slots, rng.spawn(len(self._slots)), strict=True))
        return self._function({**data, **streams}, *arguments)[0]


def _sorting_order(rv: Tensor, transform: object) -> int:
    """1 or -1 if sorting a draw gives a draw of the ordered variable, and 0 if not.

    It does where the entries are independent and alike, since every order is then as likely.
    """
    chained = transform.transform_list if isinstance(transform, ChainedTransform) else [transform]
    op = rv.owner.op
    if not isinstance(chained[-1], Ordered) or not isinstance(op, RandomVariable) or op.ndim_supp:
        return 0
    for parameter in op.dist_params(rv.owner):
        equal = isinstance(parameter, Constant) and (np.diff(parameter.data) == 0).all()
        if parameter.type.shape[-1] != 1 and not equal:
            return 0
    return 1 if chained[-1].ascending else -1
