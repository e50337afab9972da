"""One arm of a planned trial: its prior, its size and the outcomes that it may have."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugate import Family, InputError
from conjugate.appraisal import (
    HasInformation,
    Plannable,
    Predicting,
    Replicable,
    Replication,
    declared,
)
from conjugate.arrays import Array
from conjugate.distributions import Distribution
from conjugate.family import Statistics
from conjugate.parameters import Support
from validation.exact.marginals import require_single
from validation.priors.alternatives import named_alternatives

#: The name of a trial's arm when there is only one.
ONLY_ARM = "theta"


@dataclass(frozen=True, eq=False)
class Arm:
    """Its outcome is one number: the successes, the total count or the mean."""

    name: str
    prior: Family
    #: Only their size matters.
    statistics: Statistics

    @classmethod
    def planned(cls, name: str, prior: Family, size: float) -> "Arm":
        return cls(name, prior, declared(prior, Plannable).planned(size))

    @property
    def size(self) -> float:
        return float(self.statistics.n)

    @cached_property
    def _study(self) -> Replication:
        return declared(self.prior, Replicable).replication(self.label, self.statistics, fine=True)

    @property
    def label(self) -> str:
        return self.prior.labels[0]

    @property
    def support(self) -> Support:
        return self.prior.parameters[0].support

    @cached_property
    def centre(self) -> float:
        """The prior's median, or its mean where a tiny shape puts the median on an edge."""
        marginal = self.prior.marginal(self.label)
        median, mean = float(marginal.median()), float(marginal.mean())
        distance = abs(self.support.unconstrain(median) - self.support.unconstrain(mean))
        return median if self.support.inside(median) and distance <= self.reach(np.inf, 3) else mean

    def reach(self, distance: Array, most: float) -> Array:
        """A distance on the unconstrained scale. On a log or logit scale, a little goes far."""
        return np.minimum(distance, most) if self.support.constrain(-1.0) > 0 else distance

    @cached_property
    def discrete(self) -> bool:
        return self.sampling(self.centre).discrete

    @cached_property
    def outcome_range(self) -> tuple[float, float]:
        low, high = self.sampling(self.centre).support()
        return float(low), float(high)

    @property
    def unbounded_size(self) -> bool:
        """Whether the work of a plan does not grow with the size itself, as it does for trials."""
        return math.isinf(self.outcome_range[1])

    @property
    def outcome_name(self) -> str:
        return declared(self.prior, Predicting).predicted(self.statistics)[0].label

    def standard_error(self, truth: float) -> float:
        """Of the usual estimate, on the unconstrained scale."""
        if not self.size:
            return math.inf
        information = declared(self.prior, HasInformation)
        unit = information.unit_variance(self.label, {self.label: truth}, self.statistics)
        stretch = np.exp(self.support.log_jacobian(truth))
        return float(np.sqrt(unit / self.prior.data_size(self.statistics)) / stretch)

    def statistics_of(self, outcome: Array) -> Statistics:
        return self._study.rebuild(outcome)

    def posterior(self, outcome: Array) -> Family:
        return self.prior.absorb(self.statistics_of(outcome))

    def sampling(self, truth: Array) -> Distribution:
        return self._study.statistic(truth)

    def predicted(self, belief: Family) -> Distribution:
        """The outcome's distribution, when the true value is as uncertain as ``belief`` says."""
        return declared(belief, Predicting).predicted(self.statistics)[0].distribution


@np.errstate(all="ignore")
def width_of(prior: Family) -> float:
    """What the sd is to a normal prior, on the unconstrained scale."""
    if not prior.proper:
        return math.inf
    ends = np.array(prior.marginal(prior.labels[0]).interval(0.68))
    low, high = prior.parameters[0].support.unconstrain(ends)
    return float(np.nan_to_num((high - low) / 2, nan=np.inf, posinf=np.inf))


def likely_control(priors: Mapping[str, Family]) -> str:
    """The arm with a clearly narrower prior, or else the last."""
    widths = {name: width_of(prior) for name, prior in priors.items()}
    narrowest, last = min(widths, key=lambda name: widths[name]), list(widths)[-1]
    return narrowest if widths[narrowest] < 0.8 * widths[last] else last


def changes(
    given: Sequence[Any] | Mapping[str, Any], stated: Mapping[str, Family], control: str
) -> dict[str, dict[str, Family]]:
    """Alternatives by name, each with the arms whose prior it changes; a lone one the control's."""
    found = {}
    for name, priors in named_alternatives(given, "prior").items():
        found[name] = named_priors(priors if isinstance(priors, Mapping) else {control: priors})
        require_known(f"alternative {name!r}", found[name], stated)
    return found


def kind_of(prior: Family) -> type[Family]:
    """The family of a prior, or of a mixture's components."""
    return type(prior.members[0])


def size_unit(prior: Family) -> str:
    """Beside a clinical trial, a binomial's "trials" would be misread."""
    return "patients" if prior.unit == "trials" else prior.unit


def named_priors(priors: Family | Mapping[str, Family]) -> dict[str, Family]:
    """One prior for each arm, all of one family."""
    if not isinstance(priors, Mapping):
        return {ONLY_ARM: require_single("the prior", priors)}
    if not priors:
        raise InputError("there are no arms: give a prior for each")
    named = {str(k): require_single(f"the prior of arm {k!r}", v) for k, v in priors.items()}
    first = next(iter(named))
    for name, prior in named.items():
        if kind_of(prior) is not kind_of(named[first]):
            kinds = (
                f"{kind_of(prior).__name__}, but {first!r} has a {kind_of(named[first]).__name__}"
            )
            raise InputError(f"arm {name!r} has a {kinds}: arms must share one family")
    return named


def require_arms(what: str, given: Mapping[str, object], arms: Mapping[str, object]) -> None:
    """``given`` must hold each arm, and nothing else."""
    require_known(what, given, arms)
    for name in arms:
        if name not in given:
            raise InputError(f"{what} has nothing for arm {name!r}")


def require_known(what: str, given: Mapping[str, object], arms: Mapping[str, object]) -> None:
    for name in given:
        if name not in arms:
            raise InputError(
                f"{what} names {name!r}, but that arm has no prior; the arms are {', '.join(arms)}"
            )
