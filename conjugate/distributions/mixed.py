"""A weighted mixture of distributions."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array, Shape, stack_last
from conjugate.distributions.base import Distribution, Inverted
from conjugate.distributions.discrete import count_quantile
from conjugate.special import log_sum_exp

_MOST_LANDMARKS = 2000


@dataclass(frozen=True, eq=False)
class Mixed(Inverted):
    """``log_weights`` has the components on its last axis."""

    log_weights: Array
    components: tuple[Distribution, ...]

    def __post_init__(self) -> None:
        for flag in ("discrete", "exact"):
            object.__setattr__(self, flag, getattr(self.components[0], flag))

    @property
    def shape(self) -> Shape:
        shapes = {component.shape for component in self.components}
        return np.broadcast_shapes(self.log_weights.shape[:-1], *shapes)

    def _each(self, quantity: Callable[[Distribution], Array]) -> Array:
        return stack_last([quantity(component) for component in self.components])

    def _average(self, values: Array) -> Array:
        # A component of weight 0 must not pass on an infinite moment.
        values = np.where(self.log_weights > -np.inf, values, 0.0)
        weights = np.where(np.isfinite(values), np.exp(self.log_weights), 1.0)
        return (weights * values).sum(-1)

    def log_terms(self, x: Array) -> Array:
        log_density = self._each(lambda component: component.logpdf(x))
        return self.log_weights + np.where(self.log_weights > -np.inf, log_density, 0.0)

    def support(self) -> tuple[Array, Array]:
        return self.components[0].support()

    def mean(self) -> Array:
        return self._average(self._each(lambda component: component.mean()))

    def var(self) -> Array:
        mean = self.mean()
        centre = np.where(np.isinf(mean), 0.0, mean)
        return self._average(self._each(lambda c: c.var() + (c.mean() - centre) ** 2))

    def logpdf(self, x: Array) -> Array:
        return log_sum_exp(self.log_terms(x))

    def pmf(self, x: Array) -> Array:
        return self.pdf(x)

    def logpmf(self, x: Array) -> Array:
        return self.logpdf(x)

    def slope(self, x: Array) -> Array:
        terms = self.log_terms(x)
        shares = np.exp(terms - log_sum_exp(terms)[..., None])
        return np.where(shares > 0, shares * self._each(lambda c: c.slope(x)), 0.0).sum(-1)

    def cdf(self, x: Array) -> Array:
        return np.minimum(self._average(self._each(lambda component: component.cdf(x))), 1)

    def sf(self, x: Array) -> Array:
        return np.minimum(self._average(self._each(lambda component: component.sf(x))), 1)

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        if self.discrete:
            return count_quantile(self, q, upper=upper)
        each = self._each(lambda component: component.isf(q) if upper else component.ppf(q))
        each = np.where(self.log_weights > -np.inf, each, np.nan)
        low, high = np.nanmin(each, -1), np.nanmax(each, -1)
        # One very vague component can put its own quantile past the largest float.
        high = np.where(np.isfinite(low), np.minimum(high, 1e300), high)
        return self.invert(q, low, high, upper=upper)

    def landmarks(self) -> Array:
        shape = self.shape
        each = [np.moveaxis(component.landmarks(), 0, -1) for component in self.components]
        points = np.concatenate([np.broadcast_to(p, (*shape, p.shape[-1])) for p in each], -1)
        points = np.moveaxis(np.sort(points, axis=-1), -1, 0)
        kept = np.linspace(0, len(points) - 1, min(len(points), _MOST_LANDMARKS))
        return points[kept.round().astype(int)]

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        chosen = choose_components(self.log_weights, shape, rng)
        values = np.empty(shape)
        for index, component in enumerate(self.components):
            np.copyto(values, component.draw(shape, rng), where=chosen == index)
        return values[()]


def choose_components(log_weights: Array, shape: Shape, rng: np.random.Generator) -> Array:
    edges = np.exp(log_weights).cumsum(-1)
    return (rng.random((*shape, 1)) * edges[..., -1:] >= edges).sum(-1)
