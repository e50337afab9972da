"""Quadrature over the parameters of one component of a mixture."""

from collections.abc import Sequence

import numpy as np

from conjugate import Family, UndefinedError
from conjugate.arrays import Array
from conjugate.distributions.quadrature import score_nodes
from validation.priors.claim import Claim

_SCORES = np.linspace(-8, 8, 17)
_ORDER = 6


def joint_nodes(
    over: Family, others: Sequence[Family], claim: Claim
) -> tuple[dict[str, Array], Array]:
    """Values and probabilities, on panels that resolve ``others`` and end at the claim's bound."""
    if any(parameter.shape for parameter in over.parameters):
        raise UndefinedError("a mixture over a vector of parameters is beyond exact quadrature")
    values, weights = over.centre(), np.ones(())
    for depth in range(len(over.parameters)):
        label, _, own = over.conditionals(values)[depth]
        scores = _SCORES.reshape((-1,) + (1,) * depth)
        marks = [
            o.conditionals(values)[depth].distribution.at_score(scores)
            for o in others
            if o is not over
        ]
        marks += [np.full(scores[:1].shape, claim.bound)] if label == claim.label else []
        spread = [np.broadcast_to(m, (len(m), *weights.shape)) for m in marks]
        points, shares = score_nodes(own, scores, np.concatenate(spread), _ORDER)
        values[label], weights = over.locate(label)[0].support.interior(points), weights * shares
    return values, weights
