"""Expectations over one distribution of a function that changes on the scale of another."""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.distributions.base import Distribution
from conjugate.distributions.special import LOG_2PI

# Normal scores out to probabilities of 1e-100, finer in the bulk.
_HALF = np.concatenate([np.arange(0.75, 8, 0.75), np.arange(8.5, 22, 1.5)])
_SCORES = np.concatenate([-_HALF[::-1], [0], _HALF])
_legendre = cache(np.polynomial.legendre.leggauss)


def panels(cuts: Array, order: int) -> tuple[Array, Array]:
    """Gauss-Legendre points and weights between sorted cuts, all along the first axis."""
    nodes, weights = (part.reshape((-1,) + (1,) * cuts.ndim) for part in _legendre(order))
    middle, half = (cuts[1:] + cuts[:-1]) / 2, (cuts[1:] - cuts[:-1]) / 2
    return np.concatenate(middle + half * nodes), np.concatenate(half * weights)


def _normal_score(distribution: Distribution, x: Array) -> Array:
    below, above = distribution.cdf(x), distribution.sf(x)
    return np.nan_to_num(np.where(below < above, special.ndtri(below), -special.ndtri(above)))


def score_nodes(over: Distribution, own: Array, marks: Array, order: int) -> tuple[Array, Array]:
    """Points and probabilities, on panels cut at the normal scores ``own`` and at ``marks``."""
    scores = np.clip(_normal_score(over, marks), own.min(0), own.max(0))
    cuts = np.concatenate([np.broadcast_to(own, (len(own), *scores.shape[1:])), scores])
    cuts = np.sort(cuts, axis=0)
    # Panels of no width would cost as much as the others.
    distinct = (np.diff(cuts, axis=0, prepend=-np.inf) > 0).reshape(len(cuts), -1).any(1)
    distinct[-1] = True
    z, widths = panels(cuts[distinct], order)
    return over.at_score(z), widths * np.exp(-(z**2 + LOG_2PI) / 2)


def expect_shifted(
    function: Callable[[Array], Array],
    over: Distribution,
    other: Distribution,
    shift: Array,
    marks: tuple[Array, ...] = (),
    up_to: Array = None,
) -> Array:
    """E function(X + shift), where X follows ``over`` and ``function`` belongs to ``other``.

    Gauss-Legendre in X's normal score, on panels cut at the quantiles of both distributions and at
    any further values of X in ``marks``. That resolves heavy tails, infinite densities and either
    one being far narrower than the other. Values of X above ``up_to`` count for nothing.
    """
    shift = np.asarray(shift, float)
    shape = np.broadcast_shapes(over.shape, other.shape, shift.shape)

    def over_scores(scores: Array) -> tuple[Array, Array]:
        """The expectation, and the size of the function in the bulk of ``other``."""
        own = scores.reshape((-1,) + (1,) * len(shape))
        quantiles = other.at_score(own)
        cuts = np.broadcast_to(quantiles - shift, (len(own), *shape))
        cuts = np.concatenate([cuts, *(np.broadcast_to(mark, (1, *shape)) for mark in marks)])
        if up_to is not None:
            own = np.minimum(own, np.maximum(_normal_score(over, up_to), scores[0]))
        points, weights = score_nodes(over, own, cuts, 14)
        values = function(points + shift)
        # Nodes that round onto a pole, or too far out to invert, have no weight to speak of.
        expectation = (np.where(np.isfinite(values), values, 0.0) * weights).sum(0)
        return expectation, function(quantiles[abs(scores) < 2]).min(0)

    with np.errstate(all="ignore"):
        # The far tails hold under 1e-16, and cost more than the rest.
        expectation, size = over_scores(_SCORES[abs(_SCORES) < 9])
        return expectation if np.all(expectation > 1e-4 * size) else over_scores(_SCORES)[0]
