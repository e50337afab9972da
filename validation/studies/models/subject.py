"""A user's model, ready to simulate data and to be fitted to them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array, Values
from mcmc_models.compiler.forward import Forward, lineage
from mcmc_models.compiler.program import Program, Target
from mcmc_models.copies import with_open_lengths
from mcmc_models.intake import as_pymc
from mcmc_models.prior_parts import likelihood_potentials
from mcmc_models.priors.observed import observations
from mcmc_models.priors.prior import Prior
from mcmc_models.priors.quantity import Quantity, quantities
from mcmc_models.priors.reading import Reader
from mcmc_models.pruning import pruned


class StudiedModel:
    """``keep`` names variables to keep though no data bear on them."""

    def __init__(self, source: Any, keep: Sequence[str] = (), resizable: bool = False) -> None:
        self._recipe = (source, keep, resizable)
        model = pruned(as_pymc(source), keep)
        if likelihood_potentials(model) or not model.observed_RVs:
            raise InputError(
                "no data can be drawn from this model: its likelihood must be distributions with "
                "observed=, and no Potential"
            )
        if resizable:
            model = with_open_lengths(model, [rv.name for rv in model.observed_RVs])
        self.program = Program(model, swap_observed=True)
        #: With the user's own data.
        self.own: Target = self.program.bind()
        self.own.require_evaluable()
        self.observed = observations(self.own)

    def __reduce__(self) -> tuple[Any, ...]:
        # Machine code does not travel; another process compiles its own.
        source, keep, resizable = self._recipe
        return type(self), (as_pymc(source), keep, resizable)

    @cached_property
    def quantities(self) -> dict[str, Quantity]:
        return quantities(self.own)

    @cached_property
    def priors(self) -> dict[str, Prior]:
        return Reader(self.own).priors()

    def sources(self, variable: str) -> list[str]:
        """The free variables that it is made from, itself included."""
        return lineage(self.program.model, [self.program.model[variable]])

    @cached_property
    def _forward(self) -> Forward:
        return Forward(self.program.swapped, self.program.data)

    def simulate(
        self, values: Values, redrawn: Sequence[str], n: int | None, rng: np.random.Generator
    ) -> dict[str, Array]:
        """One data set, after drawing the ``redrawn`` variables anew. ``n`` is its length."""
        resized = (
            {k: np.resize(y, (n, *y.shape[1:])) for k, y in self.observed.items()} if n else {}
        )
        data = self.program.bind(resized).data
        rows = {name: np.asarray(value)[None] for name, value in values.items()}
        in_order = lineage(self.program.model, self.program.model.free_RVs)
        for name in [*(name for name in in_order if name in redrawn), *self.observed]:
            rows[name] = self._forward.draw(name, rows, 1, data, rng)
        return {name: rows[name][0] for name in self.observed}
