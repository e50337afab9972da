"""Allow for posteriors whose own exact draws do not fit in float64."""

from functools import cached_property

import numpy as np

from conjugate import Family
from conjugate.arrays import Array, Values
from validation.core.results import Verdict
from validation.verdict.draws.decision import Decision

_EXACT_DRAWS = 20_000
_DRAWS_FOR_TIES = 4000
#: Rounding that touches a smaller share of the draws than this cannot turn a verdict.
_HARMLESS = 0.002
#: No score of one draw is larger, since normal scores stop at 8.2.
_LARGEST_SCORE = 70
_UNRESOLVED = (
    "Even exact draws of this posterior overflow, or round onto single float64 values or singular "
    "matrices, so the draws cannot be judged."
)


class Rounding:
    """Keeps count of the draws that floats blur, and softens the verdict by what they could do."""

    def __init__(self, posterior: Family) -> None:
        self._posterior = posterior
        self._seen = self._excused = 0

    def _exact(self, count: int) -> Values:
        with np.errstate(all="ignore"):
            return self._posterior.sample((1, count), rng=0)

    def _blurred(self, draws: Values, reach: float) -> Array:
        each = [p.support.blurred(draws[p.name], reach) for p in self._posterior.parameters]
        return np.any([flags.reshape(*flags.shape[:2], -1).any(-1) for flags in each], axis=0)

    @cached_property
    def _nearly_blurred(self) -> float:
        """The share of exact draws that come halfway. It shows even a very rare blur coming."""
        return float(self._blurred(self._exact(_EXACT_DRAWS), 0.5).mean())

    @cached_property
    def _tied(self) -> float:
        """The share of exact draws that pile up on single floats, as Gamma(0.001, 1)'s do on 0."""
        exact = self._posterior.by_label(self._exact(_DRAWS_FOR_TIES))
        ordered = np.sort(np.concatenate(list(exact.values())))
        share = float((ordered[:, 1:] == ordered[:, :-1]).mean(1).max())
        return share if share > _HARMLESS else 0.0

    def set_aside(self, draws: Values) -> tuple[Values, Array]:
        """Put the centre in place of blurred draws, if exact ones have as many; and say which."""
        blurred = self._blurred(draws, 1.0)
        self._seen += blurred.size
        if not blurred.any():
            return draws, blurred
        expected = self._nearly_blurred * blurred.size
        if not expected or blurred.sum() > 2 * expected + 20:
            return draws, np.zeros_like(blurred)
        self._excused += int(blurred.sum())
        sound = {name: np.array(values) for name, values in draws.items()}
        for name, centre in self._posterior.centre().items():
            sound[name][blurred] = centre
        return sound, blurred

    def allowed_for(self, decision: Decision) -> Decision:
        """A fail stands if it is more than rounding could cause, and a pass if that is little."""
        share = self._excused / self._seen
        if decision.verdict is Verdict.FAIL:
            share += self._tied
            scores = decision.largest_scores
            shown = max((abs(score.estimate) - 5 * score.se for score in scores), default=0.0)
            by_scores = decision.failed_test in ("scores", "single chain")
            stands = shown > _LARGEST_SCORE * share or not (self._tied or (share and by_scores))
        else:
            stands = share <= _HARMLESS
        return decision if stands else Decision(Verdict.INCONCLUSIVE, (_UNRESOLVED,))
