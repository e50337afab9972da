"""A quantity of parameters and data together, for a model whose likelihood we do not have.

Parameters alone rank uniformly under a fit that returns the prior (Modrák et al. 2023). So learn
from trial simulations what the data suggest for each parameter, and rank the closeness to that.
Any function of parameters and data ranks uniformly under a right fit, however poorly it is learnt.
"""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from scipy import special, stats

from conjugate.arrays import Array, Values

_BLOCKS, _COLUMNS, _ARRAYS = 12, 12, 6
_PENALTIES = (0.3, 3.0, 30.0, 300.0)
_MOST_EXPLAINED = 0.95


class Closeness:
    """A ridge regression of the parameters on summaries of the data, both as normal scores."""

    def __init__(self, truths: Array, data_sets: Sequence[Values]) -> None:
        """``truths`` has a row for each data set."""
        summaries = np.array([_summaries(data) for data in data_sets])
        self._summaries = np.sort(summaries, axis=0)
        self._scales = [_knots(column) for column in truths.T]
        x = np.array([self._scored(row) for row in summaries])
        z = self._normal(truths)
        left, sizes, right = np.linalg.svd(x, full_matrices=False)
        slopes, unexplained = [], []
        for penalty in _PENALTIES:
            weights = sizes / (sizes**2 + penalty)
            slopes.append(right.T * weights @ left.T @ z)
            leverage = left**2 @ (sizes * weights)
            left_out = (z - x @ slopes[-1]) / (1 - leverage[:, None])
            unexplained.append((left_out**2).mean(0))
        best, columns = np.argmin(unexplained, axis=0), np.arange(z.shape[1])
        self._slopes = np.array(slopes)[best, :, columns]
        self._variances = np.clip(np.min(unexplained, axis=0), 1 - _MOST_EXPLAINED, 1)

    def __call__(self, rows: Array, data: Values) -> Array:
        """At each row of parameters, the log likelihood that the regression implies."""
        z, suggested = self._normal(rows), self._slopes @ self._scored(_summaries(data))
        return (z**2 - (z - suggested) ** 2 / self._variances).sum(1) / 2

    def _normal(self, rows: Array) -> Array:
        pairs = zip(rows.T, self._scales, strict=True)
        return np.column_stack([np.interp(column, *knots) for column, knots in pairs])

    def _scored(self, summaries: Array) -> Array:
        below = (self._summaries < summaries).sum(0) + (self._summaries <= summaries).sum(0)
        return special.ndtri((below + 1) / (2 * len(self._summaries) + 2))


def _knots(values: Array) -> tuple[Array, Array]:
    distinct, first = np.unique(values, return_index=True)
    return distinct, special.ndtri(stats.rankdata(values) / (len(values) + 1))[first]


def _summaries(data: Values) -> Array:
    """As many numbers whatever the lengths of the arrays, with 0 for one that does not exist."""
    tables = [_table(values) for values in list(data.values())[:_ARRAYS]]
    found: list[Array] = []
    for table in tables:
        rows = table if len(table) else np.zeros((1, table.shape[1]))
        values, centred = rows.ravel(), rows - rows.mean(0)
        found += [[len(table), values.mean(), values.std(), np.median(values)]]
        found += [[values.min(), values.max()], rows.mean(0), rows.std(0)]
        found += [_slopes(centred[:-1, :1], centred[1:, :1]), _slopes(centred[:, :1], centred)]
        starts = np.arange(_BLOCKS) * len(values) // _BLOCKS
        found += [np.add.reduceat(values, starts)]
    for one, other in combinations(tables, 2):
        length = len(one) if len(one) == len(other) else 0
        one, other = one[:length], other[:length]
        one, other = one - one.sum(0) / max(length, 1), other - other.sum(0) / max(length, 1)
        found += [_slopes(one, other[:, :1]), _slopes(other, one[:, :1])]
    return np.nan_to_num(np.concatenate(found))


def _table(values: Array) -> Array:
    rows = np.atleast_1d(np.asarray(values, float))
    return rows.reshape(len(rows), int(np.prod(rows.shape[1:])))[:, :_COLUMNS]


def _slopes(x: Array, y: Array) -> Array:
    return (x * y).sum(0) / ((x * x).sum(0) + np.finfo(float).tiny)
