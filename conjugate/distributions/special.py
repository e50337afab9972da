"""Log probabilities that keep their digits when counts reach the billions.

Differences of log-gamma values lose about log10(n log n) digits. These use the saddle-point form
of Loader (2000, "Fast and accurate computation of binomial probabilities"), whose terms are small.
"""

import numpy as np
from scipy import special

from conjugate.arrays import Array

LOG_2PI = float(np.log(2 * np.pi))


def deviance(count: Array, expected: Array) -> Array:
    """count · log(count / expected) + expected − count."""
    gap = count - expected
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        near = count * np.log1p(gap / expected) - gap
    return np.where(abs(gap) < expected / 2, near, special.kl_div(count, expected))[()]


def _log_poisson_peak(count: Array) -> Array:
    if isinstance(count, float | int):
        return _peak_directly(count) if count < 30 else _peak_by_stirling(np.float64(count))
    return np.where(count < 30, _peak_directly(count), _peak_by_stirling(np.maximum(count, 30.0)))


def _peak_directly(count: Array) -> Array:
    return special.xlogy(count, count) - count - special.gammaln(count + 1)


def _peak_by_stirling(count: Array) -> Array:
    square = count**-2
    stirling = (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square / 1680))) / count
    return -stirling - (LOG_2PI + np.log(count)) / 2


def log_poisson(count: Array, expected: Array) -> Array:
    """The log Poisson probability, for any real count from 0 up."""
    return _log_poisson_peak(count) - deviance(count, expected)


def log_binomial(successes: Array, failures: Array, p: Array, q: Array) -> Array:
    """The log binomial probability for real counts; ``q`` is 1 − p, passed to keep its digits."""
    total = successes + failures
    peak = _log_poisson_peak(total)
    return log_poisson(successes, total * p) + log_poisson(failures, total * q) - peak


def log_multinomial(counts: Array, p: Array) -> Array:
    total = counts.sum(-1, keepdims=True)
    return log_poisson(counts, total * p).sum(-1) - _log_poisson_peak(total[..., 0])


def log_sum_exp(terms: Array) -> Array:
    """Over the last axis."""
    return np.logaddexp.reduce(terms, axis=-1)
