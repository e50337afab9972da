"""Expectations over one distribution of a function that changes on the scale of another."""

from collections.abc import Callable

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.distributions.base import Distribution
from conjugate.special import LOG_2PI

# Normal scores out to probabilities of 1e-100, finer in the bulk.
_HALF = np.concatenate([np.arange(0.75, 8, 0.75), np.arange(8.5, 22, 1.5)])
_SCORES = np.concatenate([-_HALF[::-1], [0], _HALF])
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(14)


def expect_shifted(
    function: Callable[[Array], Array], over: Distribution, other: Distribution, shift: Array
) -> Array:
    """E function(X + shift), where X follows ``over`` and ``function`` belongs to ``other``.

    Gauss-Legendre in X's normal score, on panels cut at the quantiles of both distributions. That
    resolves heavy tails, infinite densities and either one being far narrower than the other.
    """
    shape = np.broadcast_shapes(over.shape, other.shape, np.shape(shift))
    own = _SCORES.reshape((-1,) + (1,) * len(shape))
    with np.errstate(all="ignore"):
        theirs = other.at_score(own) - shift
        below, above = over.cdf(theirs), over.sf(theirs)
        scores = np.where(below < above, special.ndtri(below), -special.ndtri(above))
        scores = np.clip(np.nan_to_num(scores), _SCORES[0], _SCORES[-1])
        cuts = np.sort(np.concatenate(np.broadcast_arrays(own, scores)), axis=0)
        middle, half = (cuts[1:] + cuts[:-1]) / 2, (cuts[1:] - cuts[:-1]) / 2
        z = middle + half * _NODES.reshape((-1,) + (1,) * own.ndim)
        values = function(over.at_score(z) + shift) * np.exp(-(z**2 + LOG_2PI) / 2)
        # Nodes that round onto a pole, or too far out to invert, have no weight to speak of.
        values = np.where(np.isfinite(values), values, 0.0)
    return (half * np.tensordot(_WEIGHTS, values, 1)).sum(0)
