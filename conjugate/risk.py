"""Bias, variance and mean squared error of a posterior mean that shrinks an unbiased estimator."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from conjugate.arrays import Array


class Errors(NamedTuple):
    """Of the posterior mean over repeated data, beside the usual unbiased estimator's MSE."""

    parameter: str
    bias: Array
    variance: Array
    estimator_mse: Array


@dataclass(frozen=True, eq=False)
class Risk:
    """The posterior mean is ``prior_weight · prior_mean + (1 − prior_weight) · estimator``."""

    parameter: str
    truth: Array
    prior_mean: Array
    prior_weight: Array
    #: The variance, and so the MSE, of the usual unbiased estimator.
    estimator_mse: Array

    @property
    def bias(self) -> Array:
        return self.prior_weight * (self.prior_mean - self.truth)

    @property
    def variance(self) -> Array:
        return (1 - self.prior_weight) ** 2 * self.estimator_mse

    @property
    def mse(self) -> Array:
        return self.bias**2 + self.variance

    @property
    def posterior_mean_wins(self) -> Array:
        return self.mse < self.estimator_mse

    @property
    def winning_distance(self) -> Array:
        """The posterior mean wins while the truth is nearer than this to the prior mean.

        For a normal mean this is σ √(1/n + 2/κ₀). Where the estimator's variance depends on the
        truth, it holds for that variance.
        """
        with np.errstate(divide="ignore"):
            return np.sqrt(self.estimator_mse * (np.divide(2, self.prior_weight) - 1))
