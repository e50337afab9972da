"""What decides a claim: its probability or, against a point, its Bayes factor."""

import math
from contextlib import suppress
from typing import Protocol

import numpy as np

from conjugate import UndefinedError
from mcmc_models.priors.hyperparameters import Hyperparameter
from validation.core.findings import Finding
from validation.priors.models.bayes_factor import Factors
from validation.priors.models.draws import Estimate
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.pool import STATED, Change, Posterior, Unsound


class Measure(Protocol):
    """A number from 0 to 1. The claim is accepted where it reaches ``threshold``."""

    threshold: float

    def at(self, change: Change, posterior: Posterior) -> Estimate: ...

    def slope(
        self, hyperparameter: Hyperparameter, step: float, posterior: Posterior, scale: float
    ) -> float:
        """For each step. ``scale`` is a length over which the measure changes little."""

    def shown(self, estimate: Estimate) -> Estimate:
        """As the user knows it."""


def measure_for(inquiry: Inquiry, factors: Factors) -> Measure | None:
    if inquiry.claim.has_probability:
        return _Probability(inquiry)
    with suppress(UndefinedError):
        factors.under(STATED)
        return _Factor(factors)
    return None


class _Probability:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self.threshold = inquiry, inquiry.threshold

    def at(self, change: Change, posterior: Posterior) -> Estimate:
        return self._inquiry.probability(posterior.draws)

    def slope(
        self, hyperparameter: Hyperparameter, step: float, posterior: Posterior, scale: float
    ) -> float:
        """The covariance of the claim's truth with the prior's score."""
        length, draws = scale * 1e-3, posterior.draws
        changes = [Change.of(hyperparameter, step + side) for side in (length, -length)]
        ahead, behind = (self._inquiry.pool.log_ratios(posterior.anchor, c) for c in changes)
        score = np.nan_to_num((ahead - behind) / (2 * length), posinf=0, neginf=0)
        holds = self._inquiry.claim.holds(draws.values)
        return draws.average((holds - draws.average(holds).value) * score).value

    def shown(self, estimate: Estimate) -> Estimate:
        return estimate


class _Factor:
    """As the probability that the factor gives from even odds."""

    threshold = 0.5

    def __init__(self, factors: Factors) -> None:
        self._factors = factors

    def at(self, change: Change, posterior: Posterior) -> Estimate:
        try:
            factor = self._factors.under(change)
        except UndefinedError as error:
            raise Unsound(Finding("no factor", details={"error": str(error)})) from None
        value = min(factor.value, 1e12)
        if factor.bound:
            # A lower bound decides the claim only if it is above 1.
            return Estimate(value / (1 + value), 0.0 if value > 1 else math.inf)
        return Estimate(value / (1 + value), factor.error / factor.value * value / (1 + value) ** 2)

    def slope(
        self, hyperparameter: Hyperparameter, step: float, posterior: Posterior, scale: float
    ) -> float:
        length = max(scale / 4, 0.02)
        with suppress(Unsound):
            ahead = self.at(Change.of(hyperparameter, step + length), posterior)
            behind = self.at(Change.of(hyperparameter, step - length), posterior)
            return (ahead.value - behind.value) / (2 * length)
        return math.nan

    def shown(self, estimate: Estimate) -> Estimate:
        against = 1 - estimate.value
        return Estimate(estimate.value / against, estimate.error / against**2)
