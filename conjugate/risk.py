"""Bias, variance and mean squared error of a posterior mean that shrinks an unbiased estimator."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from conjugate.arrays import Floats, Numbers


@dataclass(frozen=True, eq=False)
class Errors:
    """How the posterior mean does over repeated data from one truth.

    Attributes
    ----------
    parameter : str
        The parameter's name.
    bias, variance : ndarray
        Of the posterior mean.
    estimator_mse : ndarray
        The variance, and so the MSE, of the usual unbiased estimator.

    Examples
    --------
    >>> errors = Errors("theta", bias=0.5, variance=0.25, estimator_mse=1.0)
    >>> errors.mse, errors.mse_ratio
    (0.5, 0.5)
    """

    parameter: str
    bias: Floats
    variance: Floats
    estimator_mse: Floats

    @property
    def mse(self) -> Floats:
        """The posterior mean's mean squared error."""
        return self.bias**2 + self.variance

    @property
    def mse_ratio(self) -> Floats:
        """The posterior mean's MSE over the usual estimator's: below 1 where it does better."""
        return self.mse / self.estimator_mse

    @property
    def posterior_mean_wins(self) -> Floats:
        """Whether its MSE is below the usual estimator's."""
        return self.mse < self.estimator_mse


@dataclass(frozen=True, eq=False)
class Risk(Errors):
    """The ``Errors`` of a posterior mean that is a weighted average, as ``Family.risk`` gives.

    Attributes
    ----------
    truth, prior_mean : ndarray
        The bias pulls from the first towards the second.
    prior_weight : ndarray
        The weight on the prior mean. The usual estimator has the rest.

    References
    ----------
    Hoff (2009), A First Course in Bayesian Statistical Methods, chapter 5.

    Examples
    --------
    >>> from conjugate import NormalKnownVariance
    >>> risk = NormalKnownVariance(100, sd=15, data_sd=13).risk({"theta": 112}, n=10)
    >>> print(risk.posterior_mean_wins, risk.winning_distance.round(1))
    True 21.6
    """

    truth: Floats
    prior_mean: Floats
    prior_weight: Floats

    @classmethod
    def of_shrinkage(
        cls,
        parameter: str,
        truth: Numbers,
        prior_mean: Numbers,
        weight: Numbers,
        estimator_mse: Numbers,
    ) -> Self:
        """The errors that follow from putting ``weight`` on the prior mean."""
        bias = weight * (prior_mean - truth)
        variance = (1 - weight) ** 2 * estimator_mse
        return cls(parameter, bias, variance, estimator_mse, truth, prior_mean, weight)

    @property
    def winning_distance(self) -> Floats:
        """The posterior mean wins while the truth is nearer than this to the prior mean.

        For a normal mean this is σ √(1/n + 2/κ₀). Where the estimator's variance depends on the
        truth, it holds for that variance.
        """
        with np.errstate(divide="ignore"):
            return np.sqrt(self.estimator_mse * (np.divide(2, self.prior_weight) - 1))
