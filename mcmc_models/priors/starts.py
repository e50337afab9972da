"""A target whose chains begin at given points."""

import numpy as np

from mcmc_models.compiler.graphs import Array
from mcmc_models.compiler.program import Target


class Started(Target):
    """A ``share`` of the chains begins at one of the unconstrained ``rows``; the rest as usual."""

    def __init__(self, target: Target, rows: Array, share: float = 1.0) -> None:
        super().__init__(target.program, target.data)
        self._rows, self._share = rows, share

    def jittered_start(self, seed: int) -> Array:
        rng = np.random.default_rng([seed, 1])
        if rng.random() < self._share:
            return np.array(rng.choice(self._rows))
        return super().jittered_start(seed)
