"""Follow the support for a claim along one hyperparameter, and find where it tips.

The support is a number from 0 to 1 with a Monte Carlo error, and nothing else is known of it: it
may dip and come back, flatten beside the threshold, or not be computable at some steps.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from itertools import pairwise
from typing import Protocol

import numpy as np
from scipy import optimize, special

from validation.priors.models.draws import Estimate

#: The support is on one side of the threshold if it is this many errors from it. Among so
#: many steps it takes more than a report asks of the stated prior.
CLEAR, _STATED_CLEAR = 3, 2
#: A slope is read across this many errors on each side of a root.
_SPAN = 5
#: A root whose error is above this share of its step gets a long fit, if it is wanted precisely.
_ROUGH = 0.04
#: On each side, so many steps that are too close to call get a long fit.
_LONG = 3
_DIP_HALVINGS, _CURVE_POINTS = 4, 16


class Cost(Enum):
    """The most that may be spent on one step."""

    REWEIGHTING = auto()
    #: A refit, while the budget lasts.
    BUDGETED = auto()
    REFIT = auto()
    #: These too are budgeted.
    LONG_REFIT = auto()
    LONGEST_REFIT = auto()


#: As multiples of a refit's length.
LENGTHS = {Cost.LONG_REFIT: 4, Cost.LONGEST_REFIT: 16}


class Support(Protocol):
    def __call__(self, step: float, cost: Cost) -> Estimate | None:
        """None where that does not pay for an answer, or the fit fails."""


@dataclass(frozen=True)
class Crossing:
    step: Estimate
    #: Whether the claim is accepted at larger steps.
    rising: bool


class Line:
    """``steps`` are those to try, on both sides of the stated value, which is step 0."""

    def __init__(self, support: Support, threshold: float, steps: Sequence[float]) -> None:
        self._support, self._threshold = support, threshold
        self._sides = {s: sorted((x for x in steps if s * x > 0), key=abs) for s in (-1, 1)}
        #: The support at each step that has been reached.
        self.known: dict[float, Estimate] = {}
        self._visit(0.0, Cost.REWEIGHTING)

    def _visit(self, step: float, cost: Cost) -> bool:
        if (step not in self.known or cost in LENGTHS) and (found := self._support(step, cost)):
            self.known[step] = found
        return step in self.known

    def _decision(self, step: float) -> int:
        """1 where the claim is accepted, -1 where it is not, and 0 if that is not clear."""
        value, error = self.known.get(step, (self._threshold, 0))
        is_clear = abs(value - self._threshold) > (CLEAR if step else _STATED_CLEAR) * error
        return int(np.sign(value - self._threshold) * is_clear)

    def _gap(self, step: float) -> float:
        """From the threshold, on the probit scale, where most curves are nearly straight."""
        value = np.clip(self.known[step].value, 1e-9, 1 - 1e-9)
        return float(special.ndtri(value) - special.ndtri(self._threshold))

    def _until_it_tips(self, side: int) -> Iterator[float]:
        """The steps on one side, outwards, that lie before the first clear reversal."""
        for step in sorted({*self._sides[side], *(x for x in self.known if side * x > 0)}, key=abs):
            if self._reverses(step):
                return
            yield step

    def reach_the_ends(self) -> None:
        """That is where a reversal shows soonest. Going inwards, one fit serves several steps."""
        for steps in self._sides.values():
            for step in reversed(steps):
                self._visit(step, Cost.BUDGETED if step == steps[-1] else Cost.REWEIGHTING)

    def fill(self) -> None:
        """Visit every step before a reversal, and look closer wherever one could hide."""
        for side in self._sides:
            for step in self._until_it_tips(side):
                if self._visit(step, Cost.BUDGETED) and self._reverses(step):
                    break
        for _ in range(_DIP_HALVINGS):
            for step in list(self._around_dips()):
                self._visit(step, Cost.BUDGETED)
        for side in self._sides if self._decision(0.0) else ():
            unclear = [x for x in self.known if side * x > 0 and not self._decision(x)]
            for step in sorted(unclear, key=self._margin)[:_LONG]:
                if not self._tips(side):
                    self._visit(step, Cost.LONG_REFIT)
            likeliest = min(unclear, key=self._margin, default=0.0)
            if self._margin(likeliest) < 0 and not self._tips(side):
                self._visit(likeliest, Cost.LONGEST_REFIT)

    def _margin(self, step: float) -> float:
        """In errors, how far the support seems to be on the stated prior's side."""
        value, error = self.known[step]
        return (value - self._threshold) * self._decision(0.0) / (error or 1)

    def _tips(self, side: int) -> bool:
        return any(self._reverses(step) for step in self.known if side * step > 0)

    def _reverses(self, step: float) -> bool:
        return self._decision(step) * self._decision(0.0) < 0

    def _around_dips(self) -> Iterator[float]:
        """Halfway to each neighbour of a step that comes nearer to the threshold than both do."""
        steps = sorted(self.known)
        for three in zip(steps, steps[1:], steps[2:], strict=False):
            before, middle, after = (self._gap(step) * self._decision(three[0]) for step in three)
            value, error = self.known[three[1]]
            is_noise = all(abs(self.known[x].value - value) < CLEAR * error for x in three)
            # It may fall as far again as it has fallen from either neighbour.
            could_reach = 2 * middle < max(before, after) and middle <= min(before, after)
            if (
                could_reach
                and not is_noise
                and self._decision(three[1]) != -self._decision(three[0])
            ):
                yield from ((low + high) / 2 for low, high in pairwise(three))

    def searched(self) -> tuple[float, float]:
        """The steps between which the decision is clearly the stated one, at every step tried."""
        return self._last_clear(-1), self._last_clear(1)

    def _last_clear(self, side: int) -> float:
        last = 0.0
        for step in self._until_it_tips(side):
            if not self._decision(step) * self._decision(0.0):
                break
            last = step
        return last

    def stopped_short(self) -> list[int]:
        """The sides on which the search neither found a reversal nor reached the last step."""
        sides = [side for side, steps in self._sides.items() if steps and not self._tips(side)]
        return [side for side in sides if self._last_clear(side) != self._sides[side][-1]]

    def crossings(self, precisely: bool = False) -> list[Crossing]:
        """One between each pair of neighbouring steps that clearly decide differently."""
        clear = [step for step in sorted(self.known) if self._decision(step)]
        found = []
        for low, high in pairwise(clear):
            if self._decision(low) != self._decision(high):
                root = self._root(low, high)
                if precisely and root.error > _ROUGH * abs(root.value):
                    self._visit(root.value, Cost.LONG_REFIT)
                    root = self._by_slope(root.value, low, high) or self._bracketed(low, high)
                found.append(Crossing(root, self._decision(high) > 0))
        return found

    def _root(self, low: float, high: float) -> Estimate:
        def gap(step: float) -> float:
            if not self._visit(step, Cost.REFIT):
                raise LookupError
            # Any nearer, and the search would only follow noise.
            value, error = self.known[step]
            return self._gap(step) * (abs(value - self._threshold) > error)

        with suppress(LookupError):
            step = optimize.brentq(gap, low, high, xtol=1e-6 * (high - low), maxiter=24, disp=False)
            if gap(step):
                # The support jumps here, so two fits disagree, and neither places the root.
                return Estimate((low + high) / 2, (high - low) / 4)
            if root := self._by_slope(step, low, high):
                return root
        return self._bracketed(low, high)

    def _bracketed(self, low: float, high: float) -> Estimate:
        """The root may lie anywhere that is not clearly decided."""
        inside = sorted(x for x in self.known if low <= x <= high and self._decision(x))
        low, high = next(
            p for p in pairwise(inside) if self._decision(p[0]) != self._decision(p[1])
        )
        return Estimate((low + high) / 2, (high - low) / 4)

    def _by_slope(self, step: float, low: float, high: float) -> Estimate | None:
        """One step of Newton's method, if the curve is straight across the root's error."""
        if step not in self.known:
            return None
        value, error = self.known[step]
        slope = (self.known[high].value - self.known[low].value) / (high - low)
        for _ in range(3):
            span = min(_SPAN * error / abs(slope), high - low)
            ends = [x for x in (step - span, step + span) if self._visit(x, Cost.REFIT)]
            slopes = np.array([(self.known[x].value - value) / (x - step) for x in ends])
            if len(ends) < 2 or not slopes.mean() * slope > 0:
                return None
            slope, is_settled = slopes.mean(), 0.5 < slopes.mean() / slope < 2
            near = [x for x in self.known if abs(x - step) <= 1.01 * span]
            off = max(abs(self.known[x].value - value - slope * (x - step)) for x in near)
            if is_settled and off < 2 * error and span < high - low:
                return Estimate(step - (value - self._threshold) / slope, error / abs(slope))
        return None

    def curve(self, crossings: list[Crossing]) -> dict[float, Estimate]:
        """From a little before the stated value to some way beyond each crossing."""
        marks = [0.0, *(crossing.step.value for crossing in crossings)]
        margin = 0.3 * (max(marks) - min(marks))
        low = max(min(marks) - margin, min(self.known))
        high = min(max(marks) + margin, max(self.known))
        for step in np.linspace(low, high, _CURVE_POINTS):
            self._visit(float(step), Cost.REWEIGHTING)
        steps = sorted(self.known)
        first = max(int(np.searchsorted(steps, low, "right")) - 1, 0)
        return {
            step: self.known[step] for step in steps[first : int(np.searchsorted(steps, high)) + 1]
        }
