"""The gamma and inverse gamma distributions."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate.arrays import Array, Floats, Numbers, Shape
from conjugate.distributions.batches import gamma_quantile
from conjugate.distributions.skewed import Skewed, at_edge, ratio
from conjugate.distributions.special import log_poisson
from conjugate.distributions.tails import TINY, gamma_tail


@dataclass(frozen=True, eq=False)
class Gamma(Skewed):
    """The distribution of a rate.

    Parameters
    ----------
    a, rate : float or ndarray
        The shape, and one over the scale. The mean is a / rate.

    Examples
    --------
    >>> print(Gamma(6, 4).mean())
    1.5
    """

    a: Numbers
    rate: Numbers

    def tail_powers(self) -> tuple[Floats, Floats]:
        return self.a, np.inf

    def mean(self) -> Floats:
        return self.a / self.rate

    def var(self) -> Floats:
        return self.a / self.rate**2

    def mode(self) -> Floats:
        return np.maximum(self.a - 1, 0) / self.rate

    def logpdf(self, x: Numbers) -> Floats:
        x = np.asarray(x, float)
        safe = np.clip(x, TINY, 1e300)
        with np.errstate(over="ignore"):
            expected = np.minimum(self.rate * safe, 1e300)
        inside = log_poisson(self.a, expected) + np.log(self.a) - np.log(safe)
        edge = at_edge(self.a, np.log(self.rate))
        return np.where(x < 0, -np.inf, np.where(x == 0, edge, inside))[()]

    def _log_kernel(self, x: Array) -> Array:
        return -special.kl_div(self.a, self.rate * x) - np.log(x)

    def _log_constant(self) -> Array:
        return self.a * (np.log(self.a) - 1) - special.gammaln(self.a)

    def slope(self, x: Numbers) -> Floats:
        return (self.a - 1) / x - self.rate

    def _tail(self, x: Array, *, upper: bool) -> Array:
        return gamma_tail(self.a, self.rate * np.maximum(x, 0), upper=upper)

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        return gamma_quantile(self.a, q, upper=upper) / self.rate

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return rng.standard_gamma(self.a, shape) / self.rate


@dataclass(frozen=True, eq=False)
class InverseGamma(Skewed):
    """The distribution of a variance.

    Parameters
    ----------
    a, scale : float or ndarray
        The shape and the rate of the gamma distribution that 1 / x follows.

    Examples
    --------
    >>> print(InverseGamma(3, 4).mean())
    2.0
    """

    a: Numbers
    scale: Numbers

    def tail_powers(self) -> tuple[Floats, Floats]:
        return np.inf, self.a

    def mean(self) -> Floats:
        return ratio(self.scale, self.a - 1)

    def var(self) -> Floats:
        return ratio(self.mean() ** 2, self.a - 2)

    def mode(self) -> Floats:
        return self.scale / (self.a + 1)

    def logpdf(self, x: Numbers) -> Floats:
        safe = np.maximum(x, TINY)
        expected = np.minimum(ratio(self.scale, safe), 1e300)
        inside = log_poisson(self.a, expected) + np.log(self.a) - np.log(safe)
        return np.where(np.less_equal(x, 0), -np.inf, inside)[()]

    def _log_kernel(self, x: Array) -> Array:
        return -special.kl_div(self.a, self.scale / x) - np.log(x)

    _log_constant = Gamma._log_constant

    def slope(self, x: Numbers) -> Floats:
        return (self.scale / x - self.a - 1) / x

    def _tail(self, x: Array, *, upper: bool) -> Array:
        return gamma_tail(self.a, ratio(self.scale, x), upper=not upper)

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        return ratio(self.scale, gamma_quantile(self.a, q, upper=not upper))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return ratio(self.scale, rng.standard_gamma(self.a, shape))
