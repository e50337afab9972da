"""Predictive distributions of counts. ``pdf`` and ``pmf`` are the same function."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from conjugate.arrays import Array, Floats, Numbers, Shape
from conjugate.distributions.base import Distribution, Inverted
from conjugate.distributions.beta import Beta, beta_cdf, log_beta_mass
from conjugate.distributions.quadrature import expect_shifted, panels
from conjugate.distributions.roots import first_integer
from conjugate.distributions.special import log_binomial

# Beyond this many terms, quadrature is quicker than a sum.
_LONGEST_SUM = 3000
_TERMS_AT_ONCE = 2_000_000
_LARGE_MEAN = 1e11
_COUNTED_NODES = 600


class Counts(Inverted):
    """A distribution of whole numbers from 0 up. Its intervals hold at least what they claim."""

    discrete: ClassVar[bool] = True

    @abstractmethod
    def _log_mass(self, k: Array) -> Array: ...

    @abstractmethod
    def _whole_tail(self, k: Array, *, upper: bool) -> Array:
        """P(Y > k) or P(Y ≤ k), for a whole k below the top of the support."""

    def support(self) -> tuple[Floats, Floats]:
        return 0.0, np.inf

    def logpdf(self, x: Numbers) -> Floats:
        x = np.asarray(x, float)
        possible = np.isfinite(x) & (np.floor(x) == x) & (x >= 0) & (x <= self.support()[1])
        return np.where(possible, self._log_mass(np.where(possible, x, 0.0)), -np.inf)[()]

    def pmf(self, x: Numbers) -> Floats:
        """The probability of exactly ``x``.

        Examples
        --------
        >>> print(f"{BetaBinomialCounts(4, 1, 1).pmf(2):.3f}")
        0.200
        """
        return self.pdf(x)

    def logpmf(self, x: Numbers) -> Floats:
        """The log of ``pmf``."""
        return self.logpdf(x)

    def _tail(self, x: Array, *, upper: bool) -> Array:
        k = np.floor(x)
        inside = (k >= 0) & (k < self.support()[1])
        tail = self._whole_tail(np.where(inside, k, 0.0), upper=upper)
        return np.where(inside, tail, (k < 0) == upper)[()]

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        return count_quantile(self, q, upper=upper)

    def nodes(self, step: float) -> tuple[Floats, Floats]:
        """The first counts one by one. Past them the mass is smooth, and its sum an integral."""
        low, high = self.ppf(1e-15), self.isf(1e-15)
        length, axes = int(np.max(high - low)) + 1, (1,) * np.ndim(low)
        counts = low + np.arange(min(length, _COUNTED_NODES)).reshape((-1, *axes))
        points, weights = np.minimum(counts, high), self.pdf(counts)
        if length <= _COUNTED_NODES:
            return points, weights
        # The last two counts carry the Euler–Maclaurin correction for the join.
        weights[-2:] *= np.reshape([23 / 24, 1 / 24], (-1, *axes))
        start = _COUNTED_NODES - 1.5
        rest, widths = panels(low + np.geomspace(start, np.maximum(high - low, start), 33), 8)
        rest = np.minimum(rest, high)
        return np.r_[points, rest], np.r_[weights, widths * np.exp(self._log_mass(rest))]


def count_quantile(distribution: Distribution, q: Array, *, upper: bool) -> Array:
    q, top = np.asarray(q, float), distribution.support()[1]
    at_top = q <= 0 if upper else q >= 1

    # The slack keeps a probability that equals q, such as 1/2, from being lost to rounding.
    def reached(k: Array) -> Array:
        if upper:
            return at_top | (distribution.sf(k) <= q * (1 + 1e-12))
        return at_top | (distribution.cdf(k) >= q * (1 - 1e-12))

    return np.where(at_top, top, first_integer(reached, top))[()]


@dataclass(frozen=True, eq=False)
class PoissonGammaCounts(Counts):
    """The negative binomial: a Poisson count whose mean follows a gamma distribution.

    Parameters
    ----------
    a, rate : float or ndarray
        That gamma's shape and rate.

    Examples
    --------
    >>> print(f"{PoissonGammaCounts(1, 1).pmf(0):.3f}")
    0.500
    """

    a: Numbers
    rate: Numbers

    def mean(self) -> Floats:
        return self.a / self.rate

    def var(self) -> Floats:
        return self.mean() * (1 + 1 / self.rate)

    def _log_mass(self, k: Array) -> Array:
        p, q = self.rate / (1 + self.rate), 1 / (1 + self.rate)
        return log_binomial(self.a, k, p, q) + np.log(self.a / (self.a + k))

    def _whole_tail(self, k: Array, *, upper: bool) -> Array:
        p, q = self.rate / (1 + self.rate), 1 / (1 + self.rate)
        return beta_cdf(k + 1, self.a, q, p) if upper else beta_cdf(self.a, k + 1, p, q)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return draw_counts(rng.standard_gamma(self.a, shape) / self.rate, rng)


@dataclass(frozen=True, eq=False)
class BetaBinomialCounts(Counts):
    """The successes in some trials, whose probability follows a beta distribution.

    Parameters
    ----------
    trials : float or ndarray
        A whole number.
    a, b : float or ndarray
        That beta's shapes.

    Examples
    --------
    >>> print(BetaBinomialCounts(20, 3, 9).mean())
    5.0
    """

    trials: Numbers
    a: Numbers
    b: Numbers

    def support(self) -> tuple[Floats, Floats]:
        return 0.0, self.trials

    def mean(self) -> Floats:
        return self.trials * self.a / (self.a + self.b)

    def var(self) -> Floats:
        return self.trials * (self.a + self.b + self.trials) * Beta(self.a, self.b).var()

    def _log_mass(self, k: Array) -> Array:
        # Prior times likelihood over posterior, at the posterior mean.
        a, b = self.a + k, self.b + (self.trials - k)
        p, q = a / (a + b), b / (a + b)
        likelihood = log_binomial(k, self.trials - k, p, q)
        return likelihood + log_beta_mass(self.a, self.b, p, q) - log_beta_mass(a, b, p, q)

    def _whole_tail(self, k: Array, *, upper: bool) -> Array:
        n = np.maximum(self.trials, 1)
        arguments = (n - k - 1, n, self.b, self.a) if upper else (k, n, self.a, self.b)
        stacked = np.stack(np.broadcast_arrays(*arguments), axis=-1).astype(float)
        distinct, position = np.unique(stacked.reshape(-1, 4), axis=0, return_inverse=True)
        step = _TERMS_AT_ONCE // int(min(distinct[:, 1].max(), _LONGEST_SUM))
        parts = [_at_most(*distinct[i : i + step].T) for i in range(0, len(distinct), step)]
        return np.concatenate(parts)[position].reshape(stacked.shape[:-1])

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return rng.binomial(np.asarray(self.trials, int), rng.beta(self.a, self.b, shape)) * 1.0


def _at_most(k: Array, n: Array, a: Array, b: Array) -> Array:
    """The beta-binomial CDF, accurate in relative terms, for flat arrays."""

    def summed(rows: Array, last: Array, first: Array, second: Array) -> Array:
        counts = np.arange(last[rows].max(initial=0) + 1)[:, None]
        mass = BetaBinomialCounts(n[rows], first[rows], second[rows]).pmf(counts)
        return np.where(counts <= last[rows], mass, 0).sum(0)

    result, short = np.zeros(k.shape), k < _LONGEST_SUM
    result[short] = summed(short, k, a, b)
    mirrored = ~short & (n - k <= _LONGEST_SUM)
    result[mirrored] = 1 - summed(mirrored, n - k - 1, b, a)
    if (rest := ~short & (result < 1e-4)).any():
        # At most k successes means that θ lies below the (k + 1)-th smallest of n uniforms.
        theta, threshold = Beta(a[rest], b[rest]), Beta(k[rest] + 1, n[rest] - k[rest])
        result[rest] = expect_shifted(theta.cdf, threshold, theta, 0.0)
    return np.minimum(result, 1)


@dataclass(frozen=True, eq=False)
class BetaNegativeBinomialCounts(Counts):
    """The failures before some successes, whose probability follows a beta distribution.

    Parameters
    ----------
    successes : float or ndarray
        A whole number from 1 up.
    a, b : float or ndarray
        That beta's shapes.

    Examples
    --------
    >>> print(BetaNegativeBinomialCounts(2, 4, 6).mean())
    4.0
    """

    successes: Numbers
    a: Numbers
    b: Numbers

    def mean(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.divide(self.successes * self.b, np.maximum(self.a - 1, 0))

    def var(self) -> Floats:
        excess = np.maximum(self.a - 1, 0)
        with np.errstate(divide="ignore"):
            spread = (self.successes + excess) * (self.b + excess)
            return self.mean() * np.divide(spread, excess * np.maximum(self.a - 2, 0))

    def _in_trials(self, k: Array) -> BetaBinomialCounts:
        return BetaBinomialCounts(self.successes + k, self.a, self.b)

    def _log_mass(self, k: Array) -> Array:
        last_is_a_success = self.successes / (self.successes + k)
        return self._in_trials(k).logpmf(self.successes) + np.log(last_is_a_success)

    def _whole_tail(self, k: Array, *, upper: bool) -> Array:
        return self._in_trials(k)._whole_tail(self.successes - 1, upper=not upper)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return draw_failures(self.successes, rng.beta(self.a, self.b, shape), shape, rng)


def draw_failures(successes: Array, theta: Array, shape: Shape, rng: np.random.Generator) -> Array:
    rate = rng.standard_gamma(successes, shape) * (1 - theta) / np.maximum(theta, 1e-100)
    return draw_counts(rate, rng)


def draw_counts(mean: Array, rng: np.random.Generator) -> Array:
    """NumPy's Poisson is 3% too variable at a mean of 1e15, so stretch a smaller one's noise."""
    small = np.minimum(mean, _LARGE_MEAN)
    noise = rng.poisson(small) - small
    return np.round(mean + noise * np.sqrt(np.maximum(mean / _LARGE_MEAN, 1))) + 0.0
