"""The terms of a model's density at any values, even those that its transforms cannot reach.

What is read from a graph is only a shortcut to these, and is checked against them.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import cached_property

import numpy as np
from pymc.logprob.basic import conditional_logp
from pytensor.graph.replace import graph_replace

from mcmc_models.compiler.graphs import Array, as_plain, over_rows
from mcmc_models.compiler.program import Target
from mcmc_models.prior_draws import prior_points

type Rows = Mapping[str, Array]

_DRAWS, _PROBES, _MOST_NUMBERS = 1000, 24, 2_000_000


class Terms:
    def __init__(self, target: Target) -> None:
        self.target, model = target, target.program.swapped
        inputs = [rv.type() for rv in model.free_RVs]
        values = dict(zip(model.free_RVs, inputs, strict=True))
        values |= {rv: model.rvs_to_values[rv] for rv in model.observed_RVs}
        densities = conditional_logp(values)
        terms = [densities[value] for value in values.values()]
        terms += graph_replace(model.potentials, values, strict=False) if model.potentials else []
        self.names = [variable.name for variable in (*values, *model.potentials)]
        self._function = over_rows(inputs, target.program.data, list(map(as_plain, terms)))

    def each(self, rows: Rows) -> dict[str, Array]:
        """By name, with a row for each row of the free variables and a column for each entry."""
        model = self.target.program.model
        values = [np.asarray(rows[rv.name], rv.dtype) for rv in model.free_RVs]
        pairs = zip(self.names, self._evaluate(values), strict=True)
        return {name: term.reshape(len(term), -1) for name, term in pairs}

    def _evaluate(self, values: list[Array]) -> list[Array]:
        """As in the compiled density, a row at which an operation raises is nan."""
        with suppress(Exception):
            return self._function(self.target.data, *values)
        count = len(values[0])
        if count == 1:
            return [np.full((1, 1), np.nan)] * len(self.names)
        halves = [
            self._evaluate([v[part] for v in values]) for part in np.array_split(range(count), 2)
        ]
        joined = []
        for pair in zip(*halves, strict=True):
            width = max(half[0].size for half in pair)
            joined.append(np.vstack([h.reshape(len(h), -1) + np.zeros(width) for h in pair]))
        return joined

    def total(self, rows: Rows, without: Collection[str]) -> Array:
        """The sum of all other terms; -inf where it cannot be computed."""
        totals, count = [], len(next(iter(rows.values())))
        for first in range(0, count, self._rows_at_once):
            some = self.each({k: v[first : first + self._rows_at_once] for k, v in rows.items()})
            totals.append(sum(t.sum(1) for name, t in some.items() if name not in without))
        return np.nan_to_num(np.concatenate(totals), nan=-np.inf, posinf=-np.inf, neginf=-np.inf)

    @cached_property
    def _rows_at_once(self) -> int:
        one = self.each(self.target.constrain(self.target.start[None]))
        return max(_MOST_NUMBERS // sum(term.size for term in one.values()), 1)

    @cached_property
    def prior_points(self) -> Array:
        """Unconstrained, and spread roughly as the prior is."""
        return prior_points(self.target, _DRAWS, np.random.default_rng(0))

    @cached_property
    def probes(self) -> Rows:
        """A few rows from the middle of the prior, where no term is likely to overflow."""
        low, high = np.quantile(self.prior_points, [0.1, 0.9], axis=0)
        points = self.prior_points[:_PROBES].clip(low, high)
        program, start = self.target.program, self.target.start
        is_bounded = [bool(program.model.rvs_to_transforms[rv]) for rv in program.model.free_RVs]
        # A vague prior on a scale reaches values that floats cannot hold.
        reach = np.where(np.repeat(is_bounded, list(program.sizes.values())), 9, np.inf)
        return self.target.constrain(points.clip(start - reach, start + reach))
