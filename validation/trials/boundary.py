"""The outcomes of a trial that meet its criteria.

Whatever the prior, a higher outcome moves an arm's posterior upwards. So given the other arm's
outcome, each criterion turns at one outcome of the lead arm, and all are met on one interval.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.distributions.contrast import quick_exceedance
from validation.trials.arm import Arm
from validation.trials.claims import TIE, Criterion

#: A mean's critical value is found to this share of its standard error.
_RESOLUTION = 2.0**-26
_OUTCOMES_AT_ONCE = 4000
_CAREFUL_AT_ONCE = 200
#: Up to this many outcomes of the other arm are each searched for.
_FEW = 600


@dataclass(eq=False)
class Turn:
    """The outcome of ``lead`` at which one criterion starts or ceases to be met."""

    criterion: Criterion
    lead: Arm
    other: Arm | None
    _known: Array = field(default_factory=lambda: np.zeros(0))
    _found: Array = field(default_factory=lambda: np.zeros(0))

    @property
    def rising(self) -> bool:
        return self.criterion.rises_with(self.lead.name)

    def at(self, others: Array) -> Array:
        """The least outcome on the far side of the turn, for each outcome of the other arm."""
        if self.other is None:
            others = np.zeros(np.shape(others))
        places = np.searchsorted(self._known, others)
        missing = np.append(self._known, np.nan)[places] != others
        if missing.any():
            new = np.unique(others[missing])
            many_counts = self.lead.discrete and len(new) > _FEW
            found = self._interpolated(new) if many_counts else self._searched(new)
            order = np.argsort(np.r_[self._known, new], kind="stable")
            self._known = np.r_[self._known, new][order]
            self._found = np.r_[self._found, found][order]
            places = np.searchsorted(self._known, others)
        return self._found[places]

    def _probability(self, outcomes: Array, others: Array) -> Array:
        """Exact, or at least certain to lie on the right side of the threshold."""
        criterion, quantity = self.criterion, self.criterion.quantity

        def posteriors(rows: Array) -> dict[str, Array]:
            both = {self.lead.name: self.lead.posterior(outcomes[rows])}
            if self.other is not None:
                both[self.other.name] = self.other.posterior(others[rows])
            return both

        everything = np.arange(len(outcomes))
        if self.other is None or not self.lead.discrete:
            return criterion.probability(posteriors(everything))
        probability, error = np.empty(len(outcomes)), np.empty(len(outcomes))
        for rows in _pieces(everything, _OUTCOMES_AT_ONCE):
            first, second = quantity.marginals(posteriors(rows))
            assert second is not None
            bound = quantity.on_scale(criterion.bound)
            above, error[rows] = quick_exceedance(first, second, quantity.scale, bound)
            probability[rows] = above if criterion.above else 1 - above
        doubtful = error > np.maximum(abs(probability - criterion.threshold), 1e-7)
        for rows in _pieces(everything[doubtful], _CAREFUL_AT_ONCE):
            probability[rows] = criterion.probability(posteriors(rows))
        return probability

    def _search(self, others: Array, guess: Array, step: Array) -> Array:
        lead = self.lead
        unit = 1.0 if lead.discrete else _RESOLUTION * lead.standard_error(lead.centre)
        origin = 0.0 if lead.discrete else lead.centre

        def turned(places: Array, rows: Array) -> Array:
            probability = self._probability(origin + unit * places, others[rows])
            return (probability >= self.criterion.threshold - TIE) == self.rising

        start, step = np.round((guess - origin) / unit), np.ceil(step / unit)
        return origin + unit * _first(turned, start, step, *lead.outcome_range)

    def _searched(self, others: Array) -> Array:
        """A few are found from scratch, and the rest from guesses between those."""
        lead = self.lead
        if len(others) <= 40:
            typical = lead.sampling(lead.centre)
            return self._search(
                others, np.full(len(others), typical.mean()), typical.std() + 1e-300
            )
        few = np.unique(np.r_[others[::12], others[-1]])
        guess = np.interp(others, few, self._searched(few))
        step = 1 if lead.discrete else 1e-3 * lead.standard_error(lead.centre)
        return self._search(others, guess, step)

    def _interpolated(self, others: Array) -> Array:
        """Between counts the turn moves smoothly, so knots one sd apart settle nearly all of them.

        A spline through half of the knots shows how far one through all can be trusted. Wherever
        that leaves a count in doubt, it is searched for.
        """
        from scipy.interpolate import CubicSpline
        from scipy.ndimage import maximum_filter1d

        assert self.other is not None
        top = min(self.other.outcome_range[1], 1e15)
        bins = np.floor(2 * np.sqrt(others) - 2 * np.sqrt(top - others))
        run_ends = np.diff(others, append=np.inf) + np.diff(others, prepend=-np.inf) > 2
        knots = others[(np.diff(bins, prepend=-np.inf) > 0) | run_ends]
        if len(knots) < 8:
            return self._searched(others)
        counts = self._searched(knots)
        exact, own_error = self._between_counts(counts, knots)
        halves = [CubicSpline(knots[i::2], exact[i::2])(knots) for i in (0, 1)]
        error = maximum_filter1d(abs(halves[0] - halves[1]) + own_error, 7)
        smooth = CubicSpline(knots, exact)(others)
        before = np.searchsorted(knots, others, side="right") - 1
        after = np.searchsorted(knots, others)
        # The turn never moves backwards, so it also lies between its values at the knots.
        limits = np.sort([counts[before], counts[after]], axis=0)
        low = np.clip(np.ceil(smooth - error[before]), *limits)
        high = np.clip(np.ceil(smooth + error[before]), *limits)
        doubtful = low < high
        low[doubtful] = self._search(others[doubtful], np.ceil(smooth[doubtful]), 1)
        return low

    def _between_counts(self, counts: Array, others: Array) -> tuple[Array, Array]:
        """Where the probability would meet the threshold if counts were continuous; its error."""
        top = self.lead.outcome_range[1]
        last = np.clip(counts, 1, top)
        before, after = (special.ndtri(self._probability(y, others)) for y in (last - 1, last))
        share = (special.ndtri(self.criterion.threshold - TIE) - before) / (after - before)
        inside = (counts == last) & np.isfinite(share)
        bend = 0.5 / np.minimum(last, top + 1 - last)
        exact = np.where(inside, last - 1 + share.clip(0, 1), counts - 0.5)
        return exact, np.where(inside, bend + 1e-3, np.inf)


def _pieces(rows: Array, size: int) -> list[Array]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _first(
    turned: Callable[[Array, Array], Array], start: Array, step: Array, bottom: float, top: float
) -> Array:
    """For each row, the least whole number from which ``turned`` holds; top + 1 if there is none.

    It strides away from ``start`` in growing steps until it has passed the answer, then bisects.
    """
    low = np.full(len(start), max(bottom - 1, -1e60))
    high = np.full(len(start), min(top + 1, 1e60))
    probe, rows = np.clip(start, low + 1, high - 1), np.arange(len(start))
    while len(rows):
        holds = turned(probe, rows)
        high[rows[holds]] = probe[holds]
        low[rows[~holds]] = probe[~holds]
        stride = np.where(holds, probe - step, probe + step)
        middle = np.floor((low[rows] + high[rows]) / 2)
        probe = np.where((low[rows] < stride) & (stride < high[rows]), stride, middle)
        unsettled = (low[rows] < middle) & (middle < high[rows])
        rows, probe, step = rows[unsettled], probe[unsettled], 3 * step
    return high


@dataclass(frozen=True, eq=False)
class Boundary:
    criteria: Sequence[Criterion]
    lead: Arm
    other: Arm | None

    @cached_property
    def _turns(self) -> list[Turn]:
        return [
            Turn(criterion, self.lead, self.other if criterion.quantity.second else None)
            for criterion in self.criteria
            if self.lead.name in criterion.quantity.arms
        ]

    @cached_property
    def other_limits(self) -> tuple[float, float]:
        """The other arm's outcomes that meet the criteria about that arm alone."""
        assert self.other is not None
        alone = [each for each in self.criteria if self.lead.name not in each.quantity.arms]
        if not self.other.size:
            prior = {self.other.name: self.other.prior}
            met = all(each.probability(prior) >= each.threshold - TIE for each in alone)
            return (-np.inf, np.inf) if met else (np.inf, -np.inf)
        low, high = Boundary(alone, self.other, None).region(np.zeros(1))
        return float(low[0]), float(high[0])

    @np.errstate(all="ignore")
    def region(self, others: Array) -> tuple[Array, Array]:
        """The lead arm's lowest and highest outcome that succeed. If none does, low > high."""
        low, high = (np.full(np.shape(others), end) for end in self.lead.outcome_range)
        for turn in self._turns:
            if turn.rising:
                low = np.maximum(low, turn.at(others))
            else:
                high = np.minimum(high, turn.at(others) - self.lead.discrete)
        if self.other is not None:
            allowed = (self.other_limits[0] <= others) & (others <= self.other_limits[1])
            low = np.where(allowed, low, np.inf)
        return low, high
