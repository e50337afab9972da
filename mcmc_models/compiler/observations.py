"""How a model's observed variables and its ``pm.Data`` hang together.

``observed=y[1:]`` beside a mean of ``rho * y[:-1]`` reads one array twice. New observations must
reach both places, or the model that is fitted is not the one that was written.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np
from pytensor.graph.replace import graph_replace
from pytensor.graph.traversal import walk
from pytensor.tensor.shape import Shape, Shape_i

from mcmc_models.compiler.graphs import Array, NumpyFunction, Tensor
from mcmc_models.compiler.program import Program


class Observations:
    def __init__(self, program: Program) -> None:
        self._program, self._model = program, program.model
        self._defaults = program.bind().data
        values = {rv.name: self._model.rvs_to_values[rv] for rv in self._model.observed_RVs}
        self._names = list(values)
        self._evaluate = NumpyFunction([], program.data, list(values.values()))
        #: For each observed variable, the ``pm.Data`` that its observations are made from.
        self.feeds = {name: self.read_by([value]) - {*values} for name, value in values.items()}
        #: For one that is a ``pm.Data`` or a part of one: its name, and the flat positions in it.
        self.sources = {name: found for name in values if (found := self._source(name))}
        uses = Counter(feed for feeds in self.feeds.values() for feed in feeds)
        uses.update(self.read_by([*self._model.basic_RVs, *self._model.potentials]))
        #: The ``pm.Data`` that the density reads in more than one place.
        self._shared = {name for name, count in uses.items() if count > 1}

    def read_by(self, variables: Iterable[Tensor]) -> set[str]:
        """The names of the data and random variables whose values, not just shapes, these need."""

        def parents(variable: Tensor) -> list[Tensor]:
            node = variable.owner
            return [] if node is None or isinstance(node.op, Shape | Shape_i) else node.inputs

        known = {*self._defaults, *(rv.name for rv in self._model.basic_RVs)}
        return {variable.name for variable in walk(variables, parents)} & known

    def _observed(self, data: Mapping[str, Array]) -> dict[str, Array]:
        return dict(zip(self._names, self._evaluate(self._program.bind(data).data), strict=True))

    def _source(self, name: str) -> tuple[str, Array] | None:
        for feed in sorted(self.feeds[name]):
            marks = np.arange(self._defaults[feed].size).reshape(self._defaults[feed].shape)
            try:
                positions = self._observed({feed: marks})[name]
                others = self._observed({feed: 7 - 3 * marks})[name]
            except (IndexError, ValueError):
                # This one is an index into another.
                continue
            copied = np.array_equal(others, 7 - 3 * positions) and np.isin(positions, marks).all()
            if copied and np.unique(positions).size == positions.size:
                return feed, positions.astype(int)
        return None

    def reread(self, names: Iterable[str]) -> set[str]:
        """The ``pm.Data`` that hold these observed variables and are read elsewhere too."""
        return {self.sources[name][0] for name in names if name in self.sources} & self._shared

    def blocked(self, name: str) -> str | None:
        """A ``pm.Data`` that is read elsewhere, and that new values of ``name`` cannot reach."""
        if name not in self.sources:
            feeds = self.feeds[name]
            return min(feeds) if feeds and feeds <= self._shared else None
        source = self.sources[name][0]
        holds_them = np.can_cast(self._model[name].dtype, self._defaults[source].dtype, "same_kind")
        return source if source in self._shared and not holds_them else None

    def completed(self, data: Mapping[str, Array]) -> dict[str, Array]:
        """The data, with observations written into their ``pm.Data``, and read back from there."""
        written: dict[str, Array] = {}
        for name, (source, positions) in self.sources.items():
            if name in data:
                if source not in written:
                    written[source] = self._defaults[source].copy()
                written[source].flat[positions.ravel()] = np.ravel(data[name])
        reread = self._shared.intersection(written)
        missing = [name for name in self._names if name not in data or self.feeds[name] & reread]
        whole = {**data, **written}
        if missing:
            observed = self._observed(whole)
            whole |= {name: observed[name] for name in missing}
        return whole

    @cached_property
    def gaps(self) -> dict[str, Array]:
        """Where values are missing, for each variable that PyMC has split in two to impute them."""
        model, found = self._model, {}
        for joined in model.deterministics:
            seen = model.named_vars.get(f"{joined.name}_observed")
            unseen = model.named_vars.get(f"{joined.name}_unobserved")
            if seen in model.observed_RVs and unseen in model.free_RVs:
                marks = {seen: seen.zeros_like(), unseen: unseen.ones_like()}
                (mask,) = self._program.at_point([graph_replace(joined, marks)])
                function = NumpyFunction([self._program.point], self._program.data, [mask])
                found[joined.name] = function(self._defaults, self._program.bind().start)[0] == 1
        return found
