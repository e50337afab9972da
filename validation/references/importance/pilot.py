"""Weighted rows that stand for the posterior while a proposal is shaped."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array
from mcmc_models.samplers import SamplerError, sample
from validation.references.importance.fitting import effective_size
from validation.references.importance.landscape import Landscape


@dataclass(frozen=True, eq=False)
class Pilot:
    rows: Array
    heights: Array
    #: They sum to the number of independent draws that the rows are worth.
    weights: Array

    @property
    def worth(self) -> float:
        return float(self.weights.sum())

    @classmethod
    def weighted(cls, rows: Array, heights: Array, log_weights: Array) -> "Pilot":
        weights = np.exp(log_weights - log_weights.max())
        # One huge weight must pull the fit towards it, and not collapse the fit onto it.
        weights = np.minimum(weights, np.sort(weights)[-5])
        kept = weights > 1e-6 * weights.mean()
        scale = effective_size(weights) / weights.sum()
        return cls(rows[kept], heights[kept], scale * weights[kept])

    @classmethod
    def of_draws(cls, landscape: Landscape, points: Array) -> "Pilot":
        """From a sampler's points, each taken to be worth half an independent one."""
        rows = landscape.from_sampler(points)
        heights = landscape.log_density(rows)
        sound = np.isfinite(heights)
        return cls(rows[sound], heights[sound], np.full(sound.sum(), 0.5))

    @classmethod
    def sampled(cls, landscape: Landscape, rng: np.random.Generator) -> "Pilot":
        """A short run of NUTS. It has no rows if the sampler gives up."""
        try:
            points = sample(landscape.target, chains=4, draws=1000, tune=400, rng=rng).unconstrained
        except SamplerError:
            return cls(np.zeros((0, landscape.dimension)), np.zeros(0), np.zeros(0))
        return cls.of_draws(landscape, points.reshape(-1, landscape.dimension))

    @classmethod
    def pooled(cls, pilots: Sequence["Pilot"], most: int, rng: np.random.Generator) -> "Pilot":
        """In about ``most`` rows: light ones are thinned, and the survivors take their weight."""
        weights = np.concatenate([each.weights for each in pilots])
        floor = weights.sum() / most
        kept = weights > floor * rng.random(len(weights))
        weights = np.maximum(weights[kept], floor)
        worth = min(sum(each.worth for each in pilots), effective_size(weights))
        return cls(
            np.vstack([each.rows for each in pilots])[kept],
            np.concatenate([each.heights for each in pilots])[kept],
            weights * worth / weights.sum(),
        )
