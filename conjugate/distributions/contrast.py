"""Compare two independent variables by their difference, their ratio or their odds ratio.

Each is a difference on some scale. ``subtract`` integrates any two distributions through their
quantiles, and keeps the digits of a tiny probability. Searches over priors and over outcomes need
thousands of probabilities between betas, gammas or t's, so here are two rules without quantiles.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import ClassVar

import numpy as np
from scipy import special

from conjugate.arrays import Array, Floats, Numbers, Shape
from conjugate.distributions import Beta, Distribution, Gamma, Normal, StudentT, subtract
from conjugate.distributions.base import Inverted
from conjugate.distributions.quadrature import panels
from conjugate.distributions.rescaled import Exponentiated
from conjugate.distributions.roots import find_root
from conjugate.distributions.scales import Scale, mean_of_power, on_scale, parts
from conjugate.parameters import POSITIVE, REAL, UNIT_INTERVAL, Support

#: Where panels are cut, in sds from the peak of a logit or a log.
_HALF = np.array([1, 2, 3, 4.5, 7, 11, 17, 28, 50])
_CUTS = np.r_[-_HALF[::-1], 0, _HALF]
#: Nodes of the quick rule, in sds from the peak. They spread out to follow exponential tails.
_EVEN = np.linspace(-9.6, 9.6, 64)
_SCORES, _STRETCH = 4 * np.sinh(_EVEN / 4), np.cosh(_EVEN / 4)


def exact_gap(first: Distribution, second: Distribution | None, scale: Scale) -> Distribution:
    """first − second on the scale, or first alone."""
    if second is None:
        return on_scale(first, scale)
    return subtract(on_scale(first, scale), on_scale(second, scale))


def gap(first: Distribution, second: Distribution | None, scale: Scale) -> Distribution:
    """The same, but far quicker, with probabilities that are good to 1e-6 at the worst."""
    if second is None or not all(_takes_panels(each) for _, each in parts(first) + parts(second)):
        return exact_gap(first, second, scale)
    return _Gap(first, second, scale, on_scale(first, scale), on_scale(second, scale))


def _takes_panels(part: Distribution) -> bool:
    if isinstance(part, StudentT):
        return bool(np.all(part.df > 2))
    return isinstance(part, Beta | Gamma)


def ratio(first: Distribution, second: Distribution | None, scale: Scale) -> Distribution:
    """The exponential of ``gap``."""
    logged = gap(first, second, scale)
    moments = [mean_of_power(first, scale, power) for power in (1, 2)]
    if second is not None:
        moments = [own * mean_of_power(second, scale, -i) for i, own in enumerate(moments, 1)]
    return Exponentiated(logged, *moments)


@dataclass(frozen=True, eq=False)
class _Gap(Inverted):
    _noise: ClassVar[float] = 1e-9

    first: Distribution
    second: Distribution
    scale: Scale
    scaled_first: Distribution
    scaled_second: Distribution

    @property
    def shape(self) -> Shape:
        return np.broadcast_shapes(self.first.shape, self.second.shape)

    def support(self) -> tuple[Floats, Floats]:
        (a, b), (c, d) = self.scaled_first.support(), self.scaled_second.support()
        return a - d, b - c

    def mean(self) -> Floats:
        return self.scaled_first.mean() - self.scaled_second.mean()

    def var(self) -> Floats:
        return self.scaled_first.var() + self.scaled_second.var()

    def _summed(self, x: Array, *, density: bool) -> Array:
        total = np.zeros(np.broadcast_shapes(self.shape, np.shape(x)))
        for weight, one, other in _pairs(self.first, self.second):
            total += weight * _by_panels(one, other, self.scale, x, density=density)
        return total[()]

    def logpdf(self, x: Numbers) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self._summed(x, density=True))

    def slope(self, x: Numbers) -> Floats:
        step = 1e-4 * self.std()
        return (self.logpdf(x + step) - self.logpdf(x - step)) / (2 * step)

    def _tail(self, x: Array, *, upper: bool) -> Array:
        if upper:
            return gap(self.second, self.first, self.scale).cdf(-np.asarray(x, float))
        return self._summed(x, density=False).clip(0, 1)

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        score = special.ndtri(np.clip(q, 1e-12, 1 - 1e-12)) * (-1 if upper else 1)
        mean, sd = self.mean(), self.std()
        # By Chebyshev's inequality.
        reach = sd / np.sqrt(special.ndtr(-abs(score)))
        low, high = (np.clip(mean + side * reach, *self.support()) for side in (-1, 1))

        def excess(x: Array) -> tuple[Array, Array]:
            own = special.ndtri(self.cdf(x))
            return own - score, self.pdf(x) / Normal(0.0, 1.0).pdf(own)

        start = np.clip(mean + score * sd, (mean + 9 * low) / 10, (mean + 9 * high) / 10)
        root = find_root(excess, low, high, start, 1e-5 * sd)
        # Beside a pole, a tiny step is no sign of being close.
        if np.all(abs(special.ndtri(self.cdf(root)) - score) < 1e-6):
            return root[()]
        return self.invert(q, low, high, upper=upper)

    def landmarks(self) -> Floats:
        z = np.linspace(-6, 6, 25).reshape((-1,) + (1,) * len(self.shape))
        pairs = _pairs(self.scaled_first, self.scaled_second)
        points = [a.mean() - b.mean() + z * np.sqrt(a.var() + b.var()) for _, a, b in pairs]
        low, high = self.support()
        return np.sort(np.concatenate(points), axis=0).clip(low + 1e-9, high - 1e-9)

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return self.scaled_first.draw(shape, rng) - self.scaled_second.draw(shape, rng)


def _pairs(
    first: Distribution, second: Distribution
) -> Iterator[tuple[Array, Distribution, Distribution]]:
    """Of components, with their joint weight, if that is ever large enough to matter."""
    for first_weight, one in parts(first):
        for second_weight, other in parts(second):
            if not np.all(first_weight * second_weight < 1e-13):
                yield first_weight * second_weight, one, other


def _support(distribution: Distribution) -> Support:
    if isinstance(distribution, StudentT):
        return REAL
    return UNIT_INTERVAL if isinstance(distribution, Beta) else POSITIVE


def _cuts(distribution: Distribution, axes: int) -> Array:
    """On the logit or log scale. With a shape below 1, a power law runs up to the same bend."""
    scores = _CUTS.reshape((-1,) + (1,) * axes)
    if isinstance(distribution, StudentT):
        return distribution.loc + distribution.scale * 6 * np.sinh(scores / 6)
    shapes = ("a", "b") if isinstance(distribution, Beta) else ("a",)
    bell = replace(distribution, **{k: np.maximum(getattr(distribution, k), 1) for k in shapes})
    support = _support(bell)
    cuts = support.unconstrain(bell.mean()) + _width(bell, support) * scores
    # Nearer to 1 than this, floats are too coarse.
    return np.minimum(cuts, 20) if support is UNIT_INTERVAL else cuts


@np.errstate(all="ignore")
def _by_panels(
    first: Distribution, second: Distribution, scale: Scale, bound: Array, *, density: bool
) -> Array:
    """P(first − second ≤ bound), or the density there, on panels that resolve both of them."""
    shape = np.broadcast_shapes(first.shape, second.shape, np.shape(bound))
    support, on = _support(second), scale.support
    own = np.broadcast_to(_cuts(second, len(shape)), (len(_CUTS), *shape))
    theirs = on.constrain(on.unconstrain(support.constrain(_cuts(first, len(shape)))) - bound)
    theirs = np.clip(support.unconstrain(support.interior(theirs)), own[0], own[-1])
    free, widths = panels(np.sort(np.concatenate([own, theirs]), axis=0), 7)
    x = support.constrain(free)
    masses = widths * np.exp(second.logpdf(x) + support.log_jacobian(x))

    def value(x: Array) -> Array:
        at = on.unconstrain(x) + bound
        return on_scale(first, scale).pdf(at) if density else first.cdf(on.constrain(at))

    total = np.nansum(masses * np.nan_to_num(value(x), posinf=0), axis=0)
    # What lies beyond the panels counts as if on their ends, unless that could matter.
    lowest, highest = support.constrain(own[0]), support.constrain(own[-1])
    below, above = second.cdf(lowest), 1 - second.cdf(highest)
    at_ends = value(np.stack(np.broadcast_arrays(lowest, highest, *second.support())))
    total = np.array(total + np.nan_to_num(below * at_ends[0] + above * at_ends[1], posinf=0))
    error = below * abs(at_ends[0] - at_ends[2]) + above * abs(at_ends[1] - at_ends[3])
    if np.any(rows := (below + above > 1e-8) & ~(error < 1e-8)):
        exact = exact_gap(_some(first, rows), _some(second, rows), scale)
        total[rows] = (exact.pdf if density else exact.cdf)(np.broadcast_to(bound, shape)[rows])
    return total


def _some(distribution: Distribution, rows: Array) -> Distribution:
    whole = {field.name: getattr(distribution, field.name) for field in fields(distribution)}
    return replace(
        distribution, **{k: np.broadcast_to(v, rows.shape)[rows] for k, v in whole.items()}
    )


@np.errstate(all="ignore")
def quick_exceedance(
    first: Distribution, second: Distribution, scale: Scale, bound: float
) -> tuple[Array, Array]:
    """P(first − second > bound on the scale), and a generous estimate of its error.

    This takes 64 evaluations of a CDF, a quarter as many as ``gap``. It is as exact
    for bell-shaped distributions, and the error says when they are not.
    """
    probability, error = 0.0, 0.0
    for weight, one, other in _pairs(first, second):
        each, own_error = _quick_pair(one, other, scale, bound)
        probability = probability + weight * each
        error = error + weight * np.minimum(own_error, 1)
    return probability, error


def _quick_pair(
    first: Distribution, second: Distribution, scale: Scale, bound: float
) -> tuple[Array, Array]:
    if np.median(_width(first, scale.support) / _width(second, scale.support)) < 1:
        below, error = _average_tail(second, first, scale, -bound)
        return 1 - below, error
    return _average_tail(first, second, scale, bound)


def _width(distribution: Distribution, support: Support) -> Array:
    return distribution.std() / np.exp(support.log_jacobian(distribution.mean()))


def _average_tail(
    wide: Distribution, narrow: Distribution, scale: Scale, bound: float
) -> tuple[Array, Array]:
    """By the trapezoid rule over the narrower distribution, on its logit or log scale."""
    support = _support(narrow)
    axes = (-1,) + (1,) * max(len(wide.shape), len(narrow.shape))
    # The mean of a beta or a gamma is where the density of its logit or log peaks.
    free = support.unconstrain(narrow.mean()) + _width(narrow, support) * _SCORES.reshape(axes)
    x = support.interior(support.constrain(free))
    masses = np.exp(narrow.logpdf(x) + support.log_jacobian(x)) * _STRETCH.reshape(axes)
    masses *= _width(narrow, support) * (_EVEN[1] - _EVEN[0])
    # SciPy's upper tail of a beta takes many times as long as its lower one.
    terms = masses * (1 - wide.cdf(scale.support.constrain(scale.support.unconstrain(x) + bound)))
    # The rule's error comes from ripples finer than its steps. Those just coarser bound them.
    ripple = abs(np.fft.rfft(terms, axis=0)[-4:]).max(0)
    error = 2 * ripple + 2 * abs(masses.sum(0) - 1) + masses[0] + masses[-1]
    return np.nan_to_num(terms.sum(0)).clip(0, 1), np.nan_to_num(error, nan=1.0)
