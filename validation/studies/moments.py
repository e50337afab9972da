"""Central moments that merge, so that a study holds one block of replicates at a time."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from conjugate.arrays import Array


@dataclass(frozen=True)
class RunningMoments:
    """Of the finite values in a series; ``m2`` to ``m4`` average powers of the deviations."""

    count: int = 0
    mean: float = 0.0
    m2: float = 0.0
    m3: float = 0.0
    m4: float = 0.0

    @classmethod
    def of(cls, values: Array) -> Self:
        values = values[np.isfinite(values)]
        if not values.size:
            return cls()
        mean = values.mean()
        deviations = values - mean
        squares = deviations * deviations
        powers = (squares, squares * deviations, squares * squares)
        return cls(values.size, float(mean), *(float(power.mean()) for power in powers))

    def __add__(self, other: "RunningMoments") -> "RunningMoments":
        if not (self.count and other.count):
            return self if self.count else other
        count = self.count + other.count
        mean = self.mean + (other.mean - self.mean) * other.count / count
        merged = sum(part.count / count * part._about(mean) for part in (self, other))
        return RunningMoments(count, mean, *np.asarray(merged).tolist())

    def _about(self, centre: float) -> Array:
        d = np.float64(self.mean - centre)
        return np.array(
            [
                self.m2 + d**2,
                self.m3 + 3 * d * self.m2 + d**3,
                self.m4 + 4 * d * self.m3 + 6 * d**2 * self.m2 + d**4,
            ]
        )

    def standard_error(self, variance: float) -> float:
        """Of an average over this series' replicates of terms with this variance."""
        return float(np.sqrt(max(variance, 0.0) / (self.count - 1)))

    # Each estimate comes with its Monte Carlo standard error.

    def average(self) -> tuple[float, float]:
        return self.mean, self.standard_error(self.m2)

    def proportion(self) -> tuple[float, float]:
        """The error is Agresti and Coull's, which is not 0 when every replicate agrees."""
        share = (self.mean * self.count + 2) / (self.count + 4)
        return self.mean, float(np.sqrt(share * (1 - share) / (self.count + 4)))

    def variance(self) -> tuple[float, float]:
        n = self.count
        spread = self.m4 - self.m2 * self.m2 * (n - 3) / (n - 1)
        return self.m2 * n / (n - 1), self.standard_error(spread)

    def mean_square(self) -> tuple[float, float]:
        mean, m2 = self.mean, self.m2
        spread = self.m4 - m2 * m2 + 4 * mean * (self.m3 + mean * m2)
        return m2 + mean * mean, self.standard_error(spread)

    @property
    def constant(self) -> bool:
        return self.count > 1 and math.sqrt(self.m2) <= 1e-14 * abs(self.mean)

    @property
    def dominated(self) -> bool:
        """Whether a handful of replicates out of many make up the variance."""
        return self.count >= 1000 and self.m4 > 0.05 * self.count * self.m2 * self.m2
