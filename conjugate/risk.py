"""Bias, variance and mean squared error of a posterior mean that shrinks an unbiased estimator."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conjugate.arrays import Array


@dataclass(frozen=True, eq=False)
class Errors:
    """Of the posterior mean over repeated data, beside the usual unbiased estimator's MSE."""

    parameter: str
    bias: Array
    variance: Array
    estimator_mse: Array

    @property
    def mse(self) -> Array:
        return self.bias**2 + self.variance

    @property
    def mse_ratio(self) -> Array:
        """The posterior mean's MSE over the usual estimator's: below 1 where it does better."""
        return self.mse / self.estimator_mse

    @property
    def posterior_mean_wins(self) -> Array:
        return self.mse < self.estimator_mse


@dataclass(frozen=True, eq=False)
class Risk(Errors):
    """The posterior mean is ``prior_weight · prior_mean + (1 − prior_weight) · estimator``."""

    truth: Array
    prior_mean: Array
    prior_weight: Array

    @classmethod
    def of_shrinkage(
        cls, parameter: str, truth: Array, prior_mean: Array, weight: Array, estimator_mse: Array
    ) -> Self:
        """The errors that follow from putting ``weight`` on the prior mean."""
        bias = weight * (prior_mean - truth)
        variance = (1 - weight) ** 2 * estimator_mse
        return cls(parameter, bias, variance, estimator_mse, truth, prior_mean, weight)

    @property
    def winning_distance(self) -> Array:
        """The posterior mean wins while the truth is nearer than this to the prior mean.

        For a normal mean this is σ √(1/n + 2/κ₀). Where the estimator's variance depends on the
        truth, it holds for that variance.
        """
        with np.errstate(divide="ignore"):
            return np.sqrt(self.estimator_mse * (np.divide(2, self.prior_weight) - 1))
