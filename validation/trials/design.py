"""A trial's arms and criteria, and all that follows from them before there are data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from conjugate import Family, UndefinedError
from conjugate.arrays import Array
from conjugate.distributions.roots import crossings
from validation.trials.arm import Arm, likely_control
from validation.trials.boundary import Boundary
from validation.trials.chance import Truth, chance_of_success
from validation.trials.claims import Criterion, arms_named

MOST_IN_AN_ARM = 1_000_000


@dataclass(frozen=True, eq=False)
class Design:
    treated: Arm
    control: Arm | None
    criteria: tuple[Criterion, ...]

    @classmethod
    def of(
        cls, arms: Mapping[str, Arm], criteria: tuple[Criterion, ...], control: str | None = None
    ) -> "Design":
        """Of the one or two arms that the criteria name."""
        named = [arms[name] for name in arms_named(criteria)]
        if len(named) > 2:
            raise UndefinedError("the criteria are about more than two arms")
        if len(named) == 1:
            return cls(named[0], None, criteria)
        control = control or likely_control({arm.name: arm.prior for arm in named})
        treated = next(arm for arm in named if arm.name != control)
        return cls(treated, arms[control], criteria)

    @property
    def arms(self) -> dict[str, Arm]:
        return {arm.name: arm for arm in (self.treated, self.control) if arm}

    @cached_property
    def boundary(self) -> Boundary:
        if self.control and not self.treated.size:
            return Boundary(self.criteria, self.control, self.treated)
        return Boundary(self.criteria, self.treated, self.control)

    @cached_property
    def tested(self) -> list[Criterion]:
        """The criteria whose bounds are the null hypothesis: those that ask for most certainty."""
        own = [each for each in self.criteria if self.treated.name in each.quantity.arms]
        return [each for each in own if each.threshold == max(c.threshold for c in own)]

    def changed(
        self, priors: Mapping[str, Family] | None = None, sizes: Mapping[str, float] | None = None
    ) -> "Design":
        treated, *control = (
            Arm.planned(
                name, (priors or {}).get(name, arm.prior), (sizes or {}).get(name, arm.size)
            )
            for name, arm in self.arms.items()
        )
        return replace(self, treated=treated, control=control[0] if control else None)

    def chance(self, truths: Mapping[str, Truth]) -> Array:
        return chance_of_success(self.boundary, truths)

    def successes(self, others: Array) -> tuple[Array, Array]:
        """The boundary's two ends, or nan where no outcome succeeds."""
        low, high = self.boundary.region(np.ravel(others))
        low, high = (np.where(low <= high, end, np.nan) for end in (low, high))
        return low.reshape(np.shape(others))[()], high.reshape(np.shape(others))[()]

    def truths(self, criterion: Criterion, effect: Array, control: Array) -> dict[str, Array]:
        """Each arm's true value, where the criterion's quantity equals ``effect``."""
        with np.errstate(all="ignore"):
            treated = criterion.quantity.solve(
                self.treated.name, effect, np.asarray(control, float)
            )
        both = np.broadcast_arrays(treated, control)
        return dict(zip(self.arms, both, strict=False))

    def chance_at(self, criterion: Criterion, effect: Array, control: Array) -> Array:
        """nan where the treated arm can have no such value."""
        truths = self.truths(criterion, effect, control)
        possible = self.treated.support.contains(truths[self.treated.name])
        chances = np.full(possible.shape, np.nan)
        chances[possible] = self.chance({name: each[possible] for name, each in truths.items()})
        return chances[()]

    def type_one_error(self, control: Array) -> Array:
        return np.fmax.reduce([self.chance_at(each, each.bound, control) for each in self.tested])

    def effects(self, control: float) -> Array:
        """Sorted values of the first tested quantity, from its bound far into the claim's side."""
        criterion, arm = self.tested[0], self.treated
        null = self.truths(criterion, criterion.bound, control)[arm.name]
        if not arm.support.inside(null):
            raise UndefinedError(
                f"with the control arm at {control:.3g}, no value of {arm.name} lies at the bound "
                f"of {criterion}; give the control arm another true value"
            )
        errors = [each.standard_error(float(null)) for each in self.arms.values() if each.size]
        error = arm.reach(math.hypot(*errors), 0.5)
        steps = error * np.sinh(np.linspace(0, np.arcsinh(arm.reach(1e4 * error, 7) / error), 50))
        side = 1 if criterion.rises_with(arm.name) else -1
        values = arm.support.constrain(arm.support.unconstrain(null) + side * steps)
        return np.sort(criterion.quantity.at(dict(zip(self.arms, (values, control), strict=False))))

    def effects_to_draw(self, control: float, also: float) -> Array:
        """From before the claim's bound to where the chance of success has levelled off."""
        criterion, effects = self.tested[0], self.effects(control)
        steps = abs(np.diff(self.chance_at(criterion, effects, control)))
        moving = np.flatnonzero(steps > 0.01 * np.nanmax(steps))
        near = effects[3] if criterion.above else effects[-4]
        wanted = np.r_[effects[moving], effects[moving + 1], criterion.bound, also, near]
        wanted = criterion.quantity.on_scale(wanted)
        low, high = wanted[np.isfinite(wanted)].min(), wanted[np.isfinite(wanted)].max()
        if criterion.above:
            low -= (high - low) / 4
        else:
            high += (high - low) / 4
        shown = np.linspace(low, high, 61)
        return np.exp(shown) if criterion.quantity.is_ratio else shown

    def detectable(self, power: float, control: float) -> float:
        """The effect nearest the claim's bound at which the chance rises to ``power``, or nan."""
        criterion = self.tested[0]
        found = crossings(
            lambda effect: self.chance_at(criterion, effect, control) - power, self.effects(control)
        )
        rises = found.at[found.rising == criterion.above]
        return float(rises[0 if criterion.above else -1]) if rises.size else math.nan
