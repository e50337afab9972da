"""A marginal with no closed form, estimated from exact draws."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import ClassVar

import numpy as np

from conjugate import checks
from conjugate.arrays import Array, Floats, Numbers, Shape
from conjugate.distributions.base import FARTHEST, SinglePeaked

DRAWS = 200_000
# The density is the slope of the CDF across this much probability on each side.
_WINDOW = 0.02


@dataclass(frozen=True, eq=False)
class Sampled(SinglePeaked):
    """A distribution with no closed form, estimated from 200,000 exact draws of a fixed seed.

    Parameters
    ----------
    exact_mean, exact_var : ndarray
        These two are not estimated.
    drawer : callable
        Takes a shape and a generator, and returns exact draws.

    Examples
    --------
    >>> uniform = Sampled(0.5, 1 / 12, lambda shape, rng: rng.random(shape))
    >>> print(f"{uniform.ppf(0.3):.2f}", uniform.exact)
    0.30 False
    """

    exact: ClassVar[bool] = False

    exact_mean: Floats
    exact_var: Floats
    drawer: Callable[[Shape, np.random.Generator], Floats] = field(repr=False)

    @property
    def shape(self) -> Shape:
        return np.broadcast_shapes(np.shape(self.exact_mean), np.shape(self.exact_var))

    @cached_property
    def _sorted(self) -> Array:
        draws = self.draw((DRAWS, *self.shape), np.random.default_rng(0))
        return np.sort(np.clip(draws, -FARTHEST, FARTHEST), axis=0)

    def _interpolate(self, values: Array, *, to_probability: bool) -> Array:
        values = np.broadcast_to(values, np.broadcast_shapes(np.shape(values), self.shape))
        result = np.empty(values.shape)
        for index in np.ndindex(self.shape):
            at, draws = (..., *index), self._sorted[(slice(None), *index)]
            table = (draws, _levels()) if to_probability else (_levels(), draws)
            result[at] = np.interp(values[at], *table)
        return result[()]

    def mean(self) -> Floats:
        return self.exact_mean

    def var(self) -> Floats:
        return self.exact_var

    def mode(self) -> Floats:
        return sum(self.hdi(0.2)) / 2

    def logpdf(self, x: Numbers) -> Floats:
        q = self.cdf(x)
        reach = np.minimum(_WINDOW, np.minimum(q, 1 - q) / 3)
        with np.errstate(divide="ignore", invalid="ignore"):
            density = 2 * reach / (self.ppf(q + reach) - self.ppf(q - reach))
            return np.log(np.where(reach > 0, density, 0.0))[()]

    def cdf(self, x: Numbers) -> Floats:
        return self._interpolate(x, to_probability=True)

    def sf(self, x: Numbers) -> Floats:
        return 1 - self.cdf(x)

    def ppf(self, q: Numbers) -> Floats:
        return _unclipped(self._interpolate(q, to_probability=False))

    def isf(self, q: Numbers) -> Floats:
        return self.ppf(np.subtract(1, q))

    def hdi(self, probability: float = 0.95) -> tuple[Floats, Floats]:
        inside = int(checks.probability("probability", probability) * DRAWS)
        lows, highs = self._sorted[: DRAWS - inside], self._sorted[inside:]
        best = (highs - lows).argmin(0)[None]
        low, high = (np.take_along_axis(ends, best, 0)[0] for ends in (lows, highs))
        return _unclipped(low), _unclipped(high)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return self.drawer(shape, rng)


@cache
def _levels() -> Array:
    return np.linspace(0, 1, DRAWS)


def _unclipped(x: Array) -> Array:
    return np.where(abs(x) >= FARTHEST, np.copysign(np.inf, x), x)[()]
