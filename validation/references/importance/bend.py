"""Straighten a posterior whose shape changes with a few coordinates, such as its scales.

Each coordinate is regressed on those before it, with a slope, a level and a spread that vary with
the leading few. Its standardised residual is close to an independent normal.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array
from validation.references.importance.threads import side_by_side

#: The leading coordinates are squashed at this many sds, so that no polynomial runs away.
_REACH = 4.0
_MOST_FEATURES = 160


@dataclass(frozen=True, eq=False)
class Bend:
    #: The coordinates, with the leading ones first.
    order: Array
    leading: int
    centre: Array
    scale: Array
    #: For each coordinate in that order, the coefficients of its mean and of its log sd.
    fits: list[tuple[Array, Array]]

    @classmethod
    def fitted(cls, rows: Array, weights: Array, leading: list[int]) -> "Bend":
        order = np.array([*leading, *(i for i in range(rows.shape[1]) if i not in leading)])
        centre = weights @ rows
        scale = np.sqrt(weights @ (rows - centre) ** 2)
        columns = ((rows - centre) / scale).T[order]
        features = _Features(len(leading), *columns.shape)
        known = []
        for column in columns:
            known.append((features.of_mean(), features.of_spread(), column))
            features.add(column)
        # Each coordinate's features are the first of the last one's, so one product serves all.
        products = [_products(each, weights) for each in known[-1][:2]]
        fits = side_by_side(lambda own: _regress(*own, weights, products), known, rows.size)
        return cls(order, len(leading), centre, scale, fits)

    def straighten(self, rows: Array) -> tuple[Array, Array]:
        """The residuals, and the log Jacobian of that map."""
        columns = ((rows - self.centre) / self.scale).T[self.order]
        features = _Features(self.leading, *columns.shape)
        residuals = np.empty_like(columns)
        log_jacobian = np.full(len(rows), -np.log(self.scale).sum())
        for index, (of_mean, of_spread) in enumerate(self.fits):
            log_sd = of_spread @ features.of_spread()
            residuals[index] = (columns[index] - of_mean @ features.of_mean()) * np.exp(-log_sd)
            log_jacobian -= log_sd
            features.add(columns[index])
        return residuals.T, log_jacobian

    def apply(self, residuals: Array) -> Array:
        features = _Features(self.leading, *residuals.shape[::-1])
        rows = np.empty_like(residuals)
        for index, (of_mean, of_spread) in enumerate(self.fits):
            sd = np.exp(of_spread @ features.of_spread())
            column = of_mean @ features.of_mean() + sd * residuals[:, index]
            rows[:, self.order[index]] = column
            features.add(column)
        return self.centre + self.scale * rows


class _Features:
    """What the next coordinate is regressed on, one feature to a row."""

    def __init__(self, leading: int, size: int, count: int) -> None:
        self._leading = leading
        # A slope is quadratic in the leading coordinates where that leaves few enough features.
        self._stride = 1 if size * (2 * leading + 1) <= _MOST_FEATURES else 2
        self._mean = np.empty((1 + (size + 1) * (2 * leading // self._stride + 3), count))
        self._mean[0], self._used = 1, 1
        self._squashed: list[Array] = []
        self._spread = np.ones((1, count))

    def of_mean(self) -> Array:
        return self._mean[: self._used]

    def of_spread(self) -> Array:
        return self._spread

    def add(self, column: Array) -> None:
        if len(self._squashed) < self._leading:
            own = _REACH * np.tanh(column / _REACH)
            self._squashed.append(own)
            self._spread = np.vstack([self._spread, own, own * own])
            new = [column, own * own * own, *(own * each for each in self._squashed)]
        else:
            new = [column, *(column * each for each in self._spread[1 :: self._stride])]
        self._mean[self._used : self._used + len(new)] = new
        self._used += len(new)


def _regress(
    of_mean: Array, of_spread: Array, y: Array, weights: Array, products: list[Array]
) -> tuple[Array, Array]:
    """Maximum likelihood for a normal whose mean and log sd are linear, by turns."""
    log_sd, fit_spread = np.zeros(len(of_spread)), _least_squares(of_spread, weights, products[1])
    for turn in range(2):
        precise = weights * np.exp(-2 * log_sd @ of_spread)
        own = _products(of_mean, precise) if turn else products[0]
        mean = _least_squares(of_mean, precise, own)(y)
        squares = (y - mean @ of_mean) ** 2
        if turn == 0:
            log_sd[0] = np.log(weights @ squares) / 2
        for _ in range(3):
            excess = np.minimum(squares * np.exp(-2 * log_sd @ of_spread), 25) - 1
            log_sd += fit_spread(excess / 2)
    return mean, log_sd


def _products(features: Array, weights: Array) -> Array:
    # A matrix times its own transpose takes half the time of any other product.
    rooted = features * np.sqrt(weights)
    return rooted @ rooted.T


def _least_squares(features: Array, weights: Array, products: Array) -> Callable[[Array], Array]:
    """From values to their coefficients."""
    count = len(features)
    inverse = np.linalg.pinv(products[:count, :count], rcond=1e-13, hermitian=True)
    return lambda y: inverse @ (features @ (weights * y))
