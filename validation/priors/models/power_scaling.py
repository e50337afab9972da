"""How far each posterior moves when priors or the likelihood are raised to a power near 1.

The measure is that of Kallioinen et al. (2024), as priorsense and ArviZ
compute it.
"""

import math

import numpy as np

from conjugate.arrays import Array
from validation.priors.models.draws import Estimate

POWERS = (0.99, 1.01)
_RUN = 4000


def _in_runs(values: Array) -> Array:
    """The measure falls slowly as draws are added, so it is taken on runs of the usual length."""
    runs = max(values.size // _RUN, 4)
    return values.ravel()[: values.size // runs * runs].reshape(runs, -1)


class Scaling:
    """The weights that raise one part of the density, shaped (chain, draw), to each power."""

    def __init__(self, log_density: Array) -> None:
        centred = _in_runs(log_density - log_density.mean())
        self.weights = [np.exp((power - 1) * centred) for power in POWERS]


class Sorted:
    """One quantity's draws, shaped (chain, draw), sorted once for every scaling."""

    def __init__(self, values: Array) -> None:
        runs = _in_runs(values)
        self._order = runs.argsort(axis=1)
        self._gaps = np.diff(np.take_along_axis(runs, self._order, axis=1), axis=1)
        self._below = np.arange(1, runs.shape[1]) / runs.shape[1]

    def sensitivity(self, scaling: Scaling) -> Estimate:
        """The distance moved for each doubling of the power, averaged over both directions."""
        slopes = [
            self._distance(weights) / abs(math.log2(power))
            for power, weights in zip(POWERS, scaling.weights, strict=True)
        ]
        runs = np.mean(slopes, axis=0)
        return Estimate(float(runs.mean()), float(runs.std(ddof=1) / math.sqrt(len(runs))))

    def _distance(self, weights: Array) -> Array:
        """The cumulative Jensen-Shannon distance, from whichever end gives the larger."""
        totals = np.take_along_axis(weights, self._order, axis=1).cumsum(axis=1)
        moved = totals[:, :-1] / totals[:, -1:]
        squares = self._gaps * (moved - self._below) ** 2
        distances = []
        for before, after in ((self._below, moved), (1 - self._below, 1 - moved)):
            # So small a change makes the divergence quadratic, to about six digits.
            both = before + after
            divergence = (squares / both).sum(1) / (2 * math.log(2))
            distances.append(np.sqrt(divergence / (self._gaps * both).sum(1)))
        return np.maximum(*distances)
