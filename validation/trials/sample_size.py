"""The smallest trial that has a given power, by branch and bound.

Power need not rise with size: with counts it saws up and down, and a prior can decide a small
trial alone. So sizes are taken from the smallest up, and a run of them is passed over only where
a ceiling on its power falls short.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from conjugate import InputError, UndefinedError
from conjugate.arrays import Array
from validation.trials.arm import Arm
from validation.trials.boundary import Boundary
from validation.trials.chance import chance_of_success
from validation.trials.design import MOST_IN_AN_ARM, Design

#: Sizes are searched apart if the smaller arm is rounded up by another of so many parts of one.
_ROUNDINGS = 8


@dataclass(frozen=True, eq=False)
class _Beyond(Boundary):
    """The outcomes from the lowest that succeeds in either of two trials, or past the highest."""

    ends: Sequence[Boundary]
    truths: Mapping[str, float]
    past_highest: bool

    def _shift(self, own: Arm, theirs: Arm) -> float:
        """Where most are successes, it is the failures that change little with size."""
        common = not own.unbounded_size and sum(self.truths.values()) > len(self.truths) / 2
        return common * (theirs.size - own.size)

    def region(self, others: Array) -> tuple[Array, Array]:
        regions = []
        for end in self.ends:
            theirs = others
            if self.other and end.other:
                theirs = (others + self._shift(self.other, end.other)).clip(
                    *end.other.outcome_range
                )
            regions.append(np.array(end.region(theirs)) - self._shift(self.lead, end.lead))
        low, high = np.min(regions, axis=0)[0], np.max(regions, axis=0)[1]
        return np.maximum(low, high + 1) if self.past_highest else low, np.full(len(low), np.inf)


def _ceiling(ends: Sequence[Boundary], truths: Mapping[str, float]) -> float:
    """On the power of trials of counts whose sizes, and so whose boundaries, lie between two."""

    def chances(*, past_highest: bool) -> Iterator[float]:
        for end in ends:
            beyond = _Beyond(end.criteria, end.lead, end.other, ends, truths, past_highest)
            yield float(chance_of_success(beyond, truths))

    return max(chances(past_highest=False)) - min(chances(past_highest=True))


def smallest(design: Design, power: float, truths: Mapping[str, float]) -> Design:
    """With arms in the same proportion. A size is that of the larger arm."""
    if not all(each.holds_at(truths) for each in design.tested):
        raise InputError(
            f"{design.tested[0]} is false at these true values, so success would be an error"
        )
    arm = design.treated
    largest = max(each.size for each in design.arms.values())
    shares = {name: each.size / largest for name, each in design.arms.items()}
    is_exposure = arm.discrete and arm.unbounded_size

    @cache
    def sized(n: float) -> Design:
        sizes = {name: n * share for name, share in shares.items()}
        whole = {name: math.ceil(size * (1 - 1e-14)) for name, size in sizes.items()}
        return design.changed(sizes=sizes if is_exposure else whole)

    @cache
    def enough(n: float) -> bool:
        return bool(sized(n).chance(truths) >= power)

    def may_be_enough(low: float, high: float) -> bool:
        if high > (2 if arm.discrete else 1.2) * low:
            return True
        if not arm.discrete:
            return enough(low) or enough(high)
        return _ceiling([sized(low).boundary, sized(high).boundary], truths) >= power - 1e-9

    def first(run: Sequence[float]) -> float | None:
        if len(run) <= 3:
            return next(filter(enough, run), None)
        if not may_be_enough(run[0], run[-1]):
            return None
        return first(run[: len(run) // 2 + 1]) or first(run[len(run) // 2 :])

    sizes: Sequence[float] = range(1, MOST_IN_AN_ARM * (1 if arm.discrete else 1000) + 1)
    if is_exposure:
        criterion, control = design.tested[0], design.control
        null = design.truths(criterion, criterion.bound, truths[control.name] if control else 0)
        sizes = _exposures(max(*truths.values(), *null.values()))
        if enough(sizes[0]):
            raise UndefinedError(
                "the priors meet the rule with no events, so any exposure will do; choose priors "
                "that are less sure of the claim"
            )
    found = math.inf
    for run in [sizes] if arm.unbounded_size else _alike(min(shares.values())):
        if run[0] < found:
            found = first(run[: bisect_left(run, found)]) or found
    if math.isinf(found):
        raise UndefinedError(f"even {sizes[-1]:,.0f} in an arm give less power than that")
    return sized(found)


def _exposures(rate: float) -> list[float]:
    """They have no natural unit, so those of three digits: from 0.001 events to 1e8 or more."""
    least = math.floor(math.log10(1e-3 / rate)) - 2
    return [float(f"{n}e{power}") for power in range(least, least + 12) for n in range(100, 1000)]


def _alike(share: float) -> Iterator[Sequence[float]]:
    """Rounding the smaller arm shakes the boundary, but not among sizes that it rounds alike."""
    for n in np.split(np.arange(1.0, MOST_IN_AN_ARM + 1), 4 ** np.arange(2, 10)):
        parts = np.floor(_ROUNDINGS * ((1e-9 - n * share) % 1))
        yield from (n[parts == part] for part in np.unique(parts))
