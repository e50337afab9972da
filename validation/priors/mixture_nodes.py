"""Quadrature over the parameters of a mixture."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import special

from conjugate import Family, Mixture, UndefinedError
from conjugate.arrays import Array, Shape, Values
from conjugate.distributions.quadrature import score_nodes
from validation.core.claim import Claim

_SCORES = np.linspace(-8, 8, 17)
_ORDER = 6
_MOST_GROUPS = 6
_MOST_MARKS = 85


def thinned(points: Array, most: int) -> Array:
    """At most that many of them along the first axis, evenly by rank, with both ends."""
    if len(points) <= most:
        return points
    return np.sort(points, axis=0)[np.linspace(0, len(points) - 1, most).round().astype(int)]


def joint_nodes(
    parts: Sequence[tuple[Array, Family]], claim: Claim
) -> Iterator[tuple[dict[str, Array], Array]]:
    """Values and log weights for a sum over weighted parts, a few parts at a time.

    The panels resolve every part and end at the claim's bound. Their number has a limit, so the
    time is linear in the number of parts.
    """
    if any(parameter.shape for parameter in parts[0][1].parameters):
        raise UndefinedError("a mixture over a vector of parameters is beyond exact quadrature")
    families = [part for _, part in parts]
    # The first parameter's marks depend on no other, so every group shares them.
    first_marks = _marks(families, families[0].centre(), 0, ())
    for places in np.array_split(np.arange(len(parts)), min(len(parts), _MOST_GROUPS)):
        log_weights, group = zip(*(parts[place] for place in places.tolist()), strict=True)
        over = Mixture(special.softmax(log_weights), group) if len(group) > 1 else group[0]
        values, weights = over.centre(), np.ones(())
        for depth in range(len(over.parameters)):
            label, _, own = over.conditionals(values)[depth]
            marks = _marks(families, values, depth, weights.shape) if depth else first_marks
            if label == claim.label:
                ends = [np.full((1, *weights.shape), end) for end in claim.ends]
                marks = np.concatenate([marks, *ends])
            points, shares = score_nodes(own, _scores(depth), marks, _ORDER)
            values[label] = over.locate(label)[0].support.interior(points)
            weights = weights * shares
        yield values, special.logsumexp(log_weights) + np.log(weights)


def _scores(depth: int) -> Array:
    return _SCORES.reshape((-1,) + (1,) * depth)


def _marks(families: Sequence[Family], values: Values, depth: int, shape: Shape) -> Array:
    """Quantiles of each family's parameter at this depth, given those before it."""
    each = [f.conditionals(values)[depth].distribution.at_score(_scores(depth)) for f in families]
    marks = [np.broadcast_to(points, (len(_SCORES), *shape)) for points in each]
    return thinned(np.concatenate(marks), _MOST_MARKS)
