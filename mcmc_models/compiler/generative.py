"""Run any PyMC model forwards, and score it at given values, without compiling."""

from collections.abc import Mapping, Sequence
from functools import cache, cached_property

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pymc.logprob.basic import conditional_logp
from pytensor.graph.replace import graph_replace

from mcmc_models.compiler.graphs import (
    Array,
    NumpyFunction,
    Tensor,
    as_plain,
    generators,
    over_rows,
)
from mcmc_models.compiler.observations import Observations
from mcmc_models.compiler.program import Program


def improper(model: pm.Model) -> list[str]:
    """The free variables that cannot be drawn because they are flat."""
    return [rv.name for rv in model.free_RVs if isinstance(rv.owner.op, FlatRV | HalfFlatRV)]


def discrete(model: pm.Model) -> list[str]:
    return [rv.name for rv in model.free_RVs if not rv.dtype.startswith("float")]


class Generative:
    """Parameters go in and out as the model names them, on their own scale."""

    def __init__(self, model: pm.Model, deterministics: Sequence[str] = ()) -> None:
        self.model, self.program = model, Program(model, swap_observed=True)
        self.free = [rv.name for rv in self.model.free_RVs]
        self.observed = [rv.name for rv in self.model.observed_RVs]
        self.defaults = self.program.bind().data
        self.observations = Observations(self.program)
        self._deterministics = list(deterministics)
        self._scorer = cache(self._build_scorer)
        self._drawers: dict[object, tuple[NumpyFunction, list[str]]] = {}

    def draw(
        self,
        names: Sequence[str],
        rng: np.random.Generator,
        given: Mapping[str, Array] | None = None,
        data: Mapping[str, Array] | None = None,
    ) -> dict[str, Array]:
        """One joint draw of these variables, at ``given`` values of others."""
        given = given or {}
        key = (tuple(names), tuple(given))
        if key not in self._drawers:
            inputs = {self.model[name]: self.model[name].type() for name in given}
            outputs = [self.model[name] for name in names]
            outputs = graph_replace(outputs, inputs, strict=False) if given else outputs
            slots = generators(outputs)
            function = NumpyFunction(list(inputs.values()), self.program.data | slots, outputs)
            self._drawers[key] = function, list(slots)
        function, slot_names = self._drawers[key]
        streams = dict(zip(slot_names, rng.spawn(len(slot_names)), strict=True))
        values = function({**self.defaults, **(data or {}), **streams}, *given.values())
        return dict(zip(names, values, strict=True))

    def draw_in_turn(
        self, rng: np.random.Generator, given: Mapping[str, Array]
    ) -> dict[str, Array] | None:
        """A draw of all else, where observations depend on earlier ones as in an autoregression.

        With the noise held fixed, each pass settles those whose forerunners are settled. The
        result is None if there is no such order, as when each depends on the mean of all.
        """
        names = [name for name in self.free + self.observed if name not in given]
        seed = rng.integers(2**63)
        before = self.draw(names, np.random.default_rng(seed), given)
        moved = np.zeros(sum(before[name].size for name in self.observed), bool)
        for _ in range(len(moved) + 1):
            data = self.observations.completed({name: before[name] for name in self.observed})
            after = self.draw(names, np.random.default_rng(seed), given, data)
            changes = np.concatenate([np.ravel(after[k] != before[k]) for k in self.observed])
            if not changes.any():
                return after
            moved |= changes
            if moved.all():
                break
            before = after
        return None

    @cached_property
    def _transformer(self) -> NumpyFunction:
        free = self.model.free_RVs
        inputs = [rv.type() for rv in free]
        there: list[Tensor] = []
        for rv, value in zip(free, inputs, strict=True):
            transform = self.model.rvs_to_transforms.get(rv)
            there.append(transform.forward(value, *rv.owner.inputs) if transform else value)
        there = graph_replace(there, dict(zip(free, inputs, strict=True)), strict=False)
        return NumpyFunction(inputs, self.program.data, there)

    def unconstrain(self, values: Mapping[str, Array], data: Mapping[str, Array]) -> Array:
        """The point at which the sampler would have these values of the free variables."""
        pieces = self._transformer(data, *(values[name] for name in self.free))
        return np.concatenate([np.ravel(piece) for piece in pieces]).astype(float)

    def _build_scorer(self, deterministics: tuple[str, ...]) -> NumpyFunction:
        model = self.program.swapped
        inputs = [rv.type() for rv in model.free_RVs]
        values = dict(zip(model.free_RVs, inputs, strict=True))
        values |= {rv: model.rvs_to_values[rv] for rv in model.observed_RVs}
        densities = conditional_logp(values)
        named = [*(model[name] for name in deterministics), *model.potentials]
        named = graph_replace(named, values, strict=False) if named else []
        terms = [densities[values[rv]] for rv in model.observed_RVs] + named[len(deterministics) :]
        total = sum((as_plain(term).sum() for term in terms), pt.zeros(()))
        return over_rows(inputs, self.program.data, [total, *named[: len(deterministics)]])

    def score(
        self,
        rows: Mapping[str, Array],
        data: Mapping[str, Array],
        deterministics: Sequence[str] | None = None,
    ) -> tuple[Array, dict[str, Array]]:
        """The joint log likelihood, potentials included, and the deterministics, at each row."""
        names = tuple(self._deterministics if deterministics is None else deterministics)
        values = (np.asarray(rows[name], self.model[name].dtype) for name in self.free)
        log_likelihood, *others = self._scorer(names)(data, *values)
        return log_likelihood, dict(zip(names, others, strict=True))
