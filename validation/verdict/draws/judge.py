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
        #: By label, for each chain: the sums of the draws less the first one, and of their squares.
        self._powers: dict[str, Array] = {}

    def add(self, draws: Values, predicted: Array = None) -> None:
        by_label = self._by_label(draws)
        self.first = self.first or by_label
        self.chains, added = next(iter(draws.values())).shape[:2]
        self.length += added
        with np.errstate(all="ignore"):
            for label, values in by_label.items() if self.reference else ():
                offsets = values - self.first[label].flat[0]
                powers = np.stack([offsets.sum(1), (offsets**2).sum(1)])
                self._powers[label] = self._powers.get(label, 0) + powers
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

    def _marginal_errors(self, label: str, chain: int | None = None) -> tuple[float, float]:
        """Of one chain, or of all; nan unless a reference gives the label an sd."""
        exact = self.reference.marginal(label) if self.reference and label in self._powers else None
        if exact is None or not np.isfinite(exact.std()):
            return np.nan, np.nan
        with np.errstate(all="ignore"):
            powers = self._powers[label] / self.length
            offset, square = powers.mean(1) if chain is None else powers[:, chain]
            shift = self.first[label].flat[0] - exact.mean() + offset
            return shift / exact.std(), np.sqrt(max(square - offset**2, 0)) / exact.std() - 1
