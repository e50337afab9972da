"""Run any PyMC model forwards, and score it at given values, without compiling."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pytensor.tensor as pt
from pymc.distributions.continuous import FlatRV, HalfFlatRV
from pymc.logprob.basic import conditional_logp
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import ancestors, graph_inputs
from pytensor.tensor.random.type import RandomType

from mcmc_models.graphs import Array, NumpyFunction, Tensor, over_rows
from mcmc_models.program import Program


def improper(model: Any) -> list[str]:
    """The free variables that cannot be drawn because they are flat."""
    return [rv.name for rv in model.free_RVs if isinstance(rv.owner.op, FlatRV | HalfFlatRV)]


def discrete(model: Any) -> list[str]:
    return [rv.name for rv in model.free_RVs if not rv.dtype.startswith("float")]


class Generative:
    """Parameters go in and out as the model names them, on their own scale."""

    def __init__(self, model: Any, deterministics: Sequence[str] = ()) -> None:
        self.model, self.program = model, Program(model, swap_observed=True)
        self.free = [rv.name for rv in self.model.free_RVs]
        self.observed = [rv.name for rv in self.model.observed_RVs]
        self.defaults = self.program.bind().data
        self._deterministics = list(deterministics)
        self._drawers: dict[tuple[str, ...], tuple[NumpyFunction, list[str]]] = {}

    def draw(self, names: Sequence[str], rng: np.random.Generator) -> dict[str, Array]:
        """One joint draw of these variables from the prior."""
        key = tuple(names)
        if key not in self._drawers:
            outputs = [self.model[name] for name in names]
            sources = [v for v in graph_inputs(outputs) if isinstance(v.type, RandomType)]
            slots = {f"generator {index}": source for index, source in enumerate(sources)}
            self._drawers[key] = NumpyFunction([], self.program.data | slots, outputs), list(slots)
        function, slot_names = self._drawers[key]
        generators = dict(zip(slot_names, rng.spawn(len(slot_names)), strict=True))
        return dict(zip(names, function(self.defaults | generators), strict=True))

    @cached_property
    def feeds(self) -> dict[str, set[str]]:
        """For each observed variable, the ``pm.Data`` that its observations are made from."""
        return {
            rv.name: {v.name for v in ancestors([self.model.rvs_to_values[rv]])} & {*self.defaults}
            for rv in self.model.observed_RVs
        }

    @cached_property
    def _observations(self) -> NumpyFunction:
        values = [self.model.rvs_to_values[rv] for rv in self.model.observed_RVs]
        return NumpyFunction([], self.program.data, values)

    def completed(self, data: Mapping[str, Array]) -> dict[str, Array]:
        """The data, with the observations that follow from the ``pm.Data`` among them."""
        if data.keys() >= set(self.observed):
            return dict(data)
        values = self._observations(self.program.bind(data).data)
        return dict(zip(self.observed, values, strict=True)) | dict(data)

    def broken_constraints(self, draws: Sequence[Mapping[str, Array]]) -> list[str]:
        """The free variables whose transform misses one of these draws, as an ordering does."""
        free = self.model.free_RVs
        inputs = [rv.type() for rv in free]
        outputs: list[Tensor] = []
        for rv, value in zip(free, inputs, strict=True):
            transform = self.model.rvs_to_transforms.get(rv)
            moved = transform.forward(value, *rv.owner.inputs) if transform else value
            outputs.append(pt.isnan(moved).any())
        outputs = graph_replace(outputs, dict(zip(free, inputs, strict=True)), strict=False)
        missed = NumpyFunction(inputs, self.program.data, outputs)
        flags = np.any([missed(self.defaults, *map(draw.get, self.free)) for draw in draws], axis=0)
        return [name for name, flag in zip(self.free, flags, strict=True) if flag]

    @cached_property
    def _scorer(self) -> NumpyFunction:
        model, inputs = self.model, [rv.type() for rv in self.model.free_RVs]
        values = dict(zip(model.free_RVs, inputs, strict=True))
        values |= {rv: self.program.data[rv.name] for rv in model.observed_RVs}
        terms = conditional_logp(values)
        total = sum((terms[values[rv]].sum() for rv in model.observed_RVs), pt.zeros(()))
        others = [*(model[name] for name in self._deterministics), *model.potentials]
        others = graph_replace(others, values, strict=False) if others else []
        named = len(self._deterministics)
        total = sum((potential.sum() for potential in others[named:]), total)
        return over_rows(inputs, self.program.data, [total, *others[:named]])

    def score(
        self, rows: Mapping[str, Array], data: Mapping[str, Array]
    ) -> tuple[Array, dict[str, Array]]:
        """The joint log likelihood, potentials included, and the deterministics, at each row."""
        log_likelihood, *others = self._scorer(data, *(rows[name] for name in self.free))
        return log_likelihood, dict(zip(self._deterministics, others, strict=True))
