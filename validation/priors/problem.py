"""What every question is asked about: a prior, its data and a claim."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjugate import Family
from conjugate.appraisal import (
    Adjustable,
    HasInformation,
    Weighable,
    Worth,
    declared,
)
from conjugate.arrays import Array
from conjugate.family import Statistics
from conjugate.parameters import REAL, Support
from validation.core.claim import Claim

# Of one array; a regression works with several of this size at once.
_MOST_NUMBERS = 2_000_000


@dataclass(frozen=True, eq=False)
class Problem:
    prior: Family
    statistics: Statistics
    claim: Claim
    threshold: float
    #: The probability that intervals hold.
    level: float = 0.95

    @property
    def label(self) -> str:
        return self.claim.label

    @cached_property
    def posterior(self) -> Family:
        return self.prior.absorb(self.statistics)

    @cached_property
    def support(self) -> Support:
        return self.prior.locate(self.label)[0].support

    @cached_property
    def sizes(self) -> list[float]:
        """The data that each component of the prior stands for."""
        return [float(self.worth(p).size) for _, p in self.prior.parts]

    @cached_property
    def n(self) -> float:
        """What the data are worth; the number of rows where that is nothing, as if all censored."""
        return float(self.prior.data_size(self.statistics) or self.statistics.n)

    def worth(self, prior: Family) -> Worth:
        return declared(prior, Weighable).worth(self.label, self.statistics)

    def adjusted(self, prior: Family, shift: Array = 0.0, strength: Array = 1.0) -> Family:
        """With the claim's parameter moved, and its worth multiplied."""
        return declared(prior, Adjustable).adjusted(self.label, shift, strength)

    def centre(self, family: Family) -> Array:
        return family.by_label(family.centre())[self.label]

    def probability(self, family: Family) -> Array:
        """Of the claim, under a prior or a posterior."""
        return self.claim.probability(family.marginal(self.label))

    def margin(self, posterior: Family) -> Array:
        """From 0 up, the claim is accepted."""
        return self.probability(posterior) - self.threshold

    def log_odds(self, family: Family) -> Array:
        marginal = family.marginal(self.label)
        return np.log(self.claim.probability(marginal) / self.claim.probability_against(marginal))

    def log_bayes_factor(self, prior: Family) -> Array:
        """The change in the claim's odds; against a point, the Savage-Dickey density ratio."""
        posterior = prior.absorb(self.statistics)
        if self.claim.differs:
            before, after = prior.marginal(self.label), posterior.marginal(self.label)
            return before.logpdf(self.claim.bound) - after.logpdf(self.claim.bound)
        odds = self.log_odds(prior)
        return np.where(np.isfinite(odds), self.log_odds(posterior) - odds, np.nan)[()]

    def measure(self, prior: Family) -> Array:
        """What decides under this prior: the claim's probability, or its Bayes factor."""
        if self.claim.differs:
            return np.exp(self.log_bayes_factor(prior).clip(-690, 690))
        return self.probability(prior.absorb(self.statistics))

    def margin_under(self, prior: Family) -> Array:
        if self.claim.differs:
            return self.log_bayes_factor(prior)
        return self.margin(prior.absorb(self.statistics))

    @cached_property
    def bound(self) -> float:
        """The claim's bound; of an interval, the end nearer to the posterior."""
        centre = self.centre(self.posterior)
        return min(self.claim.ends, key=lambda end: abs(end - centre))

    def sd_at(self, strength: Array) -> Array:
        return self.adjusted(self.prior, strength=strength).marginal(self.label).std()

    def about(self, label: str) -> "Problem":
        """The same prior and data, to ask about another parameter. Its centre is the bound."""
        centre = float(self.posterior.by_label(self.posterior.centre())[label])
        return Problem(
            self.prior, self.statistics, Claim(label, centre), self.threshold, self.level
        )

    def in_blocks(self, function: Callable[[Array], Array], points: Array, each: int) -> Array:
        """``function`` on a long first axis, where one point takes ``each`` numbers to work out."""
        if not np.ndim(points) or not len(points):
            return function(points)
        step = max(1, _MOST_NUMBERS // (each * len(self.prior.parts)))
        return np.concatenate([function(points[i : i + step]) for i in range(0, len(points), step)])

    def limit(self, reach: Array, most: float) -> Array:
        """A distance on the unconstrained scale. On a log or logit scale, a little goes far."""
        return reach if self.support is REAL else np.minimum(reach, most)

    @cached_property
    def standard_error(self) -> Array:
        """Roughly that of the usual estimate, on the unconstrained scale, to lay out grids."""
        with np.errstate(all="ignore"):
            point = self.prior.estimate(self.statistics)
        if not all(
            self.prior.locate(k)[0].support.inside(v) for k, v in self.prior.by_label(point).items()
        ):
            point = self.posterior.centre()
        variance = (
            declared(self.prior, HasInformation).unit_variance(self.label, point, self.statistics)
            / self.n
        )
        stretch = np.exp(self.support.log_jacobian(self.prior.by_label(point)[self.label]))
        return self.limit(np.sqrt(variance) / stretch, 1.0)

    def ladder(self, origin: Array, reach: Array, count: int) -> Array:
        """Values on both sides of ``origin``: close together near it, and ever further apart."""
        end = np.arcsinh(reach / self.standard_error)
        steps = self.standard_error * np.sinh(np.linspace(-end, end, count))
        return self.support.constrain(self.support.unconstrain(origin) + steps)
