"""The marginal likelihood under a changed prior."""

import math
from functools import cache

from conjugate import UndefinedError
from validation.core.seeds import stream
from validation.priors.models.draws import Estimate
from validation.priors.models.pool import Anchor, Posterior
from validation.references.importance.modes import Modes, find_modes
from validation.references.importance.weighing import weigh

#: Beyond this, importance sampling takes longer than the rest of the check, and seldom succeeds.
MOST_DIMENSIONS = 40
_STARTS = 256


class Evidence:
    """Each fit's is integrated once, to ``precision`` in its log. Reweighting gives others."""

    def __init__(self, seed: int, precision: float) -> None:
        self._seed, self._precision = seed, precision
        self._of_anchor = cache(self._integrate)

    def log_ratio(self, top: Posterior, bottom: Posterior) -> Estimate:
        terms = [top.log_evidence_ratio, _negated(bottom.log_evidence_ratio)]
        if top.anchor is not bottom.anchor:
            above = self._of_anchor(top.anchor)
            below = above and self._of_anchor(bottom.anchor)
            if above is None or below is None:
                raise UndefinedError("the marginal likelihood cannot be integrated reliably")
            terms += [above, _negated(below)]
        values, errors = zip(*terms, strict=True)
        return Estimate(sum(values), math.hypot(*errors))

    def _integrate(self, anchor: Anchor) -> Estimate | None:
        target = anchor.fit.target
        if target.program.dimension > MOST_DIMENSIONS:
            return None
        points = anchor.fit.points.reshape(-1, target.program.dimension)
        rng = stream(self._seed, "evidence", anchor.change.path, repr(anchor.change.step))
        # Precision costs far more in many dimensions.
        precision = self._precision * max(target.program.dimension / 4, 1)
        starts = points[:: max(len(points) // _STARTS, 1)]
        modes = find_modes(target, rng, starts[:16])
        if not isinstance(modes, Modes):
            return None
        weighing = weigh(modes, lambda each: each.log_evidence()[1], precision, rng)
        if weighing.doubts or weighing.points is None:
            return None
        return Estimate(*map(float, weighing.points.log_evidence()))


def _negated(estimate: Estimate) -> Estimate:
    return Estimate(-estimate.value, estimate.error)
