"""The normal and Student t distributions."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate import checks
from conjugate.arrays import Array, Floats, Numbers, Shape
from conjugate.distributions.base import SinglePeaked
from conjugate.distributions.special import LOG_2PI
from conjugate.distributions.tails import t_cdf, t_quantile


@dataclass(frozen=True, eq=False)
class _Symmetric(SinglePeaked):
    loc: Numbers
    scale: Numbers

    def standard_cdf(self, z: Array) -> Array:
        return special.ndtr(z)

    def standard_ppf(self, q: Array) -> Array:
        return special.ndtri(q)

    def _filled(self, value: Array) -> Array:
        return np.broadcast_to(value, self.shape)[()]

    def mode(self) -> Floats:
        return self._filled(self.loc)

    def cdf(self, x: Numbers) -> Floats:
        return self.standard_cdf((x - self.loc) / self.scale)

    def sf(self, x: Numbers) -> Floats:
        return self.standard_cdf((self.loc - x) / self.scale)

    def ppf(self, q: Numbers) -> Floats:
        return self.loc + self.scale * self.standard_ppf(q)

    def isf(self, q: Numbers) -> Floats:
        return self.loc - self.scale * self.standard_ppf(q)

    def interval(self, probability: float = 0.95) -> tuple[Floats, Floats]:
        tail = (1 - checks.probability("probability", probability)) / 2
        reach = self.scale * self.standard_ppf(tail)
        return self.loc + reach, self.loc - reach

    def hdi(self, probability: float = 0.95) -> tuple[Floats, Floats]:
        return self.interval(probability)


@dataclass(frozen=True, eq=False)
class Normal(_Symmetric):
    """The normal distribution.

    Parameters
    ----------
    loc, scale : float or ndarray
        The mean and the standard deviation.

    Examples
    --------
    >>> print(f"{Normal(100, 15).sf(130):.4f}")
    0.0228
    """

    def mean(self) -> Floats:
        return self._filled(self.loc)

    def var(self) -> Floats:
        return self._filled(self.scale**2)

    def logpdf(self, x: Numbers) -> Floats:
        return -(((x - self.loc) / self.scale) ** 2 + LOG_2PI) / 2 - np.log(self.scale)

    def slope(self, x: Numbers) -> Floats:
        return (self.loc - x) / self.scale**2

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return self.loc + self.scale * rng.standard_normal(shape)


@dataclass(frozen=True, eq=False)
class StudentT(_Symmetric):
    """Student's t distribution, shifted and stretched.

    Parameters
    ----------
    loc, scale : float or ndarray
        The centre, and what a standard t is multiplied by.
    df : float or ndarray
        The degrees of freedom.

    Examples
    --------
    >>> print(f"{StudentT(0, 1, df=10).isf(0.025):.3f}")
    2.228
    """

    df: Numbers

    def standard_cdf(self, z: Array) -> Array:
        return t_cdf(self.df, z)

    def standard_ppf(self, q: Array) -> Array:
        return t_quantile(self.df, q)

    def tail_powers(self) -> tuple[Floats, Floats]:
        return self.df, self.df

    def mean(self) -> Floats:
        return self._filled(np.where(self.df > 1, self.loc, np.nan))

    def var(self) -> Floats:
        with np.errstate(divide="ignore"):
            inflation = np.divide(self.df, np.maximum(self.df - 2, 0))
        return self._filled(np.where(self.df > 1, self.scale**2 * inflation, np.nan))

    def logpdf(self, x: Numbers) -> Floats:
        width = self.scale * np.sqrt(self.df)
        peak = special.poch(self.df / 2, 0.5) / (np.sqrt(np.pi) * width)
        with np.errstate(over="ignore", divide="ignore"):
            gap = np.abs(x - self.loc)
            # Far out the square overflows, though a heavy tail's density is still of note.
            far = 2 * (np.log(gap) - np.log(width))
            log_term = np.where(far > 100, far, np.log1p((gap / width) ** 2))
        return np.log(peak) - (self.df + 1) / 2 * log_term[()]

    def slope(self, x: Numbers) -> Floats:
        gap = x - self.loc
        distance = np.hypot(np.sqrt(self.df) * self.scale, gap)
        return -(self.df + 1) * (gap / distance) / distance

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return self.loc + self.scale * rng.standard_t(self.df, shape)
