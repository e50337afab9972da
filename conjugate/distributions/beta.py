"""The beta distribution, and that of its odds."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate import checks
from conjugate.arrays import Array, Floats, Numbers, Shape
from conjugate.distributions.base import Distribution
from conjugate.distributions.batches import beta_quantile
from conjugate.distributions.roots import find_root
from conjugate.distributions.skewed import Skewed, at_edge, ratio
from conjugate.distributions.special import log_binomial
from conjugate.distributions.tails import TINY, beta_tail

# The plain density is several times quicker, and below this a + b it still keeps 12 digits.
_SMALL_SHAPES = 1000
_MANY = 200


def log_beta_mass(a: Array, b: Array, p: Array, q: Array) -> Array:
    """log(p^a q^b / B(a, b)) with q = 1 − p: the beta density times pq."""
    return log_binomial(a, b, p, q) + np.log(a) + np.log(b / (a + b))


@dataclass(frozen=True, eq=False)
class Beta(Skewed):
    """The distribution of a proportion.

    Parameters
    ----------
    a, b : float or ndarray
        The shapes. The mean is a / (a + b).

    Examples
    --------
    >>> print(Beta(3, 9).mean())
    0.25
    """

    a: Numbers
    b: Numbers

    def support(self) -> tuple[Floats, Floats]:
        return 0.0, 1.0

    def tail_powers(self) -> tuple[Floats, Floats]:
        return self.a, self.b

    def mirrored(self) -> "Beta":
        """The distribution of 1 − x, which keeps the digits that floats lose near 1."""
        return Beta(self.b, self.a)

    def mean(self) -> Floats:
        return self.a / (self.a + self.b)

    def var(self) -> Floats:
        total = self.a + self.b
        return self.a / total * (self.b / total) / (total + 1)

    def _two_peaks(self) -> Array:
        return (self.a < 1) & (self.b < 1)

    def mode(self) -> Floats:
        with np.errstate(divide="ignore", invalid="ignore"):
            inside = np.divide(self.a - 1, self.a + self.b - 2)
        mode = np.where((self.a > 1) & (self.b > 1), inside, (self.a > self.b) * 1.0)
        return np.where(self._two_peaks() | ((self.a == 1) & (self.b == 1)), np.nan, mode)[()]

    def logpdf(self, x: Numbers) -> Floats:
        x = np.asarray(x, float)
        p = np.clip(x, TINY, np.nextafter(1, 0))
        if np.broadcast(p, self.a, self.b).size > _MANY and np.all(self.a + self.b < _SMALL_SHAPES):
            value = self._log_kernel(p) + self._log_constant()
        else:
            value = log_beta_mass(self.a, self.b, p, 1 - p) - np.log(p) - np.log1p(-p)
        value = np.where(x == 0, at_edge(self.a, np.log(self.b)), value)
        value = np.where(x == 1, at_edge(self.b, np.log(self.a)), value)
        return np.where((x < 0) | (x > 1), -np.inf, value)[()]

    def _log_kernel(self, x: Array) -> Array:
        return (self.a - 1) * np.log(x) + (self.b - 1) * np.log1p(-x)

    def _log_constant(self) -> Array:
        return -special.betaln(self.a, self.b)

    def slope(self, x: Numbers) -> Floats:
        return (self.a - 1) / x - (self.b - 1) / (1 - x)

    def _tail(self, x: Array, *, upper: bool) -> Array:
        return beta_tail(self.a, self.b, np.clip(x, 0, 1), upper=upper)

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        return beta_quantile(self.a, self.b, q, upper=upper)

    def hdi(self, probability: float = 0.95) -> tuple[Floats, Floats]:
        if np.any(self._two_peaks()):
            return Distribution.hdi(self, probability)
        # Mirror so that the mass lies near 0, where floats are dense.
        leaning_left = Beta(np.minimum(self.a, self.b), np.maximum(self.a, self.b))
        low, high = Skewed.hdi(leaning_left, probability)
        # Any interval of a flat density is as good as another: give the central one.
        shift = (1 - probability) / 2 * (leaning_left.b == 1) * (leaning_left.a == 1)
        mirrored = self.a > self.b
        start = np.where(mirrored, _one_minus(high, towards=0), low + shift)
        stop = np.where(mirrored, _one_minus(low, towards=1), high + shift)
        return start[()], stop[()]

    def hdr(self, probability: float = 0.95) -> Floats:
        two_peaks = self._two_peaks()
        if not np.any(two_peaks):
            return super().hdr(probability)
        split = Beta(np.where(two_peaks, self.a, 0.5), np.where(two_peaks, self.b, 0.5))
        single = Beta(np.where(two_peaks, 2.0, self.a), self.b).hdr(probability)
        padded = np.concatenate([single, np.full_like(single, np.nan)], axis=-2)
        return np.where(
            np.asarray(two_peaks)[..., None, None], split._both_ends(probability), padded
        )

    def _both_ends(self, probability: float) -> Array:
        """The region of a U-shaped density: what is left out is the widest interval of its mass."""
        mass = checks.probability("probability", probability)
        mirror = self.mirrored()

        def gaps(odds: Array) -> tuple[Array, Array]:
            return self.ppf(mass * special.expit(odds)), mirror.ppf(mass * special.expit(-odds))

        def imbalance(odds: Array) -> tuple[Array, Array]:
            left, right = gaps(odds)
            return mirror._log_kernel(right) - self._log_kernel(left), np.float64(np.nan)

        left, right = gaps(find_root(imbalance, -200.0, 200.0, np.zeros(self.shape)[()], 0.0))
        # An end that is narrower than any float still holds its mass.
        left, right = np.maximum(left, TINY), _one_minus(np.maximum(right, TINY), towards=0)
        region = np.stack(np.broadcast_arrays(0.0, left, right, 1.0), axis=-1)
        return region.reshape((*self.shape, 2, 2))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return rng.beta(self.a, self.b, shape)


@dataclass(frozen=True, eq=False)
class BetaPrime(Skewed):
    """A multiple of the odds of a beta variable. It covers the F and Lomax distributions.

    Parameters
    ----------
    a, b : float or ndarray
        The beta's shapes.
    scale : float or ndarray
        The multiple.

    Examples
    --------
    >>> print(BetaPrime(1, 3, scale=10).mean())
    5.0
    """

    a: Numbers
    b: Numbers
    scale: Numbers = 1.0

    def _shares(self, x: Array) -> tuple[Array, Array]:
        x = np.maximum(x, 0)
        finite = np.minimum(x, 1e300)
        return finite / (finite + self.scale), self.scale / (x + self.scale)

    def tail_powers(self) -> tuple[Floats, Floats]:
        return self.a, self.b

    def mean(self) -> Floats:
        return ratio(self.scale * self.a, self.b - 1)

    def var(self) -> Floats:
        return ratio(self.mean() ** 2 * (1 + np.maximum(self.b - 1, 0) / self.a), self.b - 2)

    def mode(self) -> Floats:
        return self.scale * np.maximum(self.a - 1, 0) / (self.b + 1)

    def logpdf(self, x: Numbers) -> Floats:
        x = np.asarray(x, float)
        safe = np.clip(x, TINY, 1e300)
        inside = log_beta_mass(self.a, self.b, *self._shares(safe)) - np.log(safe)
        edge = at_edge(self.a, np.log(self.b / self.scale))
        return np.where(x < 0, -np.inf, np.where(x == 0, edge, inside))[()]

    def _log_kernel(self, x: Array) -> Array:
        return (self.a - 1) * np.log(x / self.scale) - (self.a + self.b) * np.log1p(x / self.scale)

    def _log_constant(self) -> Array:
        return -special.betaln(self.a, self.b) - np.log(self.scale)

    def slope(self, x: Numbers) -> Floats:
        return (self.a - 1) / x - (self.a + self.b) / (x + self.scale)

    def _tail(self, x: Array, *, upper: bool) -> Array:
        p, q = self._shares(x)
        return beta_cdf(self.b, self.a, q, p) if upper else beta_cdf(self.a, self.b, p, q)

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        share = beta_quantile(self.a, self.b, q, upper=upper)
        return ratio(self.scale * share, beta_quantile(self.b, self.a, q, upper=not upper))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return ratio(
            self.scale * rng.standard_gamma(self.a, shape), rng.standard_gamma(self.b, shape)
        )


def _one_minus(x: Array, towards: int) -> Array:
    """1 − x, rounded towards 0 or 1, so that an interval loses no mass by it."""
    rounded = 1 - x
    inwards = 1 - rounded > x if towards else 1 - rounded < x
    return np.where(inwards, np.nextafter(rounded, towards), rounded)


def beta_cdf(a: Array, b: Array, p: Array, q: Array) -> Array:
    """The beta CDF at p, computed from whichever of p and q = 1 − p has more digits."""
    near_one = q < 0.01
    value = beta_tail(a, b, p, upper=False)
    if np.any(near_one):
        value = np.where(near_one, beta_tail(b, a, q, upper=True), value)[()]
    return value
