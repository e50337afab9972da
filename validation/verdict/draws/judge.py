"""Take stretches of draws, and say at any point what they show."""

import numpy as np

from conjugate import Family
from conjugate.arrays import Array, Values
from validation.core.results import Verdict
from validation.text import wording
from validation.verdict.draws import impossible, rounding
from validation.verdict.draws.decision import SHORTEST_CHAIN, Decision, Standard, decide
from validation.verdict.draws.scores import ScoreSet
from validation.verdict.draws.tally import Tally


class Judge:
    def __init__(self, posterior: Family, predicted: tuple[str, ...] = ()) -> None:
        """``predicted`` names further uniforms that come with the draws, and are scored singly."""
        self._posterior = posterior
        labels = tuple(part.label for part in posterior.conditionals(posterior.centre()))
        self._scores = ScoreSet(labels + predicted, len(labels))
        self._tally: Tally | None = None
        self._impossible: str | None = None
        self._swapped = False
        self._rounding = rounding.Rounding(posterior)
        #: The first stretch, which is all that is kept.
        self.first: dict[str, Array] = {}
        self.chains = self.length = 0

    def add(self, draws: Values, predicted: Array = None) -> None:
        self.first = self.first or self._posterior.by_label(draws)
        self.chains, added = next(iter(draws.values())).shape[:2]
        self.length += added
        sound, excused = self._rounding.set_aside(draws)
        self._impossible = self._impossible or impossible.outside_support(sound, self._posterior)
        if self._impossible:
            return
        inside = {p.name: p.support.interior(sound[p.name]) for p in self._posterior.parameters}
        with np.errstate(all="ignore"):
            # Only a draw beyond all reason overflows to nan; 0 marks it as extreme.
            uniforms = np.nan_to_num(self._posterior.uniforms(inside))
        uniforms[excused] = np.random.default_rng(self.length).random(uniforms[excused].shape)
        self._swapped = self.length == added and _looks_swapped(uniforms)
        self._impossible = impossible.copied_or_stuck(self._posterior.by_label(draws))
        self._tally = self._tally or Tally(self._scores, self.chains)
        self._tally.add(
            uniforms if predicted is None else np.concatenate([uniforms, predicted], -1)
        )

    def decide(self, standard: Standard) -> Decision:
        if self._swapped:
            reason = (
                f"The axes look swapped: there are {self.chains:,} chains of "
                f"{wording.counted(self.length, 'draw')}. Draws go in as (chain, draw, ...), but "
                "emcee, for one, gives (draw, walker, ...); use np.swapaxes(draws, 0, 1)."
            )
            return Decision(Verdict.INCONCLUSIVE, (reason,))
        if self._impossible or self._tally is None:
            decision = Decision(Verdict.FAIL, (str(self._impossible),), "impossible draws")
        else:
            decision = decide(self._tally, standard, self._marginal_errors)
        return self._rounding.allowed_for(decision) if self._tally else decision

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


def _looks_swapped(uniforms: Array) -> bool:
    """Many chains, too short to judge or more like their neighbours than their own past."""
    chains, length = uniforms.shape[:2]
    if chains <= length or chains < SHORTEST_CHAIN:
        return False
    if length < SHORTEST_CHAIN:
        return True
    across, along = (np.mean(np.diff(uniforms, axis=axis) ** 2) for axis in (0, 1))
    return bool(across < 0.9 * along)
