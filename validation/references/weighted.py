"""The distribution of one quantity, known through weighted points in independent groups."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special

from conjugate import checks
from conjugate.arrays import Array, Shape
from conjugate.distributions import Distribution

#: A tail is known as far out as this many points' worth lie beyond.
_LEAST_BEYOND = 20
#: By chance the very last few points can be light ones.
_OUTERMOST = 5
# The density is the slope of the CDF across this much probability on each side, least and most.
_WINDOW = (0.005, 0.04)
_NORMAL_IQR = 1.349


def group_error(sums: Array, masses: Array) -> Array:
    """The standard error of ``sums.sum(0) / masses.sum()``, from how the groups differ."""
    estimate = sums.sum(0) / masses.sum()
    residuals = sums - np.multiply.outer(masses, estimate)
    return residuals.std(0, ddof=1) * np.sqrt(len(masses)) / masses.sum()


def half_width(groups: int) -> float:
    """Of a 95% interval, in standard errors."""
    return float(special.stdtrit(groups - 1, 0.975))


@dataclass(frozen=True)
class _Tail:
    """The part of one side that is too thin to be known from the points."""

    #: How far from the median it starts, and its probability.
    distance: float
    mass: float
    #: The power at which probability was falling with distance, just before.
    index: float
    #: The same further out, where it is noisier, if that is faster.
    deep_index: float

    def at_most(self, distances: Array) -> Array:
        """A generous guess at the probability beyond: it falls at half that power."""
        if not self.distance > 0:
            return np.full(np.shape(distances), self.mass)
        return self.mass * np.maximum(distances / self.distance, 1) ** -min(self.index / 2, 20)


@dataclass(frozen=True, eq=False)
class Weighted(Distribution):
    """A marginal of a numerical posterior, with SciPy's method names.

    A moment whose tail falls too slowly for it to exist is inf, or nan where both tails do.
    ``mean_error``, ``std_error`` and ``ppf_error`` are half-widths of 95% intervals, in the
    quantity's own unit.
    """

    exact: ClassVar[bool] = False

    #: Both shaped (group, point). The weights sum to 1.
    values: Array = field(repr=False)
    weights: Array = field(repr=False)

    @property
    def shape(self) -> Shape:
        return ()

    def mean(self) -> Array:
        if not self._far_points_matter(1) or self.tail_index >= 1.3:
            return self._mean
        lower, upper = (tail.deep_index < 1.3 for tail in self._tails)
        return np.nan if lower and upper else np.inf if upper else -np.inf

    def var(self) -> Array:
        return self._variance

    def mean_error(self) -> float:
        return self._error(self.values - self._mean) if np.isfinite(self.mean()) else np.nan

    def std_error(self) -> float:
        sd = self.std()
        if not np.isfinite(sd):
            return np.nan
        return self._error((self.values - self._mean) ** 2) / (2 * float(sd)) if sd else 0.0

    def ppf_error(self, q: float) -> float:
        reach = self._error(self.values <= self.ppf(q))
        return float(self.ppf(min(q + reach, 1)) - self.ppf(max(q - reach, 0))) / 2

    def relative_error(self) -> float:
        """Of the mean and the sd, in sds. The median and quartiles stand in for any it lacks."""
        if np.isfinite(self.std()):
            return float(max(self.mean_error(), self.std_error()) / self.std()) if self.std() else 0
        error = self.mean_error() if np.isfinite(self.mean()) else self.ppf_error(0.5)
        return float(error * _NORMAL_IQR / (self.ppf(0.75) - self.ppf(0.25)))

    @property
    def tail_index(self) -> float:
        """The power at which the heavier tail falls: moments exist below it."""
        return min(tail.deep_index for tail in self._tails)

    @property
    def continuous(self) -> bool:
        """False if some single values hold weight, as those of an indicator or a constant do."""
        return bool((np.diff(self.ppf(np.linspace(0.001, 0.999, 400))) > 0).all())

    def cdf(self, x: Array) -> Array:
        values, weights = self._ordered
        return np.r_[0, np.cumsum(weights)].clip(0, 1)[np.searchsorted(values, x, side="right")]

    def sf(self, x: Array) -> Array:
        values, weights = self._ordered
        above = np.r_[np.cumsum(weights[::-1])[::-1], 0].clip(0, 1)
        return above[np.searchsorted(values, x, side="right")]

    def ppf(self, q: Array) -> Array:
        found = np.interp(q, self._levels, self._ordered[0])
        return (np.round(found) if self._is_whole else found)[()]

    def isf(self, q: Array) -> Array:
        return self.ppf(np.subtract(1, q))

    def logpdf(self, x: Array) -> Array:
        q = self.cdf(x)
        reach = np.clip(np.minimum(q, 1 - q) / 2, *_WINDOW)
        low, high = np.maximum(q - reach, q / 2), np.minimum(q + reach, (1 + q) / 2)
        with np.errstate(divide="ignore", invalid="ignore"):
            density = (high - low) / (self.ppf(high) - self.ppf(low))
            return np.log(np.where((q > 1e-12) & (q < 1 - 1e-12), density, 0.0))[()]

    def mode(self) -> Array:
        return np.mean(self._shortest(0.1))

    def hdr(self, probability: float = 0.95) -> Array:
        probability = checks.probability("probability", probability)
        if self._is_whole:
            return self._likeliest(probability)
        low, high = self._shortest(probability)
        edges = self.ppf(np.linspace(0, 1, 201))
        inside = np.zeros(200, bool)
        inside[np.argsort(np.diff(edges))[: round(200 * probability)]] = True
        region = edges[np.flatnonzero(np.diff(np.r_[False, inside, False]))].reshape(-1, 2)
        # Noise breaks up a single interval too, but hardly shortens it.
        several = 0 < np.diff(region).sum() < 0.85 * (high - low)
        return region if several else np.array([[low, high]])

    def _likeliest(self, probability: float) -> Array:
        """The fewest whole numbers that hold it, or their range if they are many."""
        values, weights = self._ordered
        numbers, first = np.unique(values, return_index=True)
        masses = np.add.reduceat(weights, first)
        order = np.argsort(-masses)
        inside = np.sort(numbers[order[: np.searchsorted(masses[order].cumsum(), probability) + 1]])
        runs = np.split(inside, np.flatnonzero(np.diff(inside) > 1) + 1)
        several = [[run[0], run[-1]] for run in runs]
        return np.array(several if len(runs) <= 3 else [self._shortest(probability)])

    @cached_property
    def _is_whole(self) -> bool:
        return bool(abs(self.values).max() < 1e9 and not (self.values % 1).any())

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        return self.ppf(rng.random(shape))

    def uniforms(self, x: Array) -> Array:
        """A smooth CDF that never makes a value beyond the known tails seem rarer than it is."""
        knots, levels = self._table
        lower, upper = self._tails
        result: Array = np.interp(x, knots, levels)
        middle = self.ppf(0.5)
        below, above = x < knots[0], x > knots[-1]
        result[below] = lower.at_most(middle - x[below])
        result[above] = 1 - upper.at_most(x[above] - middle)
        return result

    @cached_property
    def _mean(self) -> float:
        origin = self.values.flat[self.weights.argmax()]
        return float(origin + (self.weights * (self.values - origin)).sum())

    @cached_property
    def _variance(self) -> float:
        if self._far_points_matter(2) and self.tail_index < 2.4:
            return np.inf
        return float((self.weights * (self.values - self._mean) ** 2).sum())

    @cached_property
    def _ordered(self) -> tuple[Array, Array]:
        order = np.argsort(self.values, axis=None)
        order = order[self.weights.ravel()[order] > 0]
        return self.values.ravel()[order], self.weights.ravel()[order]

    @cached_property
    def _levels(self) -> Array:
        weights = self._ordered[1]
        return np.cumsum(weights) - weights / 2

    @cached_property
    def _tails(self) -> tuple[_Tail, _Tail]:
        values, weights = self._ordered
        middle = self.ppf(0.5)
        return _tail(middle - values, weights), _tail(values[::-1] - middle, weights[::-1])

    @cached_property
    def _table(self) -> tuple[Array, Array]:
        lower, upper = self._tails
        z = np.linspace(special.ndtri(lower.mass), -special.ndtri(upper.mass), 200)
        return self.ppf(special.ndtr(z)), special.ndtr(z)

    def _far_points_matter(self, power: int) -> bool:
        """The sum for a moment that diverges is led by its largest term, however many there are.

        That for one which barely converges reaches as far out as floats do.
        """
        if self._is_whole and np.ptp(self.values) < 100:
            return False
        terms = self.weights * abs(self.values - self._mean) ** power
        return not max(terms.max(), terms[self.weights < 1e-20].sum()) <= 0.005 * terms.sum()

    def _shortest(self, probability: float) -> tuple[float, float]:
        starts = np.linspace(0, 1 - probability, 201)
        lows, highs = self.ppf(starts), self.ppf(starts + probability)
        best = (highs - lows).argmin()
        return lows[best], highs[best]

    def _error(self, terms: Array) -> float:
        error = group_error((self.weights * terms).sum(1), self.weights.sum(1))
        return float(error) * half_width(len(self.weights))


def _tail(distances: Array, weights: Array) -> _Tail:
    """``distances`` from the median run from the outermost point inwards."""
    masses = np.cumsum(weights)
    known = (masses**2 >= _LEAST_BEYOND * np.cumsum(weights**2)) & (masses > 1e-7)
    edge = int(known.argmax()) if known.any() else len(masses) // 2

    def index_before(outer: int) -> float:
        inner = int(np.searchsorted(masses, min(max(30 * masses[outer], 1e-4), 0.25)))
        # A tail that ends in a jump or at a bound says nothing of powers.
        if inner <= outer or not 0 < distances[inner] < distances[outer]:
            return np.inf
        fall = np.log(masses[inner] / masses[outer])
        return float(fall / (np.log(distances[outer] / distances[inner]) + 1e-300))

    index = index_before(edge)
    deep = index_before(min(edge, int(np.searchsorted(masses, 1e-4))))
    # Points that weigh next to nothing show the tail far beyond where it is known well.
    if masses[min(_OUTERMOST, edge)] < 1e-12:
        deep = max(deep, index_before(min(_OUTERMOST, edge)))
    return _Tail(float(distances[edge]), float(masses[edge]), index, max(index, deep))
