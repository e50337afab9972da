"""Which of several independent variables is the largest, and the cost of choosing another."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from conjugate.arrays import Array
from conjugate.distributions import Beta, Distribution, Gamma
from conjugate.distributions.quadrature import panels
from conjugate.distributions.scales import Scale, on_scale, parts

_SCORES = np.linspace(-8, 8, 33)
_MOST_CUTS = 1500


class Best(NamedTuple):
    #: For each variable, the probability that it is the best.
    probability: Array
    #: For each, the mean distance from it to the best, which is 0 where it is the best.
    expected_loss: Array


@np.errstate(all="ignore")
def best_of(variables: Sequence[Distribution], *, highest: bool = True) -> Best:
    """By one quadrature over the value of the best, on panels cut at everyone's quantiles."""
    example = parts(variables[0])[0][1]
    scales: dict[type, Scale] = {Beta: Scale.LOGIT, Gamma: Scale.LOG}
    scale = scales.get(type(example), Scale.OWN)
    scaled = [on_scale(each, scale) for each in variables]
    marks = [part.at_score(_SCORES) for each in scaled for _, part in parts(each)]
    if scale is not Scale.OWN:
        # A tiny shape has its quantiles far apart, and the way back from the scale bends between.
        middle = scale.support.unconstrain(max(each.mean() for each in variables))
        marks.append(middle + np.sinh(np.linspace(-7, 7, 57)).clip(max=30))
    cuts = np.unique(np.concatenate(marks))
    cuts = cuts[np.isfinite(cuts)]
    cuts = np.r_[cuts[: -1 : 1 + len(cuts) // _MOST_CUTS], cuts[-1]]
    x, widths = panels(cuts, 8)
    beaten = np.array([each.cdf(x) if highest else each.sf(x) for each in scaled])
    stretch = 1.0
    if scale is not Scale.OWN:
        stretch = np.exp(scale.support.log_jacobian(scale.support.constrain(x)))
    probabilities, losses = [], []
    for index, each in enumerate(scaled):
        others_beaten = np.delete(beaten, index, axis=0).prod(0)
        probabilities.append(np.nansum(widths * each.pdf(x) * others_beaten))
        # The loss is the length of the stretch that this one falls short of and another passes.
        losses.append(np.nansum(widths * stretch * beaten[index] * (1 - others_beaten)))
    has_means = np.isfinite([each.mean() for each in variables]).all()
    return Best(np.minimum(probabilities, 1), np.where(has_means, losses, np.inf))
