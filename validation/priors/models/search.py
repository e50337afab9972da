"""Follow the support for the claim along one hyperparameter, and find where it tips."""

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, pairwise

import numpy as np
from scipy import special, stats

from conjugate.arrays import Array
from mcmc_models.priors.hyperparameters import Hyperparameter
from validation.priors.models.draws import Estimate
from validation.priors.models.measures import Measure
from validation.priors.models.pool import STATED, Change, Pool, Posterior, Unsound

_CURVE_POINTS = 16
_MOST_NARROWINGS = 12
_ROUGH = 0.04
#: A root's error may be this share of the bracket that it was sought in.
_LOOSEST = 0.4
_MOST_LONG_FITS = 2
#: A probability is on one side of the threshold if it is this many errors from it.
CLEAR = 2


@dataclass(frozen=True)
class Crossing:
    step: Estimate
    #: Whether the claim is accepted at larger steps.
    rising: bool


class Line:
    """``steps`` are those to try, on both sides of the stated value."""

    def __init__(
        self, pool: Pool, hyperparameter: Hyperparameter, measure: Measure, steps: Array
    ) -> None:
        self.hyperparameter = hyperparameter
        self._pool, self._measure, self._threshold = pool, measure, measure.threshold
        self._sides = [sorted(steps[side * steps > 0].tolist(), key=abs) for side in (-1, 1)]
        #: The measure at each step that has been reached.
        self.known = {0.0: measure.at(STATED, pool.stated)}

    def _side_of(self, step: float) -> int:
        """1 where the claim is accepted, -1 where it is not, and 0 if it is too close to call."""
        value, error = self.known[step]
        gap = value - self._threshold
        return int(np.sign(gap)) if abs(gap) > CLEAR * error else 0

    def _reweight(self, step: float) -> bool:
        if step not in self.known:
            change = Change.of(self.hyperparameter, step)
            if posterior := self._pool.reweighted(change):
                with suppress(Unsound):
                    self.known[step] = self._measure.at(change, posterior)
        return step in self.known

    def _visit(self, step: float, at_length: bool = False) -> Posterior:
        change = Change.of(self.hyperparameter, step)
        posterior = self._pool.at_length(change) if at_length else self._pool.under(change)
        self.known[step] = self._measure.at(change, posterior)
        return posterior

    def explore(self, may_refit: Callable[[], bool]) -> None:
        """Go outwards while reweighting allows, then jump to the far end and come back."""
        for steps in self._sides:
            near = 0
            while near < len(steps) and self._reweight(steps[near]):
                near += 1
            # A prior at the very end may be too extreme to sample.
            for far in (len(steps) - 1, len(steps) - 3):
                if far < near or not may_refit():
                    break
                with suppress(Unsound):
                    self._visit(steps[far])
                    while far > near and self._reweight(steps[far - 1]):
                        far -= 1
                    break

    def look_closer(self) -> None:
        """Refit wherever a tipping point could still hide. This is for the claim's own prior."""
        dial, logarithmic = self.hyperparameter.dial, self.hyperparameter.is_logarithmic
        further = []
        if dial == "stretch":
            # A narrower prior can first hurt the claim and then help it.
            further = self._sides[0]
            if not self._tips_towards(-1):
                further = [*further, further[-1] - math.log(100)]
        elif dial == "shift" and not logarithmic:
            further = [30 * steps[-1] for steps in self._sides if not self._tips_towards(steps[-1])]
        for step in further:
            with suppress(Unsound):
                if step not in self.known:
                    self._visit(step)
        for steps in self._doubtful():
            with suppress(Unsound):
                is_end = steps[-1] in (min(self.known), max(self.known))
                self._visit(steps[-1] if is_end else steps[len(steps) // 2], at_length=True)

    def _tips_towards(self, direction: float) -> bool:
        return {-1, 1} <= {self._side_of(step) for step in self.known if step * direction >= 0}

    def _doubtful(self) -> list[list[float]]:
        """Runs of steps, outwards, that are too close to call and are no known crossing."""
        runs = []
        for direction in (-1, 1) if self._side_of(0.0) else ():
            steps = sorted((step for step in self.known if step * direction >= 0), key=abs)
            groups = [(side, list(run)) for side, run in groupby(steps, self._side_of)]
            for (before, _), (side, run), (after, _) in zip(
                groups, groups[1:], [*groups[2:], (0, [])], strict=False
            ):
                if side == 0 and before * after >= 0:
                    runs.append(run)
        return runs

    def searched(self) -> tuple[float, float]:
        """The steps between which every decision is clear. Beyond them it may yet tip."""
        low, high = min(self.known), max(self.known)
        for first, *_ in self._doubtful():
            if first < 0:
                low = max(low, min(step for step in self.known if step > first))
            else:
                high = min(high, max(step for step in self.known if step < first))
        return low, high

    def crossings(self, polish: bool) -> list[Crossing]:
        """One between each pair of neighbouring steps that clearly decide differently.

        With ``polish``, a root that is known only roughly gets a long refit of its own.
        """
        clear = [step for step in sorted(self.known) if self._side_of(step)]
        brackets = [(a, b) for a, b in pairwise(clear) if self._side_of(a) != self._side_of(b)]
        found = []
        for low, high in brackets:
            rising = self._side_of(high) > 0
            root, is_found = self._root(low, high)
            if polish and is_found and root.error > _ROUGH * abs(root.value):
                with suppress(Unsound):
                    root = self._polished(root, rising)
            found.append(Crossing(root, rising))
        return found

    def _polished(self, root: Estimate, rising: bool) -> Estimate:
        known = dict(self.known)
        posterior = self._visit(root.value, at_length=True)
        better = self._newton(posterior, root.value, root.error, rising)
        # Its draws are its own, and would put a kink in the curve.
        self.known = known
        is_near = abs(better.value - root.value) < 4 * root.error
        return better if is_near and better.error < root.error else root

    def _newton(self, posterior: Posterior, step: float, scale: float, rising: bool) -> Estimate:
        """One step of Newton's method on the probit scale. Its error is inf if it is no help."""
        value, error = self.known[step]
        slope = self._measure.slope(self.hyperparameter, step, posterior, scale)
        if not (0 < value < 1 and (slope > 0 if rising else slope < 0)):
            return Estimate(step, math.inf)
        density = stats.norm.pdf(special.ndtri(value))
        return Estimate(step - self._probit_gap(step) * density / slope, error / abs(slope))

    def _root(self, low: float, high: float) -> tuple[Estimate, bool]:
        """By false position on the probit scale. False if it could only be bracketed."""
        sign, width, long_fits = self._side_of(high), high - low, _MOST_LONG_FITS
        for _ in range(_MOST_NARROWINGS):
            below, above = (self._probit_gap(step) for step in (low, high))
            share = abs(below) / (abs(below) + abs(above) + 1e-12)
            step = low + (high - low) * min(max(share, 0.15), 0.85)
            try:
                root = self._root_near(step, self._visit(step), width, sign > 0)
                value, error = self.known[step]
                # Along a plateau beside the threshold, only more draws can tell the side.
                if root is None and abs(value - self._threshold) <= error and long_fits:
                    long_fits -= 1
                    root = self._root_near(step, self._visit(step, True), width, sign > 0)
            except Unsound:
                break
            if root is not None:
                return root, True
            gap = self.known[step].value - self._threshold
            is_past = gap * sign > 0
            if abs(gap) <= self.known[step].error:
                # The plateau meets the threshold where the line starts to rise or fall.
                is_past = abs(below) > abs(above)
            low, high = (low, step) if is_past else (step, high)
        return self._between_clear_steps((low + high) / 2), False

    def _root_near(
        self, step: float, posterior: Posterior, width: float, rising: bool
    ) -> Estimate | None:
        """If the measure is at the threshold here, and steep enough for that to fix the root."""
        value, error = self.known[step]
        if abs(value - self._threshold) > error:
            return None
        root = self._newton(posterior, step, width / 10, rising)
        return root if root.error < _LOOSEST * width else None

    def _between_clear_steps(self, step: float) -> Estimate:
        """Where the search broke off, the root may lie anywhere that is not clearly decided."""
        clear = [each for each in self.known if self._side_of(each)]
        low = max(each for each in clear if each <= step)
        high = min(each for each in clear if each >= step)
        return Estimate(step, max(step - low, high - step) / CLEAR)

    def _probit_gap(self, step: float) -> float:
        value = np.clip(self.known[step].value, 1e-5, 1 - 1e-5)
        return float(special.ndtri(value) - special.ndtri(self._threshold))

    def curve(self, crossings: list[Crossing]) -> tuple[list[float], list[Estimate]]:
        """From a little before the stated value to some way beyond each crossing."""
        marks = [0.0, *(crossing.step.value for crossing in crossings)]
        margin = 0.3 * (max(marks) - min(marks))
        low = max(min(marks) - margin, min(self.known))
        high = min(max(marks) + margin, max(self.known))
        for step in np.linspace(low, high, _CURVE_POINTS):
            self._reweight(float(step))
        steps = sorted(self.known)
        first = max(int(np.searchsorted(steps, low, "right")) - 1, 0)
        steps = steps[first : int(np.searchsorted(steps, high)) + 1]
        return steps, [self.known[step] for step in steps]
