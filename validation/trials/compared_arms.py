"""Arms with their priors and data, and the criteria that compare them."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce

import numpy as np

from conjugate import Family, InputError, UndefinedError
from conjugate.arrays import Array
from conjugate.distributions import Distribution
from conjugate.family import Statistics
from validation.core.claim import Claim
from validation.core.prior_answers import Alternative
from validation.priors.alternatives import levels
from validation.priors.conflict import p_values
from validation.priors.problem import Problem
from validation.trials.arm import likely_control
from validation.trials.claims import TIE, Criterion, Quantity, arms_named, parameter_of


@dataclass(frozen=True, eq=False)
class ComparedArms:
    priors: Mapping[str, Family]
    statistics: Mapping[str, Statistics]
    #: The first is the claim that the report is about.
    criteria: tuple[Criterion, ...]
    level: float

    @property
    def quantity(self) -> Quantity:
        return self.criteria[0].quantity

    @property
    def claim(self) -> Claim:
        return self.criteria[0].claim

    @property
    def named(self) -> list[str]:
        return arms_named(self.criteria)

    @cached_property
    def control(self) -> str:
        """Of the first claim's arms, the one whose prior borrows."""
        return likely_control({arm: self.priors[arm] for arm in self.quantity.arms})

    @property
    def treated(self) -> str:
        return next((arm for arm in self.quantity.arms if arm != self.control), self.control)

    @cached_property
    def posteriors(self) -> dict[str, Family]:
        return {arm: prior.absorb(self.statistics[arm]) for arm, prior in self.priors.items()}

    def under(self, priors: Mapping[str, Family]) -> "ComparedArms":
        return replace(self, priors={**self.priors, **priors})

    def with_first_criterion(self) -> "ComparedArms":
        return replace(self, criteria=self.criteria[:1])

    def margin(self, posteriors: Mapping[str, Family]) -> Array:
        """From 0 up, every criterion is met."""
        each = (c.probability(posteriors) - c.threshold + TIE for c in self.criteria)
        return reduce(np.minimum, each)

    def accepted(self, posteriors: Mapping[str, Family]) -> Array:
        """None where the claim's own probability decides."""
        return (self.margin(posteriors) >= 0).tolist() if len(self.criteria) > 1 else None

    def alone(self, arm: str) -> Problem:
        """About one arm's own parameter, with the claim's bound where the other arm puts it."""
        prior, criterion = self.priors[arm], self.criteria[0]
        bound = centre = float(parameter_of(self.posteriors[arm]).mean())
        if arm in self.quantity.arms and self.claim.stated:
            other = next((name for name in self.quantity.arms if name != arm), arm)
            held = float(parameter_of(self.posteriors[other]).median())
            bound = float(self.quantity.solve(arm, criterion.bound, np.float64(held)))
        if not prior.parameters[0].support.inside(bound):
            bound = centre
        claim = Claim(prior.labels[0], bound, criterion.rises_with(arm))
        return Problem(prior, self.statistics[arm], claim, criterion.threshold, self.level)

    def holding_others(self, arm: str) -> Problem:
        return _OneArmChanges(**vars(self.alone(arm)), whole=self, arm=arm)

    def distribution(self, arms: Mapping[str, Family]) -> Distribution:
        return self.quantity.distribution(arms)

    def call(self, arms: Mapping[str, Family]) -> str:
        if len(arms) == 1:
            return repr(*arms.values())
        return "; ".join(f"{arm}: {each!r}" for arm, each in arms.items())

    def row(self, name: str, kind: str, meaning: str = "as given") -> Alternative:
        """The answer under these priors. Its conflict p-value is the lowest of the arms'."""
        after = self.distribution(self.posteriors)
        low, median, high = after.ppf(levels(self.level)).tolist()
        probability = self.criteria[0].both_sides(self.posteriors)[0]
        if self.claim.stated and math.isnan(probability):
            raise UndefinedError("its posterior is beyond the range of floating-point numbers")
        conflict = math.nan
        # A reference prior states no belief for the data to contradict.
        if kind != "reference":
            with suppress(InputError):
                each = [p_values(self.priors[arm], self.statistics[arm])[0] for arm in self.named]
                conflict = float(np.min(each))
        return Alternative(
            prior_call=self.call(self.priors),
            mean=float(after.mean()),
            sd=float(after.std()),
            median=median,
            interval=(low, high),
            claim_probability=probability,
            accepted=self.accepted(self.posteriors),
            name=name,
            conflict_p_value=conflict,
            meaning=meaning,
            kind=kind,
        )


@dataclass(frozen=True, eq=False)
class _OneArmChanges(Problem):
    """The comparison decides, while the other arms keep their posteriors."""

    whole: ComparedArms = field(kw_only=True)
    arm: str = field(kw_only=True)

    def probability(self, family: Family) -> Array:
        return self.whole.criteria[0].probability(self.whole.posteriors | {self.arm: family})

    def margin(self, posterior: Family) -> Array:
        return self.whole.margin(self.whole.posteriors | {self.arm: posterior})

    def in_blocks(self, function: Callable[[Array], Array], points: Array, each: int) -> Array:
        # Each point takes a quadrature.
        return super().in_blocks(function, points, 1000 * each)
