"""Weighted draws of one quantity, and what they estimate, with Monte Carlo errors."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy import ndimage

from conjugate.arrays import Array
from validation.references.weighted import Weighted

MOST_PARETO_K = 0.5
_BATCHES_A_CHAIN = 16
_BINS = 400


class Estimate(NamedTuple):
    value: float
    #: The Monte Carlo standard error.
    error: float


def error_of_mean(terms: Array) -> float:
    """Of the average of terms shaped (chain, draw), by batch means."""
    length = terms.shape[1] // _BATCHES_A_CHAIN
    means = terms[:, : length * _BATCHES_A_CHAIN].reshape(-1, length).mean(1)
    return float(means.std(ddof=1) / math.sqrt(means.size))


@dataclass(frozen=True, eq=False)
class Draws:
    """Both arrays are shaped (chain, draw), and the weights average 1."""

    values: Array
    weights: Array

    @classmethod
    def equally(cls, values: Array) -> "Draws":
        return cls(values, np.ones(values.shape))

    def average(self, terms: Array) -> Estimate:
        mean = float(np.mean(self.weights * terms))
        return Estimate(mean, error_of_mean(self.weights * (terms - mean)))

    @cached_property
    def mean(self) -> Estimate:
        return self.average(self.values)

    @cached_property
    def sd(self) -> float:
        return math.sqrt(np.mean(self.weights * (self.values - self.mean.value) ** 2))

    @cached_property
    def worth(self) -> float:
        """How many equally weighted draws these are worth."""
        return float(self.weights.size / np.mean(self.weights**2))

    def probability(self, holds: Array) -> Estimate:
        """The error is at least Agresti and Coull's, which is not 0 when every draw agrees."""
        value, error = self.average(holds)
        share = (value * self.worth + 2) / (self.worth + 4)
        least = math.sqrt(share * (1 - share) / (self.worth + 4))
        return Estimate(min(value, 1.0), max(error, least))

    @cached_property
    def distribution(self) -> Weighted:
        return Weighted(self.values, self.weights / self.weights.sum())

    def density(self, x: Array) -> Array:
        """A smoothed histogram, to be drawn. It is reflected where the draws end at an edge."""
        low, lower, upper, high = self.distribution.ppf(np.array([0, 0.25, 0.75, 1]))
        reach = 6 * (upper - lower)
        span = (max(low, lower - reach), min(high, upper + reach))
        heights, edges = np.histogram(self.values, _BINS, span, weights=self.weights)
        width = edges[1] - edges[0]
        bandwidth = 1.2 * (upper - lower) * self.worth**-0.2
        smooth = ndimage.gaussian_filter1d(heights, max(bandwidth / width, 0.1), mode="reflect")
        smooth /= width * self.weights.sum()
        return np.interp(x, edges[:-1] + width / 2, smooth) * ((span[0] <= x) & (x <= span[1]))


def reliable_weights(log_ratios: Array, least_worth: float) -> Array | None:
    """Pareto-smoothed weights (Vehtari et al. 2024) that average 1, if they can be trusted."""
    if not np.isfinite(log_ratios.max()):
        return None
    weights = np.exp(log_ratios - log_ratios.max())
    weights /= weights.mean()
    if weights.size / np.mean(weights**2) < least_worth:
        return None
    # Weights that hardly vary, or that pile up at a ceiling, have no tail to fit.
    if weights.max() < 1.5 * np.quantile(weights, 0.97):
        return weights
    smoothed, k = array_stats.psislw(-np.maximum(log_ratios, log_ratios.max() - 700).ravel())
    if not k <= MOST_PARETO_K:
        return None
    weights = np.exp(smoothed - smoothed.max()).reshape(log_ratios.shape)
    return weights / weights.mean()
