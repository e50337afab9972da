"""The distribution of one entry of a prior, where SciPy knows its parts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special
from scipy.optimize import elementwise

#: One number or an array of them.
type Numbers = Any
# Tanh-sinh quadrature over probabilities, which copes with a quantile that runs off at either end.
_STEPS = np.linspace(-3, 3, 241)
_LEVELS = special.expit(np.pi * np.sinh(_STEPS))
_SHARES = _LEVELS * _LEVELS[::-1] * np.cosh(_STEPS)


class Marginal:
    """A mixture of SciPy distributions, usually of one, cut to a range."""

    def __init__(
        self,
        components: Sequence[Any],
        weights: Numbers = (1.0,),
        ends: tuple[float, float] = (-math.inf, math.inf),
    ) -> None:
        self.components, self._weights, self._ends = components, np.asarray(weights), ends
        self._truncated = any(map(math.isfinite, ends))
        self._mass = float(self._between(*ends)) if self._truncated else 1.0

    def _between(self, low: Numbers, high: Numbers) -> Numbers:
        """Measured from the nearer tail, so that a range far out keeps its digits."""
        below, beyond = self._mixed("cdf", high), self._mixed("sf", low)
        from_below, from_above = below - self._mixed("cdf", low), beyond - self._mixed("sf", high)
        return np.where(below < beyond, from_below, from_above)[()]

    def _mixed(self, method: str, *arguments: Any) -> Numbers:
        pairs = zip(self._weights, self.components, strict=True)
        return sum(weight * getattr(part, method)(*arguments) for weight, part in pairs)

    def support(self) -> tuple[float, float]:
        lows, highs = zip(*(part.support() for part in self.components), strict=True)
        return float(max(min(lows), self._ends[0])), float(min(max(highs), self._ends[1]))

    def pdf(self, x: Numbers) -> Numbers:
        inside = (self._ends[0] <= x) & (x <= self._ends[1])
        return inside * self._mixed("pdf", x) / self._mass

    def cdf(self, x: Numbers) -> Numbers:
        return self._between(self._ends[0], np.clip(x, *self._ends)) / self._mass

    def sf(self, x: Numbers) -> Numbers:
        return self._between(np.clip(x, *self._ends), self._ends[1]) / self._mass

    def ppf(self, q: Numbers) -> Numbers:
        below = self._mixed("cdf", self._ends[0])
        if below > 0.5:
            level = self._mixed("sf", self._ends[1]) + (1 - np.asarray(q)) * self._mass
            return self.components[0].isf(level)
        level = below + np.asarray(q) * self._mass
        each = [part.ppf(level) for part in self.components]
        if len(each) == 1:
            return each[0]
        low, high = np.min(each, axis=0), np.max(each, axis=0)
        found = elementwise.find_root(
            lambda x, level: self._mixed("cdf", x) - level, (low, high), args=(level,)
        )
        return np.where(found.success, found.x, low)

    def median(self) -> float:
        return float(self.ppf(0.5))

    def mean(self) -> float:
        whole = float(self._mixed("mean"))
        return self._average(self.ppf(_LEVELS)) if self._cut_moment(whole) else whole

    def sd(self) -> float:
        centre = self._mixed("mean")
        squares = [part.var() + (part.mean() - centre) ** 2 for part in self.components]
        whole = math.sqrt(self._weights @ squares)
        if not self._cut_moment(whole):
            return whole
        values = self.ppf(_LEVELS)
        return math.sqrt(self._average((values - self._average(values)) ** 2))

    def _average(self, values: Numbers) -> float:
        finite = np.isfinite(values)
        return float(values[finite] @ _SHARES[finite] / _SHARES[finite].sum())

    def _cut_moment(self, whole: float) -> bool:
        """Whether truncation changes a moment, and leaves it finite."""
        return self._truncated and (math.isfinite(whole) or all(map(math.isfinite, self._ends)))
