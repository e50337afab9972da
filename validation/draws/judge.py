"""Take stretches of draws, and say at any point what they show."""

import numpy as np

from conjugate import Family
from conjugate.arrays import Array, Values
from validation.draws import impossible
from validation.draws.decision import Decision, Standard, decide
from validation.draws.scores import ScoreSet
from validation.draws.tally import Tally
from validation.results import Verdict

_UNRESOLVED = (
    "The exact posterior is so concentrated that even its own draws round onto single float64 "
    "values, so the draws cannot be judged."
)


class Judge:
    def __init__(self, posterior: Family, predicted: tuple[str, ...] = ()) -> None:
        """``predicted`` names further uniforms that come with the draws, and are scored singly."""
        self._posterior = posterior
        labels = tuple(part.label for part in posterior.conditionals(posterior.centre()))
        self._scores = ScoreSet(labels + predicted, len(labels))
        self._tally: Tally | None = None
        self._impossible: str | None = None
        #: The first stretch, which is all that is kept.
        self.first: dict[str, Array] = {}
        self.chains = self.length = 0

    def add(self, draws: Values, predicted: Array = None) -> None:
        self.first = self.first or self._posterior.by_label(draws)
        self.chains, added = next(iter(draws.values())).shape[:2]
        self.length += added
        self._impossible = self._impossible or impossible.outside_support(draws, self._posterior)
        if self._impossible:
            return
        inside = {p.name: p.support.interior(draws[p.name]) for p in self._posterior.parameters}
        with np.errstate(all="ignore"):
            # Only a draw beyond all reason overflows to nan; 0 marks it as extreme.
            uniforms = np.nan_to_num(self._posterior.uniforms(inside))
        self._impossible = impossible.copied_or_stuck(self._posterior.by_label(draws))
        self._tally = self._tally or Tally(self._scores, self.chains)
        self._tally.add(
            uniforms if predicted is None else np.concatenate([uniforms, predicted], -1)
        )

    def decide(self, standard: Standard) -> Decision:
        if self._impossible or self._tally is None:
            decision = Decision(Verdict.FAIL, (str(self._impossible),), "impossible draws")
        else:
            decision = decide(self._tally, standard, self._marginal_errors)
        if (
            decision.verdict is Verdict.FAIL
            and self._tally
            and impossible.beyond_float64(self._posterior)
        ):
            return Decision(Verdict.INCONCLUSIVE, (_UNRESOLVED,))
        return decision

    def _marginal_errors(self, label: str) -> tuple[float, float]:
        """The error in the mean, in sds, and in the sd; nan unless all the draws are at hand."""
        values = self.first.get(label)
        if values is None or values.shape[1] < self.length:
            return np.nan, np.nan
        exact = self._posterior.marginal(label)
        if not np.isfinite(exact.std()):
            return np.nan, np.nan
        with np.errstate(all="ignore"):
            return (values.mean() - exact.mean()) / exact.std(), values.std() / exact.std() - 1
