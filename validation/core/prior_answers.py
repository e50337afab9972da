"""The rows of a prior check's tables. An error is a Monte Carlo standard error, or 0 if exact."""

import math
from dataclasses import dataclass, field

from conjugate.arrays import Array
from validation.core.results import FIGURE
from validation.core.summaries import Curve, Interval

#: A prior predictive p-value below this is called a conflict.
CONFLICT_LEVEL = 0.05


@dataclass(frozen=True)
class Prediction:
    """Of one new observation, by a family."""

    #: The design of the new observation, such as its number of trials.
    design: dict[str, Array]
    mean: float
    sd: float
    interval: Interval
    #: Averaged over the designs of the rows, so that it compares with their histogram.
    curve: Curve = field(metadata=FIGURE, compare=False)
    discrete: bool = field(metadata=FIGURE)


@dataclass(frozen=True)
class StatisticCheck:
    statistic: str
    observed: float
    #: The prior's prediction, given the statistics checked before.
    predicted: Interval
    p_value: float


@dataclass(frozen=True)
class Conflict:
    #: nan, and null in JSON, where the prior predicts nothing.
    p_value: float = math.nan
    checks: tuple[StatisticCheck, ...] = ()
    #: Why the p-value is only approximate, if it is.
    caveat: str | None = None

    @property
    def found(self) -> bool:
        return self.p_value < CONFLICT_LEVEL


@dataclass(frozen=True)
class Borrowing:
    """What the data did to the informative part of a mixture that also has a wide one."""

    weight_before: float
    weight_after: float
    #: Of the informative part alone.
    conflict_p_value: float


@dataclass(frozen=True)
class Answer:
    """The posterior of the claim's quantity under one prior."""

    prior_call: str
    mean: float
    sd: float
    median: float
    interval: Interval
    claim_probability: float


@dataclass(frozen=True, kw_only=True)
class Alternative(Answer):
    name: str
    conflict_p_value: float = math.nan
    #: How the prior was made.
    meaning: str = "as given"


@dataclass(frozen=True, kw_only=True)
class GroupCheck(Alternative):
    #: The claim's probability under each other prior that gives this group a posterior.
    under: dict[str, float] = field(default_factory=dict)
    borrowing: Borrowing | None = None


@dataclass(frozen=True, kw_only=True)
class Strength(Answer):
    #: The prior's worth, as a multiple of the stated prior's.
    strength: float
    #: "posterior" and, if there is one, "prior", each with a peak of 1.
    curves: dict[str, Curve] = field(metadata=FIGURE, compare=False)


@dataclass(frozen=True)
class Scaled:
    """With the prior or the likelihood raised to a power; nan if that leaves no posterior."""

    part: str
    power: float
    mean: float
    sd: float
    claim_probability: float
    #: Of the mean, in sds of the unscaled posterior.
    shift: float


@dataclass(frozen=True)
class TippingPoint:
    #: "mean", "sd", "weight", "strength", or the name of another hyperparameter.
    quantity: str
    #: Of the stated prior.
    stated: float
    #: nan where no value in the range searched tips the decision.
    value: float
    #: Whether the claim is accepted just above this value, rather than just below.
    accepted_above: bool | None
    prior_call: str | None
    searched: Interval
    #: The most by which that prior and the stated one differ in P(parameter < x), over all x.
    distance: float = math.nan
    #: For a weight: the vague part, and its weight at the tipping point, which may be tiny.
    against: str | None = None
    vague_weight: float = math.nan


@dataclass(frozen=True)
class Accuracy:
    #: An interval that reaches an end of ``searched`` may go on beyond it.
    posterior_mean_wins: tuple[Interval, ...]
    searched: Interval
    given: str
    #: The posterior mean's MSE over the estimator's.
    curve: Curve = field(metadata=FIGURE, compare=False)


@dataclass(frozen=True)
class Power:
    truth: float
    power: float
    error: float


@dataclass(frozen=True)
class DecisionRule:
    #: The chance of accepting the claim when the quantity equals its bound.
    type_one_error: float
    type_one_error_mcse: float
    #: At the true values beyond the bound where it first rises to 50%, 80% and 90%, if it does.
    power: tuple[Power, ...]
    given: str
    curve: Curve = field(metadata=FIGURE, compare=False)
