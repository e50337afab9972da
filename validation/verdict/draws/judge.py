"""Take stretches of draws, and say at any point what they show."""

import numpy as np

from conjugate.arrays import Array, Values
from validation.core.findings import Finding
from validation.core.reference import Reference
from validation.core.results import Verdict
from validation.verdict.draws.impossible import copied_or_stuck, looks_swapped
from validation.verdict.draws.result import DrawsCheck, Standard
from validation.verdict.draws.score_sums import ScoreSums
from validation.verdict.draws.score_test import check_scores
from validation.verdict.draws.scores import ScoreSet

#: Rounding that touches a smaller share of the draws than this cannot turn a verdict.
_HARMLESS = 0.002
#: No score of one draw is larger, since normal scores stop at 8.2.
_LARGEST_SCORE = 70


class Judge:
    def __init__(self, reference: Reference, predicted: tuple[str, ...] = ()) -> None:
        """``predicted`` names further uniforms that come with the draws, and are scored singly."""
        self.reference = reference
        self._scores = ScoreSet(reference.coordinates + predicted, len(reference.coordinates))
        self._sums: ScoreSums | None = None
        self._impossible: Finding | None = None
        self._swapped = False
        self._blurred = 0
        #: The first stretch, which is all that is kept.
        self.first: dict[str, Array] = {}
        self.chains = self.length = 0

    def add(self, draws: Values, predicted: Array = None) -> None:
        by_label = self.reference.by_label(draws)
        self.first = self.first or by_label
        self.chains, added = next(iter(draws.values())).shape[:2]
        self.length += added
        sound, blurred = self.reference.without_blur(draws)
        self._blurred += int(blurred.sum())
        self._impossible = self._impossible or self.reference.outside_support(sound)
        if self._impossible:
            return
        uniforms = self.reference.uniforms(sound)
        uniforms[blurred] = np.random.default_rng(self.length).random(uniforms[blurred].shape)
        self._swapped = self.length == added and looks_swapped(uniforms)
        self._impossible = copied_or_stuck(by_label)
        self._sums = self._sums or ScoreSums(self._scores, self.chains)
        self._sums.add(uniforms if predicted is None else np.concatenate([uniforms, predicted], -1))

    def decide(self, standard: Standard) -> DrawsCheck:
        if self._swapped:
            finding = Finding("swapped axes", None, self.length, {"chains": self.chains})
            return DrawsCheck(Verdict.INCONCLUSIVE, (finding,))
        if self._impossible:
            check = DrawsCheck(Verdict.FAIL, (self._impossible,), "impossible draws")
        else:
            assert self._sums is not None, "no draws were added"
            check = check_scores(self._sums, standard, self._marginal_errors)
        if self._sums and not self._survives_rounding(check):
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

    def _marginal_errors(self, label: str) -> tuple[float, float]:
        """The error in the mean, in sds, and in the sd; nan unless all the draws are at hand."""
        values = self.first.get(label)
        if values is None or values.shape[1] < self.length:
            return np.nan, np.nan
        exact = self.reference.marginal(label)
        if not np.isfinite(exact.std()):
            return np.nan, np.nan
        with np.errstate(all="ignore"):
            return (values.mean() - exact.mean()) / exact.std(), values.std() / exact.std() - 1
