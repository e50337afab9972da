"""What distributions that start at 0 share: their edge, and their shortest interval."""

from abc import abstractmethod

import numpy as np
from scipy import special

from conjugate import checks
from conjugate.arrays import Array, Floats, everywhere
from conjugate.distributions.base import SinglePeaked, Tailed
from conjugate.distributions.roots import find_root


def ratio(top: Array, bottom: Array) -> Array:
    """top / bottom, and infinite where bottom is not positive."""
    with np.errstate(divide="ignore", over="ignore"):
        return np.divide(top, np.maximum(bottom, 0.0))


def at_edge(power: Array, value_if_flat: Array) -> Array:
    """The log density at an end of the support, where it behaves as distance ** (power − 1)."""
    return np.where(power == 1, value_if_flat, np.where(power < 1, np.inf, -np.inf))


class Skewed(SinglePeaked, Tailed):
    """A distribution from 0 up, with one peak or a density that only falls."""

    def support(self) -> tuple[Floats, Floats]:
        return 0.0, np.inf

    @abstractmethod
    def _log_kernel(self, x: Array) -> Array:
        """The log density up to a constant. Quick, where ``logpdf`` is careful."""

    @abstractmethod
    def _log_constant(self) -> Array: ...

    def hdi(self, probability: float = 0.95) -> tuple[Floats, Floats]:
        # Share out the tail mass until the density is equal at both ends. Where the density is not
        # peaked it only falls, and the interval starts at 0.
        peaked = self.tail_powers()[0] > 1
        outside = 1 - checks.probability("probability", probability)
        # The error after a Newton step of 1e-6 is about its square.
        tolerance: Array = 1e-6
        log_kernel, constant = self._log_kernel, self._log_constant()
        if not everywhere((size := np.minimum(*self.tail_powers())) < 1e8):
            # The quick kernel loses its digits here, and floats grow coarse beside the sd.
            log_kernel, constant, tolerance = self.logpdf, 0.0, 1e-6 + 1e-14 * np.sqrt(size)

        def imbalance(odds: Array) -> tuple[Array, Array]:
            below, above = outside * special.expit(odds), outside * special.expit(-odds)
            low, high = self.ppf(below), self.isf(above)
            at_low, at_high = log_kernel(low), log_kernel(high)
            rate = self.slope(low) * np.exp(-at_low - constant)
            rate = rate - self.slope(high) * np.exp(-at_high - constant)
            gap, rate = at_low - at_high, rate * below * above / outside
            return (
                (gap, rate) if all_peaked else (np.where(peaked, gap, 0), np.where(peaked, rate, 1))
            )

        all_peaked = everywhere(peaked)
        odds = find_root(imbalance, -200.0, 200.0, np.float64(0), tolerance)
        if not all_peaked:
            odds = np.where(peaked, odds, -np.inf)
        return self.ppf(outside * special.expit(odds)), self.isf(outside * special.expit(-odds))
