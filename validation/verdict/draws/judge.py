"""Take stretches of draws, and say at any point what they show."""

from abc import ABC, abstractmethod

import numpy as np

from conjugate.arrays import Array, Values
from validation.core.findings import Finding
from validation.core.reference import Basis, Reference
from validation.core.results import Verdict
from validation.verdict.draws.impossible import copied_or_stuck, looks_swapped
from validation.verdict.draws.result import DrawsCheck, Standard
from validation.verdict.draws.score_sums import ScoreSums
from validation.verdict.draws.score_test import check_scores
from validation.verdict.draws.scores import ScoreSet


class Judge(ABC):
    #: None where the scores need none.
    reference: Reference | None = None

    def __init__(self, basis: Basis, scores: ScoreSet) -> None:
        self.basis = basis
        self.sums = ScoreSums(scores)
        self._impossible: Finding | None = None
        self._swapped = False
        #: The first stretch, which is all that is kept.
        self.first: dict[str, Array] = {}
        self.chains = self.length = 0

    def add(self, draws: Values, predicted: Array = None) -> None:
        by_label = self._by_label(draws)
        self.first = self.first or by_label
        self.chains, added = next(iter(draws.values())).shape[:2]
        self.length += added
        if not self._impossible:
            self._impossible = self._score(draws, predicted) or copied_or_stuck(by_label)

    def decide(self, standard: Standard) -> DrawsCheck:
        if self._swapped:
            finding = Finding("swapped axes", None, self.length, {"chains": self.chains})
            return DrawsCheck(Verdict.INCONCLUSIVE, (finding,))
        if self._impossible:
            return DrawsCheck(Verdict.FAIL, (self._impossible,), "impossible draws")
        return check_scores(self.sums, standard, self._marginal_errors)

    def errors(self) -> dict[str, tuple[float, float]]:
        """By label: the error in the mean, in sds, and in the sd, as a ratio less 1."""
        return {label: self._marginal_errors(label) for label in self.first}

    @abstractmethod
    def _by_label(self, draws: Values) -> dict[str, Array]: ...

    @abstractmethod
    def _score(self, draws: Values, predicted: Array) -> Finding | None:
        """Add the draws to the sums, or say why they are impossible."""

    def _note_axes(self, uniforms: Array) -> None:
        self._swapped = not self.sums.length and looks_swapped(uniforms)

    def _marginal_errors(self, label: str) -> tuple[float, float]:
        """nan unless there is a reference, and all the draws are at hand."""
        values = self.first.get(label)
        if self.reference is None or values is None or values.shape[1] < self.length:
            return np.nan, np.nan
        exact = self.reference.marginal(label)
        if not np.isfinite(exact.std()):
            return np.nan, np.nan
        with np.errstate(all="ignore"):
            return (values.mean() - exact.mean()) / exact.std(), values.std() / exact.std() - 1
