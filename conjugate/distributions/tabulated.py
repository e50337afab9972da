"""A distribution known through its CDF and density on a grid."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugate.arrays import Array, Shape
from conjugate.distributions.base import Distribution
from conjugate.distributions.quadrature import panels
from conjugate.distributions.roots import find_root
from conjugate.parameters import REAL, Support


@dataclass(frozen=True, eq=False)
class Tabulated(Distribution):
    """Cubic between the grid's points, which lie on the unconstrained scale of ``within``."""

    grid: Array
    below: Array
    density: Array
    within: Support = REAL

    @cached_property
    def _spline(self) -> Any:
        from scipy.interpolate import CubicHermiteSpline

        return CubicHermiteSpline(self.grid, self.below, self.density)

    @property
    def shape(self) -> Shape:
        return ()

    def support(self) -> tuple[Array, Array]:
        return self.within.constrain(-np.inf), self.within.constrain(np.inf)

    def _on_grid(self, x: Array) -> Array:
        with np.errstate(divide="ignore"):
            free = self.within.unconstrain(np.clip(x, *self.support()))
        return np.clip(free, self.grid[0], self.grid[-1])

    def masses(self) -> tuple[Array, Array]:
        """Values and their probabilities, for the mean of a smooth function."""
        points, widths = panels(self.grid, 3)
        return self.within.constrain(points), widths * self._spline(points, 1)

    def mean(self) -> Array:
        values, masses = self.masses()
        return masses @ values / masses.sum()

    def var(self) -> Array:
        values, masses = self.masses()
        return masses @ (values - self.mean()) ** 2

    def logpdf(self, x: Array) -> Array:
        free = self._on_grid(x)
        inside = (self.grid[0] < free) & (free < self.grid[-1])
        with np.errstate(divide="ignore", invalid="ignore"):
            height = np.log(np.maximum(self._spline(free, 1), 0)) - self.within.log_jacobian(x)
        return np.where(inside, height, -np.inf)[()]

    def cdf(self, x: Array) -> Array:
        return np.clip(self._spline(self._on_grid(x)), 0, 1)[()]

    def sf(self, x: Array) -> Array:
        return 1 - self.cdf(x)

    def ppf(self, q: Array) -> Array:
        q = np.asarray(q, float)
        cell = np.clip(np.searchsorted(self.below, q), 1, len(self.grid) - 1)
        low, high = self.grid[cell - 1], self.grid[cell]

        def excess(free: Array) -> tuple[Array, Array]:
            return self._spline(free) - q, self._spline(free, 1)

        inside = (self.below[0] < q) & (q < self.below[-1])
        tolerance = np.where(inside, 1e-6 * (high - low), np.inf)
        return self.within.constrain(find_root(excess, low, high, (low + high) / 2, tolerance))[()]

    def isf(self, q: Array) -> Array:
        return self.ppf(1 - np.asarray(q, float))

    def draw(self, shape: Shape, rng: np.random.Generator) -> Array:
        return self.ppf(rng.random(shape))
