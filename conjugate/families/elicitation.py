"""Hyperparameters that put a stated probability, in equal tails, around an interval."""

import numpy as np

from conjugate import checks
from conjugate.arrays import Array
from conjugate.distributions import Beta, Distribution, Gamma
from conjugate.distributions.roots import crossings
from conjugate.distributions.tails import beta_second_shape
from conjugate.errors import InputError
from conjugate.parameters import Support

_LOG_SHAPES = np.linspace(-5, 30, 71)


def stated(
    lower: float, upper: float, probability: float, support: Support
) -> tuple[Array, Array, Array]:
    """The checked ends, and the probability beyond each."""
    low, high = checks.real("lower", lower), checks.real("upper", upper)
    tail = (1 - checks.probability("probability", probability)) / 2
    if np.ndim(low + high + tail):
        raise InputError("from_interval takes one interval, not arrays")
    for name, end in (("lower", low), ("upper", high)):
        checks.require(support.inside(end), name, end, f"must be {support.description}")
    checks.require(high > low, "upper", high, f"must exceed lower, which is {low:.15g}")
    return low, high, tail


def location_scale(
    low: Array, high: Array, tail: Array, standard: Distribution
) -> tuple[Array, Array]:
    return (low + high) / 2, (high - low) / 2 / standard.isf(tail)


def gamma(low: Array, high: Array, tail: Array) -> tuple[Array, Array]:
    """Shape and rate. The ratio of the ends depends on the shape alone."""

    def excess(log_shape: Array) -> Array:
        standard = Gamma(np.exp(log_shape), 1.0)
        return standard.sf(standard.ppf(tail) * high / low) - tail

    shape = _only_shape(crossings(excess, _LOG_SHAPES).at)
    return shape, Gamma(shape, low).ppf(tail)


def beta(low: Array, high: Array, tail: Array) -> tuple[Array, Array]:
    """For each a, one b meets the lower end; find the a that meets the upper end too."""

    def excess(log_a: Array) -> Array:
        a = np.exp(log_a)
        return Beta(a, beta_second_shape(a, low, tail)).sf(high) - tail

    a = _only_shape(crossings(excess, _LOG_SHAPES).at)
    return a, beta_second_shape(a, low, tail)


def _only_shape(roots: Array) -> Array:
    if len(roots) != 1:
        raise InputError("this interval is too narrow or too wide to fit; give the hyperparameters")
    return np.exp(roots[0])
