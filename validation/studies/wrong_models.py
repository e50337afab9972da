"""Data that the prior's likelihood does not describe, built on each family's own simulator."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from conjugate import Family, InputError, checks
from conjugate.arrays import Array, Shape, Values
from conjugate.parameters import POSITIVE, REAL, UNIT_INTERVAL
from validation.core.settings import fraction
from validation.studies.grid import Point, parameter_values


def repeated(values: Values, shape: Shape) -> dict[str, Array]:
    return {name: np.broadcast_to(value, shape + np.shape(value)) for name, value in values.items()}


class WrongModel(ABC):
    @abstractmethod
    def simulate(
        self, point: Point, design: Values, size: int, rng: np.random.Generator
    ) -> dict[str, Array]:
        """``size`` data sets, as arguments for ``update``."""


@dataclass(frozen=True)
class HeavyTails(WrongModel):
    """Student t errors in place of normal ones, scaled to the same variance.

    Parameters
    ----------
    df
        The degrees of freedom, above 2.

    Examples
    --------
    >>> from conjugate import NormalKnownMean
    >>> from validation import study
    >>> wrong = HeavyTails(df=4)
    >>> result = study(NormalKnownMean(4, 1, 0), {"sigma2": 1}, 30, wrong_model=wrong, seed=1)
    >>> round(result.select(method="equal-tailed", measure="coverage")[0].estimate, 1)
    0.8
    """

    df: float

    def __post_init__(self) -> None:
        if not isinstance(self.df, Real) or not 2 < float(self.df) < math.inf:
            raise InputError(f"df is {self.df!r}, but must exceed 2 for the variance to exist")
        object.__setattr__(self, "df", np.asarray(self.df).item())

    def simulate(
        self, point: Point, design: Values, size: int, rng: np.random.Generator
    ) -> dict[str, Array]:
        noise = _StudentNoise(rng, self.df)
        data = point.prior.simulate(repeated(point.truth, (size,)), point.n, noise, **design)
        if not noise.used:
            raise InputError(
                f"HeavyTails replaces normal errors, and the data of {point.name} have none. "
                "Use Overdispersion or Outliers"
            )
        return data


class _StudentNoise(np.random.Generator):
    def __init__(self, rng: np.random.Generator, df: float) -> None:
        super().__init__(rng.bit_generator)
        self.df, self.used = df, False

    def standard_normal(self, size: Any = None, *args: Any, **kwargs: Any) -> Any:
        self.used = True
        return self.standard_t(self.df, size) * math.sqrt(1 - 2 / self.df)


class _OwnParameters(WrongModel):
    """Each observation follows the likelihood, at parameter values of its own."""

    @abstractmethod
    def vary(
        self, point: Point, design: Values, shape: Shape, rng: np.random.Generator
    ) -> dict[str, Array]:
        """The parameters that differ from the truth, with ``shape`` in front."""

    def simulate(
        self, point: Point, design: Values, size: int, rng: np.random.Generator
    ) -> dict[str, Array]:
        prior, n = point.prior, point.n
        cycles = {name: np.atleast_1d(value) for name, value in design.items()}
        period, groups = min(n, math.lcm(*map(len, cycles.values()))), []
        for phase in range(period):
            row = {name: value[[phase % len(value)]] for name, value in cycles.items()}
            shape = (size, len(range(phase, n, period)))
            values = repeated(point.truth, shape) | self.vary(point, design, shape, rng)
            groups.append(prior.simulate(values, 1, rng, **row))
        one, data = _plain(prior, point, design, 1), _plain(prior, point, design, n)
        order = np.argsort(np.argsort(np.arange(n) % period, kind="stable"))
        # What gained the two leading axes is an outcome; the rest is the design.
        for name in [name for name in data if groups[0][name].ndim > one[name].ndim]:
            rows = np.concatenate([group[name] for group in groups], axis=1)[:, order]
            kept_by_row = len(one[name]) == 1
            data[name] = rows[:, :, 0] if kept_by_row else rows.sum(1)
        return data


def _plain(prior: Family, point: Point, design: Values, n: int) -> dict[str, Array]:
    return prior.simulate(point.truth, n, np.random.default_rng(0), **design)


@dataclass(frozen=True)
class Outliers(_OwnParameters):
    """With probability ``share``, an observation comes from the parameter values ``at``.

    Parameters
    ----------
    share
        At most 0.5.
    at
        Values for some of the parameters; the others stay at the truth.

    Examples
    --------
    >>> from conjugate import GammaPoisson
    >>> from validation import study
    >>> wrong = Outliers(0.1, at={"theta": 14})
    >>> result = study(GammaPoisson(2, 0.5), {"theta": 4}, 30, wrong_model=wrong, seed=1)
    >>> round(result.select(method="frequentist", measure="bias")[0].estimate, 1)
    1.0
    """

    share: float
    at: Mapping[str, Any]

    def __post_init__(self) -> None:
        fraction("share", self.share, 0.5)
        if not isinstance(self.at, Mapping) or not self.at:
            raise InputError(f"at must be like {{'theta': 160}}, not {self.at!r:.60}")
        listed = {name: checks.real(name, value).tolist() for name, value in self.at.items()}
        object.__setattr__(self, "at", listed)

    def vary(
        self, point: Point, design: Values, shape: Shape, rng: np.random.Generator
    ) -> dict[str, Array]:
        parameters = {parameter.name: parameter for parameter in point.prior.parameters}
        stray, values = rng.random(shape) < self.share, {}
        for name, given in self.at.items():
            if name not in parameters:
                raise InputError(f"Outliers: {name!r} is not one of {', '.join(parameters)}")
            value, *others = parameter_values(parameters[name], given)
            if others:
                raise InputError(f"Outliers takes one value of {name}, not {given!r:.60}")
            chosen = stray.reshape(shape + (1,) * value.ndim)
            values[name] = np.where(chosen, value, point.truth[name])
        return values


@dataclass(frozen=True)
class Overdispersion(_OwnParameters):
    """The first parameter varies between observations, about its true value, with this ``sd``.

    It is normal, gamma, beta or Dirichlet, as its support requires.

    Parameters
    ----------
    sd
        For a Dirichlet, that of the first category.

    Examples
    --------
    >>> from conjugate import GammaPoisson
    >>> from validation import study
    >>> wrong = Overdispersion(sd=2)
    >>> result = study(GammaPoisson(2, 0.5), {"theta": 4}, 30, wrong_model=wrong, seed=1)
    >>> round(result.select(method="equal-tailed", measure="coverage")[0].estimate, 2)
    0.84
    """

    sd: float

    def __post_init__(self) -> None:
        if np.ndim(checks.positive("sd", self.sd)):
            raise InputError(f"sd must be one number, not {self.sd!r:.60}")

    def vary(
        self, point: Point, design: Values, shape: Shape, rng: np.random.Generator
    ) -> dict[str, Array]:
        parameter = point.prior.parameters[0]
        name, mean, support = parameter.name, point.truth[parameter.name], parameter.support
        if support is REAL:
            return {name: rng.normal(mean, self.sd, shape + parameter.shape)}
        if support is POSITIVE:
            draws = rng.gamma((mean / self.sd) ** 2, self.sd**2 / mean, shape)
            return {name: support.interior(draws)}
        largest = {key: np.max(value) for key, value in design.items()}
        if not np.any(point.prior.predictive(**largest).sf(1.0) > 0):
            raise InputError(
                "an observation of one trial cannot be overdispersed; give the design more trials"
            )
        first = np.ravel(mean)[0]
        limit = math.sqrt(first * (1 - first))
        if self.sd >= limit:
            raise InputError(f"sd is {self.sd}, but must be below {limit:.4g} at {name} = {first}")
        weight = (limit / self.sd) ** 2 - 1
        if support is UNIT_INTERVAL:
            return {name: support.interior(rng.beta(weight * mean, weight * (1 - mean), shape))}
        return {name: rng.dirichlet(weight * mean, shape)}
