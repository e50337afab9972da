"""Quadrature over the parameters of a mixture."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from conjugate import Family, Mixture, UndefinedError
from conjugate.arrays import Array
from conjugate.distributions.quadrature import panels, score_nodes
from validation.core.claim import Claim

_SCORES = np.linspace(-8, 8, 17)
_ORDER = 6
_MOST_BLOCKS = 6
_MOST_MARKS = 400


def thinned(points: Array, most: int) -> Array:
    """At most that many of them along the first axis, evenly by rank, with both ends."""
    if len(points) <= most:
        return points
    return np.sort(points, axis=0)[np.linspace(0, len(points) - 1, most).round().astype(int)]


def joint_nodes(
    parts: Sequence[tuple[Array, Family]], claim: Claim
) -> Iterator[tuple[dict[str, Array], Array]]:
    """Values and log weights for a sum over weighted parts, in one or more blocks.

    The panels resolve every part and end at the claim's bounds. A few parts get a block each. Many
    share one block of limited size, so the time is linear in their number.
    """
    log_weights, families = zip(*parts, strict=True)
    if any(parameter.shape for parameter in families[0].parameters):
        raise UndefinedError("a mixture over a vector of parameters is beyond exact quadrature")
    if len(parts) <= _MOST_BLOCKS:
        for log_weight, family in parts:
            values, weights = _nodes(family, families, claim)
            yield values, log_weight + np.log(weights)
        return
    values, weights = _nodes(Mixture(special.softmax(log_weights), families), families, claim)
    if not abs(weights.sum() - 1) < 1e-4:
        raise UndefinedError("the mixture has too many components, too unlike, for quadrature")
    yield values, special.logsumexp(log_weights) + np.log(weights / weights.sum())


def _nodes(
    over: Family, families: Sequence[Family], claim: Claim
) -> tuple[dict[str, Array], Array]:
    values, weights = over.centre(), np.ones(())
    for depth in range(len(over.parameters)):
        label, _, own = over.conditionals(values)[depth]
        support, scores = over.locate(label)[0].support, _SCORES.reshape((-1,) + (1,) * depth)
        each = [f.conditionals(values)[depth].distribution for f in families if f is not over]
        shape = (len(scores), *weights.shape)
        marks = np.concatenate([np.broadcast_to(d.at_score(scores), shape) for d in each or [own]])
        marks = thinned(marks, _MOST_MARKS // len(over.parameters) ** 2)
        if label == claim.label:
            marks = np.concatenate([marks, *(np.full((1, *weights.shape), e) for e in claim.ends)])
        if len(over.parts) == 1:
            points, shares = score_nodes(own, scores, marks, _ORDER)
        else:
            # A mixture's quantiles are slow to find, so its density weights the points instead.
            cuts = np.sort(support.unconstrain(support.interior(marks)), axis=0)
            free, widths = panels(cuts, _ORDER)
            points = support.interior(support.constrain(free))
            shares = widths * np.exp(own.logpdf(points) + support.log_jacobian(points))
        values[label], weights = support.interior(points), weights * shares
    return values, weights
