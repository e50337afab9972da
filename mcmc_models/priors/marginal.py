"""The distribution of one entry of a prior, where SciPy knows its parts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.optimize import elementwise

#: One number or an array of them.
type Numbers = Any
_QUANTILES = (np.arange(2000) + 0.5) / 2000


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
        self._below, self._mass = 0.0, 1.0
        if self._truncated:
            self._below = float(self._mixed("cdf", ends[0]))
            self._mass = float(self._mixed("cdf", ends[1])) - self._below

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
        return (self._mixed("cdf", np.clip(x, *self._ends)) - self._below) / self._mass

    def sf(self, x: Numbers) -> Numbers:
        beyond = self._mixed("sf", np.clip(x, *self._ends)) - self._mixed("sf", self._ends[1])
        return beyond / self._mass

    def ppf(self, q: Numbers) -> Numbers:
        level = self._below + np.asarray(q) * self._mass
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
        return float(self.ppf(_QUANTILES).mean()) if self._cut_moment(whole) else whole

    def sd(self) -> float:
        centre = self._mixed("mean")
        squares = [part.var() + (part.mean() - centre) ** 2 for part in self.components]
        whole = math.sqrt(self._weights @ squares)
        return float(self.ppf(_QUANTILES).std()) if self._cut_moment(whole) else whole

    def _cut_moment(self, whole: float) -> bool:
        """Whether truncation changes a moment, and leaves it finite."""
        return self._truncated and (math.isfinite(whole) or all(map(math.isfinite, self._ends)))
