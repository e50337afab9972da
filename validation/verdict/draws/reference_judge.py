"""Judge draws by the uniforms that a reference turns them into."""

from functools import partial

import numpy as np

from conjugate.arrays import Array, Values
from validation.core.findings import Finding
from validation.core.reference import Reference
from validation.core.results import Verdict
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.result import DrawsCheck, Standard
from validation.verdict.draws.scores import ScoreSet, normal_scores

#: Rounding that touches a smaller share of the draws than this cannot turn a verdict.
_HARMLESS = 0.002
#: No score of one draw is larger, since normal scores stop at 8.2.
_LARGEST_SCORE = 70


class ReferenceJudge(Judge):
    reference: Reference

    def __init__(self, reference: Reference, predicted: tuple[str, ...] = ()) -> None:
        """``predicted`` names further uniforms that come with the draws, and are scored singly."""
        scores = ScoreSet(reference.coordinates + predicted, reference.joint)
        super().__init__(reference.basis, scores)
        self.reference = reference
        self.sums.expected = reference.expected(scores)
        self._blurred = 0

    def _by_label(self, draws: Values) -> dict[str, Array]:
        return self.reference.by_label(draws)

    def _score(self, draws: Values, predicted: Array) -> Finding | None:
        sound, blurred = self.reference.without_blur(draws)
        self._blurred += int(blurred.sum())
        if finding := self.reference.outside_support(sound):
            return finding
        uniforms = self.reference.uniforms(sound)
        uniforms[blurred] = np.random.default_rng(self.length).random(uniforms[blurred].shape)
        self._note_axes(uniforms)
        if predicted is not None:
            uniforms = np.concatenate([uniforms, predicted], axis=-1)
        u, z = normal_scores(uniforms.mT)
        self.sums.add(z, partial(self.sums.scores.batch_sums, u, z))
        return None

    def decide(self, standard: Standard) -> DrawsCheck:
        check = super().decide(standard)
        if self.sums.length and not self._swapped and not self._survives_rounding(check):
            return DrawsCheck(Verdict.INCONCLUSIVE, (Finding("beyond float64"),))
        return check

    def _survives_rounding(self, check: DrawsCheck) -> bool:
        """A fail stands if it is more than rounding could cause, and a pass if that is little."""
        share = self._blurred / (self.chains * self.length)
        if check.verdict is not Verdict.FAIL:
            return share <= _HARMLESS
        tied = self.reference.tied if self.reference.tied > _HARMLESS else 0.0
        shown = max((abs(each.estimate) - 5 * each.se for each in check.largest_scores), default=0)
        by_scores = check.failed_test in ("scores", "single chain")
        return shown > _LARGEST_SCORE * (share + tied) or not (tied or (share and by_scores))
