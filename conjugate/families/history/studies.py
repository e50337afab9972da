"""Earlier studies of one kind of outcome, seen on the scale where they are pooled.

That scale is the logit of a proportion, the log of a rate, or a mean itself. A value on it is
called ``eta``, and the studies lie along the last axis.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np
from scipy import special

from conjugate import checks
from conjugate.appraisal import Plannable, declared
from conjugate.arrays import Array
from conjugate.distributions import Beta, Gamma
from conjugate.errors import InputError
from conjugate.family import Family, Statistics
from conjugate.parameters import POSITIVE, REAL, UNIT_INTERVAL, Support

MOST_STUDIES = 1000


class Hyperprior(NamedTuple):
    """The studies' centre is N(centre, centre_sd), and their sd HalfNormal(heterogeneity_sd)."""

    centre: float
    centre_sd: float
    heterogeneity_sd: float


@dataclass(frozen=True, eq=False)
class Studies(ABC):
    """One outcome and one size for each study, and the family whose prior is wanted."""

    y: Array
    #: Trials, exposure or a standard error.
    size: Array
    family: Callable[..., Family]

    support: ClassVar[Support]
    #: The names of the outcome's kind and of the scale on which studies are pooled.
    kind: ClassVar[str]
    scale: ClassVar[str]

    def __post_init__(self) -> None:
        if self.y.ndim != 1:
            raise InputError(f"y needs one number for each study; its shape is {self.y.shape}")
        if np.shape(self.size) != self.y.shape:
            raise InputError(f"there are {self.y.size} studies, but {np.size(self.size)} sizes")
        if not 1 <= self.y.size <= MOST_STUDIES:
            raise InputError(f"there are {self.y.size:,} studies; give from 1 to {MOST_STUDIES:,}")

    def only(self, index: int) -> Self:
        return replace(self, y=self.y[index : index + 1], size=self.size[index : index + 1])

    @property
    def total_size(self) -> float:
        """Of all studies, in the family's unit."""
        return float(self.size.sum())

    def one_unit(self, prior: Family) -> Statistics:
        """The statistics of as much data as sizes are counted in."""
        return declared(prior, Plannable).planned(1)

    @property
    @abstractmethod
    def unit_sd(self) -> float:
        """The sd on this scale of one observation, or of one event for a rate."""

    @abstractmethod
    def default_hyperprior(self, heterogeneity_sd: float | None) -> Hyperprior: ...

    def _about(self, centre: float, heterogeneity_sd: float | None, least_sd: float) -> Hyperprior:
        """One large study can set the pooled value, so the sd reaches every study's interval."""
        with np.errstate(divide="ignore"):
            low, high = self.support.unconstrain(np.array(self.own_intervals(0.95)[1:]))
        sd = max(least_sd, low.max() - centre, centre - high.min())
        return Hyperprior(float(centre) + 0.0, float(sd), heterogeneity_sd or self.unit_sd / 2)

    @abstractmethod
    def rough_estimates(self) -> tuple[Array, Array]:
        """Each study's eta and its variance, finite even with no events. They only place grids."""

    @abstractmethod
    def own_intervals(self, level: float) -> tuple[Array, Array, Array]:
        """Each study's estimate, with the ends of its exact confidence interval."""

    @abstractmethod
    def log_likelihood(self, eta: Array) -> Array:
        """Up to a constant."""

    @abstractmethod
    def slopes(self, eta: Array) -> tuple[Array, Array]:
        """The log likelihood's first derivative, and minus its second."""

    @abstractmethod
    def component(self, mode: float, width: float) -> Family:
        """The conjugate prior whose density of eta peaks at ``mode`` with curvature 1 / width²."""

    @abstractmethod
    def component_cdf(self, mode: Array, width: Array, eta: Array) -> Array: ...

    @abstractmethod
    def component_moments(self, mode: Array, width: Array, *, of_eta: bool) -> tuple[Array, Array]:
        """The mean and variance of such priors, on the parameter's own scale or on eta's."""

    def lacks_sd(self, heterogeneity_sd: float) -> bool:
        """Whether a new study's parameter has an infinite sd, whatever the data."""
        return False


class BinaryStudies(Studies):
    support = UNIT_INTERVAL
    kind = "proportion"
    scale = "logit"
    unit_sd = 2.0

    def default_hyperprior(self, heterogeneity_sd: float | None) -> Hyperprior:
        pooled = np.log(max(self.y.sum(), 0.5) / max((self.size - self.y).sum(), 0.5))
        # The usual centre of 0 is harmless for common outcomes, but drags rare ones towards a half.
        return self._about(
            pooled * np.interp(abs(pooled), np.log([4, 19]), [0, 1]), heterogeneity_sd, 2
        )

    def rough_estimates(self) -> tuple[Array, Array]:
        successes = self.y + 0.5
        failures = self.size - self.y + 0.5
        return np.log(successes / failures), 1 / successes + 1 / failures

    def own_intervals(self, level: float) -> tuple[Array, Array, Array]:
        tail = (1 - level) / 2
        failures = self.size - self.y
        low = Beta(np.maximum(self.y, 1), failures + 1).ppf(tail)
        high = Beta(self.y + 1, np.maximum(failures, 1)).isf(tail)
        return self.y / self.size, np.where(self.y > 0, low, 0), np.where(failures > 0, high, 1)

    def log_likelihood(self, eta: Array) -> Array:
        # Written so that neither a rate near 0 nor one near 1 loses digits.
        shared = self.size * np.log1p(np.exp(-abs(eta)))
        return np.where(eta < 0, self.y, self.y - self.size) * eta - shared

    def slopes(self, eta: Array) -> tuple[Array, Array]:
        p = special.expit(eta)
        q = special.expit(-eta)
        return self.y * q - (self.size - self.y) * p, self.size * p * q

    @staticmethod
    def _shapes(mode: Array, width: Array) -> tuple[Array, Array]:
        return (1 + np.exp(mode)) / width**2, (1 + np.exp(-mode)) / width**2

    def component(self, mode: float, width: float) -> Family:
        return self.family(*self._shapes(mode, width))

    def component_cdf(self, mode: Array, width: Array, eta: Array) -> Array:
        a, b = self._shapes(mode, width)
        low = eta < 0
        tail = special.betainc(np.where(low, a, b), np.where(low, b, a), special.expit(-abs(eta)))
        return np.where(low, tail, 1 - tail)

    def component_moments(self, mode: Array, width: Array, *, of_eta: bool) -> tuple[Array, Array]:
        a, b = self._shapes(mode, width)
        if of_eta:
            return special.psi(a) - special.psi(b), special.zeta(2, a) + special.zeta(2, b)
        return a / (a + b), a / (a + b) * b / (a + b) / (a + b + 1)


class CountStudies(Studies):
    support = POSITIVE
    kind = "rate"
    scale = "log"
    unit_sd = 1.0

    def default_hyperprior(self, heterogeneity_sd: float | None) -> Hyperprior:
        # A rate has a unit, so no fixed centre would do.
        pooled = np.log(max(self.y.sum(), 0.5) / self.size.sum())
        return self._about(pooled, heterogeneity_sd, 4)

    def rough_estimates(self) -> tuple[Array, Array]:
        return np.log((self.y + 0.5) / self.size), 1 / (self.y + 0.5)

    def own_intervals(self, level: float) -> tuple[Array, Array, Array]:
        tail = (1 - level) / 2
        low = np.where(self.y > 0, Gamma(np.maximum(self.y, 1), self.size).ppf(tail), 0)
        return self.y / self.size, low, Gamma(self.y + 1, self.size).isf(tail)

    def _expected(self, eta: Array) -> Array:
        return np.exp(np.minimum(eta + np.log(self.size), 300))

    def log_likelihood(self, eta: Array) -> Array:
        return self.y * (eta - self.rough_estimates()[0] + 1) - self._expected(eta)

    def slopes(self, eta: Array) -> tuple[Array, Array]:
        expected = self._expected(eta)
        return self.y - expected, expected

    def component(self, mode: float, width: float) -> Family:
        return self.family(width**-2, np.exp(-mode) / width**2)

    def component_cdf(self, mode: Array, width: Array, eta: Array) -> Array:
        return special.gammainc(width**-2, np.exp(eta - mode) / width**2)

    def component_moments(self, mode: Array, width: Array, *, of_eta: bool) -> tuple[Array, Array]:
        shape = width**-2
        if of_eta:
            return mode + special.psi(shape) - np.log(shape), special.zeta(2, shape)
        return np.exp(mode), (np.exp(mode) * width) ** 2

    def lacks_sd(self, heterogeneity_sd: float) -> bool:
        # The squared rate's mean grows as exp(2τ²), and τ's density falls as exp(−τ² / 2s²).
        # Where these cancel, it takes two studies with events to make the integral finite.
        with_events = int(np.count_nonzero(self.y))
        return heterogeneity_sd > 0.5 or (heterogeneity_sd == 0.5 and with_events < 2)


@dataclass(frozen=True, eq=False)
class NormalStudies(Studies):
    #: Without it, the unit of size is an estimate of the studies' average precision.
    data_sd: float | None

    support = REAL
    kind = "mean"
    scale = "outcome's own"

    @property
    def total_size(self) -> float:
        return float(np.sum((self.unit_sd / self.size) ** 2))

    @property
    def unit_sd(self) -> float:
        return float(self.data_sd or np.mean(self.size**-2) ** -0.5)

    def one_unit(self, prior: Family) -> Statistics:
        return prior.summary_statistics(estimate=0, se=self.unit_sd)

    def default_hyperprior(self, heterogeneity_sd: float | None) -> Hyperprior:
        if heterogeneity_sd is None and self.data_sd is None:
            raise InputError(
                "give heterogeneity_sd, on the scale of the estimates (0.5 is usual for log "
                "ratios), or data_sd, half of which is its default"
            )
        heterogeneity_sd = heterogeneity_sd or self.unit_sd / 2
        pooled = np.average(self.y, weights=(self.size.min() / self.size) ** 2)
        widest = max(self.unit_sd, heterogeneity_sd, float(np.ptp(self.y)))
        return Hyperprior(float(pooled), 100 * widest, heterogeneity_sd)

    def rough_estimates(self) -> tuple[Array, Array]:
        return self.y, self.size**2

    def own_intervals(self, level: float) -> tuple[Array, Array, Array]:
        reach = special.ndtri((1 + level) / 2) * self.size
        return self.y, self.y - reach, self.y + reach

    def log_likelihood(self, eta: Array) -> Array:
        return -(((eta - self.y) / self.size) ** 2) / 2

    def slopes(self, eta: Array) -> tuple[Array, Array]:
        return (self.y - eta) / self.size**2, self.size**-2

    def component(self, mode: float, width: float) -> Family:
        return self.family(mode, sd=width, data_sd=self.data_sd)

    def component_cdf(self, mode: Array, width: Array, eta: Array) -> Array:
        return special.ndtr((eta - mode) / width)

    def component_moments(self, mode: Array, width: Array, *, of_eta: bool) -> tuple[Array, Array]:
        return mode, width**2


def sizes(name: str, values: Array, y: Array) -> Array:
    """One positive size for each study."""
    return np.array(checks.rows(name, checks.positive(name, values), y))


def hyperprior_for(
    studies: Studies, centre: float | None, centre_sd: float | None, heterogeneity_sd: float | None
) -> Hyperprior:
    """Check the settings given, and fill in the others."""
    chosen = {}
    given = {"centre": centre, "centre_sd": centre_sd, "heterogeneity_sd": heterogeneity_sd}
    for name, value in given.items():
        if value is None:
            continue
        number = checks.real(name, value) if name == "centre" else checks.positive(name, value)
        if np.ndim(number):
            raise InputError(f"{name} must be one number, not {value!r:.60}")
        if studies.support is not REAL:
            rule = f"it is on the {studies.scale} scale, where the limit is 100"
            checks.require(abs(number) <= 100, name, number, rule)
        chosen[name] = float(number)
    return studies.default_hyperprior(chosen.get("heterogeneity_sd"))._replace(**chosen)
