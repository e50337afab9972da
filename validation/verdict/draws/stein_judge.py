"""Judge draws by Stein scores, where there is no reference."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from conjugate.arrays import Array, Values
from validation.core.findings import Finding
from validation.core.reference import Basis
from validation.core.results import Verdict
from validation.references.support import not_finite, outside_model
from validation.references.tabulated import split_entries
from validation.verdict.draws.judge import Judge
from validation.verdict.draws.result import DrawsCheck, Standard
from validation.verdict.draws.stein_scores import SteinScores

if TYPE_CHECKING:
    from mcmc_models.compiler.program import Target

#: Under these the draws may be right by every score, and still not be the posterior.
_FORBID_A_PASS = ("several modes", "too many modes")
#: Under these there may be no posterior to follow.
IMPROPER = ("improper", "perhaps improper")
_PATHS, _STEPS = 100, 32


class SteinJudge(Judge):
    def __init__(self, target: "Target", names: list[str], why: list[Finding]) -> None:
        """Draws hold the variables ``names``. ``why`` says why there is no reference."""
        size = target.program.dimension
        scores = SteinScores(_coordinate_labels(target), size)
        super().__init__(Basis("Stein scores", Finding("Stein scores")), scores)
        self._target, self._why = target, why
        self._labels = target.labels(names)
        self._points: Array = None
        self._obstacle = next((each for each in why if each.kind in IMPROPER), None)
        if not (self._obstacle or target.program.has_gradient):
            self._obstacle = Finding("no gradient")

    def _by_label(self, draws: Values) -> dict[str, Array]:
        return split_entries(draws, self._labels)

    def _score(self, draws: Values, predicted: Array) -> Finding | None:
        if finding := not_finite(draws):
            return finding
        if self._obstacle:
            return None
        points = self._target.unconstrain(draws)
        heights, gradients = self._target.log_density_and_gradient(
            points.reshape(-1, points.shape[-1])
        )
        if finding := outside_model(self._target, draws, points, heights):
            return finding
        if not np.isfinite(gradients).all():
            self._obstacle = Finding(
                "no finite gradient", None, int((~np.isfinite(gradients)).any(1).sum())
            )
        elif points.shape[1] < 8:
            self._obstacle = Finding("short", None, points.shape[1])
        else:
            self._points = points if self._points is None else self._points
            self._add_scores(points, gradients.reshape(points.shape))
        return None

    def _add_scores(self, points: Array, gradients: Array) -> None:
        scores = self.sums.scores
        assert isinstance(scores, SteinScores)
        with np.errstate(all="ignore"):
            z, terms = scores.terms(points, gradients)
            self._note_axes(np.tanh(z[:, :10].mT))
            self.sums.add(z, lambda starts: np.add.reduceat(terms, starts, axis=-1))

    def decide(self, standard: Standard) -> DrawsCheck:
        if self._obstacle and not self._impossible:
            return self._explained(DrawsCheck(Verdict.INCONCLUSIVE, (self._obstacle,)))
        with np.errstate(all="ignore"):
            check = super().decide(standard)
        by_scores = check.verdict is Verdict.PASS or check.failed_test in ("scores", "single chain")
        if by_scores and not self._smooth():
            return self._explained(DrawsCheck(Verdict.INCONCLUSIVE, (Finding("not smooth"),)))
        if check.verdict is Verdict.PASS and any(f.kind in _FORBID_A_PASS for f in self._why):
            unseen = (Finding("modes unseen"),)
            check = replace(check, verdict=Verdict.INCONCLUSIVE, findings=unseen)
        return self._explained(check)

    def _explained(self, check: DrawsCheck) -> DrawsCheck:
        why = [each for each in self._why if each not in check.findings]
        found = [replace(each, details={**each.details, "stein": True}) for each in check.findings]
        return replace(check, findings=(*found, *why))

    def _smooth(self) -> bool:
        """Along paths through the draws and past them, does the gradient add up to the density?

        It does not across a jump or a hard edge, where right draws would have wrong scores.
        """
        rows = self._points.reshape(-1, self._points.shape[-1])
        rng = np.random.default_rng(0)
        outermost = np.r_[rows.argmin(0)[: _PATHS // 2], rows.argmax(0)[: _PATHS // 2]]
        ends = rows[np.r_[outermost, rng.integers(len(rows), size=_PATHS // 2)]]
        starts = rows[rng.integers(len(rows), size=len(ends))]
        spans = 1.1 * (ends - starts)
        for _ in range(5):
            fractions = np.linspace(0, 1, _STEPS + 1)[:, None, None]
            path = (starts + fractions * spans).reshape(-1, rows.shape[1])
            heights, gradients = self._target.log_density_and_gradient(path)
            heights = heights.reshape(_STEPS + 1, -1)
            if (heights == -np.inf).any():
                return False
            slopes = (gradients.reshape(_STEPS + 1, *spans.shape) * spans).sum(-1) / _STEPS
            gaps = np.nan_to_num(abs(np.diff(heights, axis=0) - (slopes[1:] + slopes[:-1]) / 2))
            # Curvature's part in a gap shrinks as its step is looked at more closely; a jump's not.
            suspect = gaps.max(0) > 0.02 + 1e-9 * abs(heights).max(0)
            if not suspect.any():
                return True
            spans = spans[suspect] / _STEPS
            starts = starts[suspect] + gaps.argmax(0)[suspect, None] * spans
        return False


def _coordinate_labels(target: "Target") -> tuple[str, ...]:
    """An entry's own label, where a variable has as many coordinates as entries."""
    sizes = target.program.sizes
    labels: list[str] = []
    for name, own in target.labels(list(sizes)).items():
        numbered = [f"{name} (coordinate {index})" for index in range(sizes[name])]
        labels += own if len(own) == sizes[name] else numbered
    return tuple(labels)
