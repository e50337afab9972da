"""Distributions of counts when the parameter is known."""

from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array, Floats, Numbers, Shape
from conjugate.distributions.discrete import Counts, draw_counts
from conjugate.distributions.special import log_binomial, log_poisson
from conjugate.distributions.tails import beta_tail, gamma_tail


@dataclass(frozen=True, eq=False)
class BinomialCounts(Counts):
    """The successes in ``trials``, each of probability ``p``."""

    trials: Numbers
    p: Numbers

    def support(self) -> tuple[Floats, Floats]:
        return 0.0, self.trials

    def mean(self) -> Floats:
        return self.trials * self.p

    def var(self) -> Floats:
        return self.mean() * (1 - self.p)

    def _log_mass(self, k: Array) -> Array:
        return log_binomial(k, self.trials - k, self.p, 1 - self.p)

    def _whole_tail(self, k: Array, *, upper: bool) -> Array:
        return beta_tail(k + 1, self.trials - k, self.p, upper=not upper)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return rng.binomial(np.asarray(self.trials, int), self.p, shape) * 1.0


@dataclass(frozen=True, eq=False)
class PoissonCounts(Counts):
    """A Poisson count whose mean is ``expected``."""

    expected: Numbers

    def mean(self) -> Floats:
        return self.expected

    def var(self) -> Floats:
        return self.expected

    def _log_mass(self, k: Array) -> Array:
        return log_poisson(k, self.expected)

    def _whole_tail(self, k: Array, *, upper: bool) -> Array:
        return gamma_tail(k + 1, self.expected, upper=not upper)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return draw_counts(np.broadcast_to(self.expected, shape), rng)
