"""Weighted draws of one quantity, and what they estimate, with Monte Carlo errors."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from arviz_stats.base import array_stats
from scipy import ndimage

from conjugate.arrays import Array
from validation.core.summaries import MarginalSummary
from validation.exact.marginals import summarise
from validation.references.weighted import Weighted, group_error

MOST_PARETO_K = 0.5
#: With fewer draws than this, the scatter of groups does not show an average's error.
_FEW = 20
#: A density's kernel spans this share of the draws, but no more than this share of their spread.
_NEAREST, _NARROW = 0.02, 0.04
_BINS = 400


class Estimate(NamedTuple):
    value: float
    #: The Monte Carlo standard error.
    error: float


@dataclass(frozen=True, eq=False)
class Draws:
    """Both arrays are shaped (group, draw), with independent groups. The weights average 1."""

    values: Array
    weights: Array

    @classmethod
    def equally(cls, values: Array) -> "Draws":
        return cls(values, np.ones(values.shape))

    @classmethod
    def weighted(cls, values: Array, log_weights: Array) -> "Draws":
        weights = np.exp(log_weights - log_weights.max())
        return cls(values, weights / weights.mean())

    def average(self, terms: Array) -> Estimate:
        sums, masses = (self.weights * terms).sum(1), self.weights.sum(1)
        return Estimate(float(sums.sum() / masses.sum()), float(group_error(sums, masses)))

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

    def share(self, terms: Array) -> Estimate:
        """The average of terms from 0 to 1. Where few draws count, its error is Agresti and
        Coull's, which is not 0 when none does."""
        value, error = self.average(terms)
        counted = self.weights * terms
        if not counted.sum() ** 2 > _FEW * (counted**2).sum():
            error = max(error, math.sqrt(value * self.worth + 2) / self.worth)
        return Estimate(value, error)

    def probability(self, holds: Array) -> Estimate:
        if np.mean(self.weights * holds) <= 0.5:
            return self.share(holds)
        against = self.share(~holds)
        return Estimate(1 - against.value, against.error)

    def density_at(self, point: float) -> Estimate | None:
        """By a normal kernel so narrow that its bias is small. None if the draws pile up there.

        The bias counts as error. It is a third of what a kernel four times as wide adds, even at
        a kink.
        """
        distances = abs(self.values - point)
        nearest = Weighted(distances, self.weights / self.weights.sum()).ppf(_NEAREST)
        width = min(nearest, _NARROW * self.spread)
        # Nor may it reach across an edge of the support, unless the point is on that.
        inside = min(point - self.values.min(), self.values.max() - point)
        width = min(width, inside / 6) if inside > width / 20 else width
        if not width > 0:
            return None
        area = width * math.sqrt(2 * math.pi)
        narrow, wide = (self.share(np.exp(-((distances / width / k) ** 2) / 2)) for k in (1, 4))
        gap = narrow.value - wide.value / 4
        if gap > max(4 * narrow.error, 0.1 * narrow.value):
            return None
        return Estimate(narrow.value / area, math.hypot(narrow.error, gap / 3) / area)

    @cached_property
    def spread(self) -> float:
        """The sd of a normal with the same central 68%, or failing that the draws' own."""
        return float(np.ptp(self.distribution.interval(0.68))) / 2 or self.sd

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


def summary_of(draws: Draws, level: float) -> MarginalSummary:
    """With no mean or sd that a few far draws would set."""
    known = draws.distribution
    found = summarise(known, level)
    if not known.std_error() <= 0.1 * found.sd:
        found = replace(found, sd=math.nan)
    if not known.mean_error() <= 0.1 * np.fmax(abs(found.mean), np.fmax(found.sd, draws.spread)):
        found = replace(found, mean=math.nan)
    return found


def reliable_weights(log_weights: Array, least_worth: float, harmless: float = 0.0) -> bool:
    """Whether enough draws count, and the weights' tail is light (Vehtari et al. 2024).

    No tail is fitted to weights that are at most ``harmless`` times their mean.
    """
    if not np.isfinite(log_weights.max()):
        return False
    weights = np.exp(log_weights - log_weights.max()).ravel()
    if weights.sum() ** 2 < least_worth * (weights @ weights):
        return False
    # Weights that hardly vary, or that pile up at a ceiling, have no tail to fit.
    if np.mean(weights > 1 / 1.5) > 0.03 or harmless * weights.mean() > 1:
        return True
    return bool(array_stats.pareto_khat(weights[None], r_eff=1, tail="right") <= MOST_PARETO_K)
