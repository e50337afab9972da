"""The distribution of the difference between two independent variables."""

from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array, Shape, stack_last
from conjugate.distributions.base import Distribution, Inverted
from conjugate.distributions.mixed import Mixed
from conjugate.distributions.quadrature import expect_shifted
from conjugate.distributions.symmetric import Normal


def subtract(first: Distribution, second: Distribution) -> Distribution:
    """first − second: in closed form for normals, and by quadrature otherwise."""
    if isinstance(first, Mixed) or isinstance(second, Mixed):
        pairs = [(v + w, subtract(a, b)) for v, a in _parts(first) for w, b in _parts(second)]
        return Mixed(stack_last([w for w, _ in pairs]), tuple(part for _, part in pairs))
    if isinstance(first, Normal) and isinstance(second, Normal):
        return Normal(first.loc - second.loc, np.hypot(first.scale, second.scale))
    return Difference(first, second)


def _parts(distribution: Distribution) -> list[tuple[Array, Distribution]]:
    if isinstance(distribution, Mixed):
        weights = np.moveaxis(distribution.log_weights, -1, 0)
        return list(zip(weights, distribution.components, strict=True))
    return [(0.0, distribution)]


@dataclass(frozen=True, eq=False)
class Difference(Inverted):
    first: Distribution
    second: Distribution

    @property
    def shape(self) -> Shape:
        return np.broadcast_shapes(self.first.shape, self.second.shape)

    def support(self) -> tuple[Array, Array]:
        (a, b), (c, d) = self.first.support(), self.second.support()
        return a - d, b - c

    def mean(self) -> Array:
        with np.errstate(invalid="ignore"):
            return self.first.mean() - self.second.mean()

    def var(self) -> Array:
        return self.first.var() + self.second.var()

    def logpdf(self, x: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(expect_shifted(self.first.pdf, self.second, self.first, x))

    def slope(self, x: Array) -> Array:
        step = 1e-5 * sum(part.isf(0.25) - part.ppf(0.25) for part in (self.first, self.second))
        return (self.logpdf(x + step) - self.logpdf(x - step)) / (2 * step)

    def cdf(self, x: Array) -> Array:
        return np.minimum(expect_shifted(self.first.cdf, self.second, self.first, x), 1)

    def sf(self, x: Array) -> Array:
        return np.minimum(expect_shifted(self.first.sf, self.second, self.first, x), 1)

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        q = np.asarray(q, float)
        below, above = (1 - q, q) if upper else (q, 1 - q)
        # By the union bound, the quantile lies between these.
        low = self.first.ppf(below / 2) - self.second.isf(below / 2)
        high = self.first.isf(above / 2) - self.second.ppf(above / 2)
        return self.invert(q, low, high, upper=upper)

    def landmarks(self) -> Array:
        z = np.linspace(-4.5, 4.5, 18).reshape((-1,) + (1,) * len(self.shape))
        return self.first.at_score(z) - self.second.at_score(-z)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        return self.first.draw(shape, rng) - self.second.draw(shape, rng)
