"""What every question is asked about: a model, its fits so far, and a claim."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjugate.arrays import Array
from mcmc_models.priors.changeable import ChangeableModel
from mcmc_models.priors.hyperparameters import Part
from mcmc_models.priors.prior import Prior
from mcmc_models.priors.quantity import Quantity
from validation.core.claim import Claim
from validation.priors.models.before import Before
from validation.priors.models.draws import Draws, Estimate
from validation.priors.models.pool import Pool

#: So many priors that read alike, such as a regression's slopes, are also changed together.
_FEWEST_ALIKE = 3


@dataclass(frozen=True, eq=False)
class Inquiry:
    pool: Pool
    before: Before
    claim: Claim
    threshold: float
    #: Each variable's entries.
    entries: dict[str, list[Quantity]]
    #: The probability that each interval holds.
    level: float

    @property
    def model(self) -> ChangeableModel:
        return self.pool.model

    @property
    def quantity(self) -> Quantity:
        return self.pool.quantity

    @cached_property
    def posterior(self) -> Draws:
        """Of the claim's quantity, under the stated priors."""
        return self.pool.stated.draws

    @cached_property
    def median(self) -> float:
        return float(self.posterior.distribution.median())

    @property
    def spread(self) -> float:
        return self.posterior.spread

    def columns(self, variable: str) -> Array:
        """A variable's posterior draws of equal weight, shaped (entry, group, draw)."""
        even = self.pool.even
        rows = self.pool.values(even, variable)
        return rows.reshape(len(rows), -1).T.reshape(-1, *even.claimed.shape).astype(float)

    def varying(self, variables: Sequence[str]) -> dict[str, Array]:
        """The draws of their entries by label, but for constants such as a correlation's 1."""
        return {
            entry.label: column
            for name in variables
            for entry, column in zip(self.entries[name], self.columns(name), strict=True)
            if np.isfinite(column).all() and np.ptp(column) > 1e-12 * abs(column).max()
        }

    def probability(self, draws: Draws) -> Estimate:
        if not self.claim.has_probability:
            return Estimate(math.nan, math.nan)
        return draws.probability(self.claim.holds(draws.values))

    @cached_property
    def own(self) -> Part | None:
        """The claim's own prior or, for a quantity that has none, those that it is made from."""
        quantity = self.quantity
        prior = self.model.priors.get(quantity.variable)
        if prior and prior.changeable:
            if prior.separable and prior.size > 1:
                return Part(quantity.label, (prior,), quantity.index)
            return Part(prior.name, (prior,))
        made_from = self.model.sources(quantity.variable)
        sources = [each for each in self.model.priors.values() if each in made_from]
        sources = [each for each in sources if each.changeable]
        return _together(sources) if sources else None

    def is_claimed(self, part: Part) -> bool:
        """Whether this is the prior of the claim's very quantity, and of nothing else."""
        one_entry = part.index is not None or part.priors[0].size == 1
        return part is self.own and part.priors[0].name == self.quantity.variable and one_entry

    @cached_property
    def parts(self) -> list[Part]:
        """All that can be changed, starting with what bears most on the claim."""
        priors = [prior for prior in self.model.priors.values() if prior.changeable]
        alike = defaultdict(list)
        for prior in priors:
            alike[prior.written].append(prior)
        parts = [Part(prior.name, (prior,)) for prior in priors]
        parts += [_together(group) for group in alike.values() if len(group) >= _FEWEST_ALIKE]
        bearing = {prior.name: self._bearing(prior) for prior in priors}
        parts.sort(key=lambda part: -max(bearing[prior.name] for prior in part.priors))
        if self.own is None:
            return parts
        return [self.own, *(part for part in parts if part.label != self.own.label)]

    def _bearing(self, prior: Prior) -> float:
        """The largest correlation of an entry with the claim's quantity, or with its spread."""
        values = self.pool.even.claimed.ravel()
        distances = abs(values - np.median(values))
        columns = self.columns(prior.name).reshape(-1, values.size)
        columns = columns - columns.mean(1, keepdims=True)
        sds = columns.std(1)
        standard = columns[sds > 0] / sds[sds > 0, None]
        largest = [
            abs(standard @ each).max(initial=0) / (each.std() or 1) for each in (values, distances)
        ]
        return float(max(largest) / values.size)


def _together(priors: Sequence[Prior]) -> Part:
    names = [prior.name for prior in priors]
    if len(names) > 3:
        names = [*names[:2], f"{len(names) - 2} more"]
    label = f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]
    return Part(label, tuple(priors))
