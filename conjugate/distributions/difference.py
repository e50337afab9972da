"""The distribution of the difference between two independent variables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import ClassVar

import numpy as np

from conjugate.arrays import Array, Floats, Numbers, Shape, stack_last
from conjugate.distributions.base import Distribution, Inverted
from conjugate.distributions.beta import Beta
from conjugate.distributions.mixed import Mixed
from conjugate.distributions.quadrature import expect_shifted, panels
from conjugate.distributions.special import log_sum_exp
from conjugate.distributions.symmetric import Normal, StudentT

_MOST_PAIRS = 16
# Nearer to 0 than this, and further than its inverse, every tail is a pure power law.
_SPECK = 1e-280
_LADDER = 10.0 ** np.array([-15, -10, -7, -5, -3, -2, -1, 0, 1, 2, 3, 5, 7, 10, 15])

#: A component's log weight and distribution.
type _Part = tuple[Array, Distribution]


def subtract(first: Distribution, second: Distribution) -> Distribution:
    """The distribution of one variable minus an independent other.

    Parameters
    ----------
    first, second : Distribution
        Continuous distributions. Normals give a closed form, and the rest are integrated.

    Examples
    --------
    >>> print(f"{subtract(Beta(3, 1), Beta(1, 1)).sf(0):.4f}")
    0.7500
    """
    if isinstance(first, Mixed) or isinstance(second, Mixed):
        pairs = _pairs(_parts(first), _parts(second))
        return Mixed(stack_last([w for w, _ in pairs]), tuple(part for _, part in pairs))
    if isinstance(first, Normal) and isinstance(second, Normal):
        return Normal(first.loc - second.loc, np.hypot(first.scale, second.scale))
    return Difference(first, second)


def _pairs(ours: list[_Part], theirs: list[_Part]) -> list[_Part]:
    """The difference of each pair of components. Of many, the smooth ones are taken together."""
    many = len(ours) * len(theirs) > _MOST_PAIRS
    mine = [many and _smooth(part) for part in ours]
    yours = [many and _smooth(part) for part in theirs]
    pairs = [
        (v + w, subtract(a, b))
        for (v, a), a_is_smooth in zip(ours, mine, strict=True)
        for (w, b), b_is_smooth in zip(theirs, yours, strict=True)
        if not (a_is_smooth and b_is_smooth)
    ]
    if any(mine) and any(yours):
        v, first = _pooled(list(compress(ours, mine)))
        w, second = _pooled(list(compress(theirs, yours)))
        pairs.append((v + w, _SmoothDifference(first, second)))
    return pairs


def _smooth(part: _Part) -> bool:
    log_weight, distribution = part
    if np.shape(log_weight) or distribution.shape or isinstance(distribution, Normal):
        return False
    return bool(distribution.exact and log_weight > -np.inf and min(distribution.tail_powers()) > 1)


def _pooled(parts: list[_Part]) -> _Part:
    log_weights = np.array([log_weight for log_weight, _ in parts])
    total = log_sum_exp(log_weights)
    return total, Mixed(log_weights - total, tuple(component for _, component in parts))


def _parts(distribution: Distribution) -> list[_Part]:
    if isinstance(distribution, Mixed):
        weights = np.moveaxis(distribution.log_weights, -1, 0)
        return list(zip(weights, distribution.components, strict=True))
    return [(0.0, distribution)]


@dataclass(frozen=True, eq=False)
class Difference(Inverted):
    """One variable minus an independent other, by quadrature. ``subtract`` builds it."""

    _noise: ClassVar[float] = 1e-11

    first: Distribution
    second: Distribution

    @property
    def shape(self) -> Shape:
        return np.broadcast_shapes(self.first.shape, self.second.shape)

    def support(self) -> tuple[Floats, Floats]:
        (a, b), (c, d) = self.first.support(), self.second.support()
        return a - d, b - c

    def mean(self) -> Floats:
        with np.errstate(invalid="ignore"):
            return self.first.mean() - self.second.mean()

    def var(self) -> Floats:
        return self.first.var() + self.second.var()

    @cached_property
    def _rough(self) -> bool:
        """Whether either has a pole, or a tail too heavy for a mean."""
        powers = (*self.first.tail_powers(), *self.second.tail_powers())
        return any(np.any(power < 1) for power in powers)

    @cached_property
    def _mirrors(self) -> tuple[Beta, Beta] | None:
        """One minus each, for proportions with mass so near 1 that floats are too coarse there."""
        first, second = self.first, self.second
        if not (isinstance(first, Beta) and isinstance(second, Beta)):
            return None
        if not self._rough and np.all(first.sf(1 - 1e-5) + second.sf(1 - 1e-5) < 1e-6):
            return None
        return first.mirrored(), second.mirrored()

    def _expect(
        self, function: Callable[[Array], Array], x: Array, marks: tuple[Array, ...] = ()
    ) -> Array:
        return expect_shifted(function, self.second, self.first, x, marks)

    def logpdf(self, x: Numbers) -> Floats:
        x = np.asarray(x, float)
        if self._mirrors or (self._rough and np.all(np.equal(self.first.support()[0], 0))):
            density = np.zeros(np.broadcast_shapes(x.shape, self.shape))
            for side, difference in ((x >= 0, self), (x < 0, Difference(self.second, self.first))):
                if side.any():
                    density = np.where(side, difference._density_above_zero(np.abs(x)), density)
        else:
            marks = _marks(self.first, self.second, x) if self._rough else ()
            density = self._expect(self.first.pdf, x, marks)
        with np.errstate(divide="ignore"):
            return np.log(density)[()]

    def _density_above_zero(self, x: Array) -> Array:
        """Near a pole, it averages over the variable that has the pole, whose nodes resolve it."""
        x = np.maximum(x, _SPECK)
        pairs, up_to = [(self.first, self.second)], None
        if self._mirrors:
            pairs, up_to = [*pairs, self._mirrors[::-1]], (1 - x) / 2
        return sum(
            expect_shifted(high.pdf, low, high, x, _marks(high, low, x), up_to)
            for high, low in pairs
        )

    @cached_property
    def _bulk(self) -> tuple[Array, Array]:
        """Roughly its centre and its width."""
        with np.errstate(all="ignore"):
            width = sum(part.isf(0.25) - part.ppf(0.25) for part in (self.first, self.second))
            return np.nan_to_num(self.first.median() - self.second.median()), np.nan_to_num(width)

    def slope(self, x: Numbers) -> Floats:
        centre, width = self._bulk
        if self._rough:
            # Such a density changes on the scale of the distance to its nearest pole or peak.
            low, high = self.support()
            peak = 0.0 if np.all(np.equal(self.first.support()[0], 0)) else centre
            nearest = np.minimum(np.abs(x - peak), np.minimum(x - low, high - x))
            width = np.minimum(np.maximum(width, np.abs(x - centre) / 100), 10 * nearest)
        step = np.maximum(1e-5 * width, np.spacing(np.abs(x)))
        ends = np.clip(np.stack([x + step, x - step]), *np.nextafter(self.support(), 0))
        above, below = self.logpdf(ends)
        return (above - below) / (ends[0] - ends[1])

    def _tail(self, x: Array, *, upper: bool) -> Array:
        x = np.asarray(x, float)
        if self._mirrors:
            tail = _tail_part(self.first, self.second, x, upper, up_to=0.5)
            tail = tail + _tail_part(*self._mirrors, -x, not upper, up_to=0.5)
        elif self._rough:
            tail = _tail_part(self.first, self.second, x, upper)
        else:
            function = self.first.sf if upper else self.first.cdf
            tail = self._expect(function, x)
        low, high = self.support()
        tail = np.where(x <= low, upper, np.where(x >= high, not upper, np.minimum(tail, 1)))
        return np.where(np.isnan(x), np.nan, tail)[()]

    def _quantile(self, q: Array, *, upper: bool) -> Array:
        return self.invert(q, *self._bracket(q, upper=upper), upper=upper)

    def _bracket(self, q: Array, *, upper: bool) -> Array:
        q = np.asarray(q, float)
        below, above = (1 - q, q) if upper else (q, 1 - q)
        # By the union bound, the quantile lies between these.
        with np.errstate(invalid="ignore"):
            low = self.first.ppf(below / 2) - self.second.isf(below / 2)
            high = self.first.isf(above / 2) - self.second.ppf(above / 2)
        # Near 1 the bounds themselves are rounded.
        slack = 1e-15 if self._mirrors else 0.0
        return np.stack([np.fmax(low - slack, -np.inf), np.fmin(high + slack, np.inf)])

    def landmarks(self) -> Floats:
        z = np.linspace(-4.5, 4.5, 18).reshape((-1,) + (1,) * len(self.shape))
        with np.errstate(invalid="ignore"):
            points = np.nan_to_num(self.first.at_score(z) - self.second.at_score(-z))
        if self._rough and np.all(np.equal(self.first.support()[0], 0)):
            # There may be poles at 0 and, for proportions, at ±1, with troughs between.
            marks = np.r_[_SPECK, 0.5, 1 - 1e-9] if self._mirrors else np.r_[_SPECK]
            marks = np.broadcast_to(np.r_[marks, -marks], (*self.shape, 2 * len(marks)))
            points = np.sort(np.concatenate([points, np.moveaxis(marks, -1, 0)]), axis=0)
        return points

    def draw(self, shape: Shape, rng: np.random.Generator) -> Floats:
        return self.first.draw(shape, rng) - self.second.draw(shape, rng)


class _SmoothDifference(Difference):
    """Of two mixtures of smooth components, on one set of nodes rather than one for each pair."""

    @cached_property
    def _cuts(self) -> list[Array]:
        return [_shared_cuts(self.first), _shared_cuts(self.second)]

    def _expect(
        self, function: Callable[[Array], Array], x: Array, marks: tuple[Array, ...] = ()
    ) -> Array:
        first, second = self._cuts

        def at(shift: float) -> Array:
            cuts = np.union1d(second, np.clip(first - shift, second[0], second[-1]))
            points, weights = panels(cuts, 8)
            return np.sum(function(points + shift) * self.second.pdf(points) * weights)

        return np.vectorize(at, otypes=[float])(x)

    def landmarks(self) -> Floats:
        first, second = (np.quantile(cuts, np.linspace(0, 1, 12)) for cuts in self._cuts)
        return np.unique(np.r_[super().landmarks(), np.subtract.outer(first, second).ravel()])


def _shared_cuts(mixed: Distribution) -> Array:
    """As few points as leave no more than two of any component's landmarks between neighbours."""
    marks = np.array([component.landmarks() for _, component in _parts(mixed)])
    cuts, rows = [marks.min()], np.arange(len(marks))
    marks = np.pad(marks, [(0, 0), (0, 3)], mode="edge")
    while (ahead := marks[:, -1] > cuts[-1]).any():
        passed = np.minimum((marks <= cuts[-1]).sum(1), marks.shape[1] - 2)
        cuts.append(marks[rows, passed + (passed > 0)][ahead].min())
    return np.array(cuts)


def _tail_part(
    first: Distribution, second: Distribution, x: Array, upper: bool, up_to: Array = None
) -> Array:
    """A tail of first − second at x, counting only the values of ``second`` up to ``up_to``.

    Floats cannot order two values that are both within a speck of 0, or both beyond its inverse.
    But there each follows a power law, and the chance that one is further out is the other's power
    over their sum.
    """
    with np.errstate(invalid="ignore"):
        lower_share, upper_share = (
            np.nan_to_num(1 / (1 + np.divide(mine, other)))
            for mine, other in zip(first.tail_powers(), second.tail_powers(), strict=True)
        )
    from_zero = np.equal(second.support()[0], 0)
    bottom, top = np.where(from_zero, _SPECK, -1 / _SPECK), 1 / _SPECK
    further_down, further_up = first.cdf(bottom) * lower_share, first.sf(top) * upper_share

    def tail(at: Array) -> Array:
        value = first.sf(at) if upper else first.cdf(at)
        lost_below = (at < bottom) & (~from_zero | (x == 0))
        value = np.where(lost_below, 1 - further_down if upper else further_down, value)
        return np.where(at > top, further_up if upper else 1 - further_up, value)

    marks = (bottom, top, *_marks(first, second, x))
    return expect_shifted(tail, second, first, x, marks, up_to)


def _marks(first: Distribution, second: Distribution, x: Array) -> tuple[Array, ...]:
    """Values of ``second`` that resolve what the quantiles of a very vague variable leap over."""
    marks = []
    for part, shift in ((first, x), (second, 0.0)):
        if isinstance(part, StudentT):
            width = part.scale * np.sqrt(part.df)
            marks += [part.loc - shift + step * width for step in (*_LADDER[6:], *-_LADDER[6:])]
        else:
            # Its power law bends near its mode, or failing that near its mean.
            bend = np.where(part.mode() > 0, part.mode(), part.mean())
            marks += [step * bend - shift for step in _LADDER[3:-2]]
    marks += [step * abs(x) + np.maximum(-x, 0) for step in _LADDER]
    marks += [-step * abs(x) for step in _LADDER[4:]]
    if isinstance(first, Beta):
        marks += [(1 - x) * share for step in _LADDER[:7] for share in (step, 1 - step)]
    return tuple(marks)
