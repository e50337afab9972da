"""Map posterior predictive draws to uniforms through the exact predictive."""

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.distributions import Distribution
from conjugate.parameters import label

_CUT_LEVELS = special.ndtr(np.linspace(-3, 3, 31))


class PredictiveTransform:
    def __init__(self, predictive: Distribution) -> None:
        self._predictive = predictive
        self.labels = tuple(
            label("new observation", index) for index in np.ndindex(predictive.shape)
        )
        if predictive.discrete:
            # Counts go into a few dozen bins, since the CDF of each count can take a quadrature.
            exact = predictive.sample(4000, rng=0).reshape(4000, -1)
            self._cuts = np.quantile(exact, _CUT_LEVELS, axis=0, method="lower")
            ones = np.ones_like(self._cuts[:1])
            self._levels = np.concatenate([0 * ones, predictive.cdf(self._cuts), ones])

    def __call__(self, draws: Array, rng: np.random.Generator) -> Array:
        """``draws`` is shaped (chain, draw, entry). A count lands at random within its bin."""
        if not self._predictive.discrete:
            return self._predictive.cdf(draws)
        uniforms = rng.random(draws.shape)
        for entry, (cuts, levels) in enumerate(zip(self._cuts.T, self._levels.T, strict=True)):
            bins = np.searchsorted(cuts, draws[..., entry])
            uniforms[..., entry] = levels[bins] + uniforms[..., entry] * np.diff(levels)[bins]
        return uniforms
