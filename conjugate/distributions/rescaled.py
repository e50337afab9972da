"""The log of a gamma or beta variable, and the logit of a beta one.

A shape of 0.001 puts half of the mass below the smallest float. Down there a CDF is a power of
x, so on these scales it is carried on as a straight line in its log.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate.arrays import Array, Shape
from conjugate.distributions.base import Distribution
from conjugate.distributions.beta import Beta
from conjugate.distributions.gamma import Gamma

_LOG_TINY = -400.0


@dataclass(frozen=True, eq=False)
class Logged(Distribution):
    of: Beta | Gamma

    @property
    def shape(self) -> Shape:
        return self.of.shape

    def support(self) -> tuple[Array, Array]:
        return -np.inf, np.log(self.of.support()[1])

    def mean(self) -> Array:
        if isinstance(self.of, Gamma):
            return special.psi(self.of.a) - np.log(self.of.rate)
        return special.psi(self.of.a) - special.psi(self.of.a + self.of.b)

    def var(self) -> Array:
        less = 0 if isinstance(self.of, Gamma) else special.zeta(2, self.of.a + self.of.b)
        return np.broadcast_to(special.zeta(2, self.of.a) - less, self.shape)[()]

    def _split(self, x: Array) -> tuple[Array, Array]:
        """The nearest value that floats can hold, and the log of the CDF's fall from there."""
        return np.exp(np.clip(x, _LOG_TINY, 600)), self.of.a * np.minimum(x - _LOG_TINY, 0)

    def logpdf(self, x: Array) -> Array:
        value, fall = self._split(x)
        return self.of.logpdf(value) + np.log(value) + fall

    def cdf(self, x: Array) -> Array:
        value, fall = self._split(x)
        return self.of.cdf(value) * np.exp(fall)

    def sf(self, x: Array) -> Array:
        value, fall = self._split(x)
        beyond = self.of.cdf(np.exp(_LOG_TINY)) * -np.expm1(fall)
        return self.of.sf(value) + beyond

    def _logged(self, quantile: Array, below: Array) -> Array:
        unseen = self.of.cdf(np.exp(_LOG_TINY))
        with np.errstate(divide="ignore", invalid="ignore"):
            far = _LOG_TINY + np.log(below / unseen) / self.of.a
            return np.where(below < unseen, far, np.log(quantile))[()]

    def ppf(self, q: Array) -> Array:
        return self._logged(self.of.ppf(q), q)

    def isf(self, q: Array) -> Array:
        return self._logged(self.of.isf(q), 1 - q)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        return self.ppf(rng.random(shape))


@dataclass(frozen=True, eq=False)
class LogOdds(Distribution):
    """Each half of the line is worked out from the end of (0, 1) that it is nearer to."""

    of: Beta

    @property
    def shape(self) -> Shape:
        return self.of.shape

    def _from_nearer_end(self, is_low: Array) -> Logged:
        a, b = self.of.a, self.of.b
        return Logged(Beta(np.where(is_low, a, b), np.where(is_low, b, a)))

    def mean(self) -> Array:
        return special.psi(self.of.a) - special.psi(self.of.b)

    def var(self) -> Array:
        return special.zeta(2, self.of.a) + special.zeta(2, self.of.b)

    def logpdf(self, x: Array) -> Array:
        x = np.asarray(x, float)
        nearer = self._from_nearer_end(x < 0).logpdf(special.log_expit(-abs(x)))
        return nearer + special.log_expit(abs(x))

    def cdf(self, x: Array) -> Array:
        x = np.asarray(x, float)
        nearer, at = self._from_nearer_end(x < 0), special.log_expit(-abs(x))
        return np.where(x < 0, nearer.cdf(at), nearer.sf(at))[()]

    def sf(self, x: Array) -> Array:
        return self._mirrored().cdf(-np.asarray(x, float))

    def _mirrored(self) -> "LogOdds":
        return LogOdds(Beta(self.of.b, self.of.a))

    def ppf(self, q: Array) -> Array:
        return Logged(self.of).ppf(q) - Logged(self._mirrored().of).isf(q)

    def isf(self, q: Array) -> Array:
        return -self._mirrored().ppf(q)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        return self.ppf(rng.random(shape))


@dataclass(frozen=True, eq=False)
class Exponentiated(Distribution):
    """A ratio, from the distribution of its log. Its moments are given, as they may be infinite."""

    of: Distribution
    first_moment: Array
    second_moment: Array

    @property
    def shape(self) -> Shape:
        return self.of.shape

    def support(self) -> tuple[Array, Array]:
        return 0.0, np.inf

    def mean(self) -> Array:
        return self.first_moment

    def var(self) -> Array:
        with np.errstate(invalid="ignore", over="ignore"):
            spread = np.maximum(self.second_moment - self.first_moment**2, 0)
        return np.where(np.isfinite(self.second_moment), spread, np.inf)[()]

    def logpdf(self, x: Array) -> Array:
        log = _log(x)
        return self.of.logpdf(log) - log

    def cdf(self, x: Array) -> Array:
        return self.of.cdf(_log(x))

    def sf(self, x: Array) -> Array:
        return self.of.sf(_log(x))

    def ppf(self, q: Array) -> Array:
        return np.exp(self.of.ppf(q))

    def isf(self, q: Array) -> Array:
        return np.exp(self.of.isf(q))

    def landmarks(self) -> Array:
        return np.exp(self.of.landmarks().clip(-700, 700))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        return np.exp(self.of.draw(shape, rng))


def _log(x: Array) -> Array:
    return np.log(np.clip(x, 1e-320, 1e308))
