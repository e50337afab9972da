"""A density over two parameters, on a grid."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.integrate import cumulative_simpson
from scipy.interpolate import RectBivariateSpline

from conjugate.arrays import Array, Shape
from conjugate.distributions.roots import find_root
from conjugate.distributions.tabulated import Tabulated
from conjugate.parameters import Support

_POINTS = 401


class Axis(NamedTuple):
    """Unconstrained: fine within ``unit`` of ``middle``, and coarser out to ``reach``."""

    support: Support
    middle: float
    unit: float
    reach: float

    @property
    def grid(self) -> Array:
        end = np.arcsinh(self.reach / self.unit)
        return self.middle + self.unit * np.sinh(np.linspace(-end, end, _POINTS))

    def tabulate(self, height: Array) -> Tabulated:
        """From a multiple of the density of the unconstrained value, on the grid."""
        below = np.maximum.accumulate(cumulative_simpson(height, x=self.grid, initial=0))
        return Tabulated(self.grid, below / below[-1], height / below[-1], self.support)


class Plane:
    """``log_kernel(first, second)`` is the log density, up to a constant."""

    def __init__(
        self, log_kernel: Callable[[Array, Array], Array], first: Axis, second: Axis
    ) -> None:
        self._axes = first, second
        x = first.support.constrain(first.grid)[:, None]
        y = second.support.constrain(second.grid)
        logs = log_kernel(x, y) + first.support.log_jacobian(x) + second.support.log_jacobian(y)

        # Each row is scaled by its own peak, so that none underflows.
        peaks = logs.max(1)
        rows = np.exp(logs - peaks[:, None])
        along = cumulative_simpson(rows, x=second.grid, initial=0)
        self._given_first = RectBivariateSpline(first.grid, second.grid, along / along[:, -1:])

        scales = np.exp(peaks - peaks.max())
        across = cumulative_simpson(scales[:, None] * rows, x=first.grid, axis=0)[-1]
        self.first = first.tabulate(scales * along[:, -1])
        self.second = second.tabulate(across)
        total = cumulative_simpson(across, x=second.grid)[-1]
        self.log_integral = float(peaks.max() + np.log(total))

    def uniforms(self, first: Array, second: Array) -> list[Array]:
        """The first's CDF, and the second's given the first."""
        x, y = self._free(0, first), self._free(1, second)
        return [self.first.cdf(first), np.clip(self._given_first.ev(x, y), 0, 1)]

    def draw(self, shape: Shape, rng: np.random.Generator) -> tuple[Array, Array]:
        first, level = self.first.draw(shape, rng), rng.random(shape)
        x, axis = self._free(0, first), self._axes[1]

        def excess(y: Array) -> tuple[Array, Array]:
            return self._given_first.ev(x, y) - level, self._given_first.ev(x, y, dy=1)

        start = np.full(shape, axis.middle)
        free = find_root(excess, axis.grid[0], axis.grid[-1], start, 1e-6 * axis.unit)
        return first, axis.support.constrain(free)

    def _free(self, index: int, value: Array) -> Array:
        axis = self._axes[index]
        return np.clip(axis.support.unconstrain(value), axis.grid[0], axis.grid[-1])
