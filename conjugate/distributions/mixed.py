"""A weighted mixture of distributions."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from conjugate.arrays import Array, Floats, Numbers, Shape, last_axis, stack_last
from conjugate.distributions.base import Distribution, Inverted
from conjugate.distributions.discrete import count_quantile
from conjugate.distributions.special import log_sum_exp

_MOST_LANDMARKS = 2000
_WORTH_A_TABLE = 100
# With more points than this, a call for each component costs no more, and takes less memory.
_FEW_POINTS = 500


@dataclass(frozen=True, eq=False)
class Mixed(Inverted):
    """A weighted mixture of distributions with one support.

    Parameters
    ----------
    log_weights : ndarray, shape (..., components)
        The logs of weights that sum to 1.
    components : tuple of Distribution

    Examples
    --------
    >>> from conjugate.distributions import Normal
    >>> two_peaks = Mixed(np.log([0.5, 0.5]), (Normal(-5.0, 1.0), Normal(5.0, 1.0)))
    >>> two_peaks.hdr(0.95).round(2).tolist()
    [[-6.96, -3.04], [3.04, 6.96]]
    """

    log_weights: Floats
    components: tuple[Distribution, ...]

    def __post_init__(self) -> None:
        for flag in ("discrete", "exact"):
            object.__setattr__(self, flag, getattr(self.components[0], flag))

    @cached_property
    def shape(self) -> Shape:
        shapes = {component.shape for component in self.components}
        return np.broadcast_shapes(self.log_weights.shape[:-1], *shapes)

    @cached_property
    def _stacked(self) -> Distribution | None:
        """The components as one distribution with a last axis, if all they hold is arrays."""
        kind = type(self.components[0])
        names = [field.name for field in fields(kind)]
        alike = all(type(component) is kind for component in self.components)
        values = [getattr(self.components[0], name) for name in names]
        if not alike or not all(isinstance(v, np.ndarray | np.number | float) for v in values):
            return None
        return kind(*(stack_last([getattr(c, name) for c in self.components]) for name in names))

    def _each(self, method: str, *x: Array, **options: bool) -> Array:
        """What a method gives for each component, on a last axis."""
        points = np.broadcast(np.broadcast_to(0, self.shape), *x).size
        if points <= _FEW_POINTS and self._stacked:
            return getattr(self._stacked, method)(*map(last_axis, x), **options)
        return stack_last(
            [getattr(component, method)(*x, **options) for component in self.components]
        )

    def _average(self, values: Array) -> Array:
        # A component of weight 0 must not pass on an infinite moment.
        values = np.where(self.log_weights > -np.inf, values, 0.0)
        weights = np.where(np.isfinite(values), np.exp(self.log_weights), 1.0)
        return (weights * values).sum(-1)

    def log_terms(self, x: Array) -> Array:
        """The log of each component's weight times its density at ``x``, on a last axis."""
        log_density = self._each("logpdf", x)
        return self.log_weights + np.where(self.log_weights > -np.inf, log_density, 0.0)

    def support(self) -> tuple[Floats, Floats]:
        return self.components[0].support()

    def mean(self) -> Floats:
        return self._average(self._each("mean"))

    def var(self) -> Floats:
        mean = self.mean()
        centre = np.where(np.isinf(mean), 0.0, mean)
        return self._average(self._each("var") + (self._each("mean") - last_axis(centre)) ** 2)

    def logpdf(self, x: Numbers) -> Floats:
        return log_sum_exp(self.log_terms(x))

    def pmf(self, x: Numbers) -> Floats:
        """The probability of exactly ``x``, for a mixture of counts."""
        return self.pdf(x)

    def logpmf(self, x: Numbers) -> Floats:
        """The log of ``pmf``."""
        return self.logpdf(x)

    def slope(self, x: Numbers) -> Floats:
        terms = self.log_terms(x)
        shares = np.exp(terms - log_sum_exp(terms)[..., None])
        return np.where(shares > 0, shares * self._each("slope", x), 0.0).sum(-1)

    def _tail(self, x: Array, *, upper: bool) -> Array:
        return np.minimum(self._average(self._each("sf" if upper else "cdf", x)), 1)

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        if self.discrete:
            return count_quantile(self, q, upper=upper)
        q = np.broadcast_to(q, np.broadcast_shapes(np.shape(q), self.shape))
        if self.shape or q.size < _WORTH_A_TABLE:
            return self.invert(q, *self._bracket(q, upper=upper), upper=upper)
        # Many quantiles are bracketed more quickly, and more tightly, by a table of the tail.
        table = thinned(self.landmarks(), _WORTH_A_TABLE)
        rising = -self.sf(table) if upper else self.cdf(table)
        above = np.searchsorted(np.maximum.accumulate(rising), -q if upper else q)
        ends = table[np.clip([above - 1, above], 0, len(table) - 1)]
        if (outside := ((above == 0) | (above == len(table))) & (q > 0)).any():
            ends[:, outside] = self._bracket(q[outside], upper=upper)
        return self.invert(q, *ends, upper=upper)

    def _bracket(self, q: Array, *, upper: bool) -> Array:
        each = self._each("_bracket", q, upper=upper)
        low, high = np.where(self.log_weights > -np.inf, each, np.nan)
        return np.stack([np.fmin.reduce(low, -1), np.fmax.reduce(high, -1)])

    def landmarks(self) -> Floats:
        return self._landmarks

    @cached_property
    def _landmarks(self) -> Array:
        shape = self.shape
        if not shape and self._stacked:
            return thinned(self._stacked.landmarks().ravel(), _MOST_LANDMARKS)
        each = [np.moveaxis(component.landmarks(), 0, -1) for component in self.components]
        points = np.concatenate([np.broadcast_to(p, (*shape, p.shape[-1])) for p in each], -1)
        return thinned(np.moveaxis(points, -1, 0), _MOST_LANDMARKS)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        chosen = choose_components(self.log_weights, shape, rng)
        values = np.empty(shape)
        for index, component in enumerate(self.components):
            np.copyto(values, component.draw(shape, rng), where=chosen == index)
        return values[()]


def thinned(points: Array, most: int) -> Array:
    """Sorted along the first axis, and evenly thinned, so that work grows as the components do."""
    kept = np.linspace(0, len(points) - 1, min(len(points), most))
    return np.sort(points, axis=0)[kept.round().astype(int)]


def choose_components(log_weights: Array, shape: Shape, rng: np.random.Generator) -> Array:
    edges = np.exp(log_weights).cumsum(-1)
    return (rng.random((*shape, 1)) * edges[..., -1:] >= edges).sum(-1)
