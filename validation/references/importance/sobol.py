"""Scrambled Sobol points, strictly inside the unit cube."""

import numpy as np
from scipy.stats import qmc

from conjugate.arrays import Array

_BITS = 30


class Scramble:
    """One random scramble of the sequence. Each call continues it."""

    def __init__(self, dimension: int, rng: np.random.Generator) -> None:
        self._engine = qmc.Sobol(dimension, bits=_BITS, rng=rng)

    def take(self, count: int) -> Array:
        return self._engine.random(count) + 2.0 ** -(_BITS + 1)
