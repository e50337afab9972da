"""The rows of a prior check's tables. An error is a Monte Carlo standard error, or 0 if exact."""

import math
from dataclasses import dataclass, field

from conjugate.arrays import Array
from validation.core.findings import Finding
from validation.core.plan_answers import Worst
from validation.core.results import FIGURE
from validation.core.summaries import Curve, Interval

#: A prior predictive p-value below this is called a conflict.
CONFLICT_LEVEL = 0.05
#: priorsense flags a sensitivity from this size up. The diagnoses are in ArviZ's words.
SENSITIVE = 0.05
POSSIBLE_CONFLICT = "potential prior-data conflict"
STRONG_PRIOR = "potential strong prior / weak likelihood"
NO_DIAGNOSIS = "✓"


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    """A probability or a Bayes factor as one hyperparameter of one prior changes."""

    x: Array
    y: Array
    error: Array
    #: Whose prior it is; None for a family's.
    variable: str | None
    quantity: str
    #: The stated prior's value of x.
    stated: float


@dataclass(frozen=True)
class WrittenPrior:
    variable: str
    #: Such as "Normal(mu=0, sigma=1)".
    text: str
    entries: int
    #: "prior", "flat" or "potential"; or one that is left as it is, "prediction" or "group" (a
    #: hierarchy's lower level).
    role: str
    note: Finding | None = None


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
    #: Where it is of a whole study's total instead: its name, and the total that was seen.
    statistic: str | None = None
    observed: float = math.nan


@dataclass(frozen=True)
class Predicted:
    """What all of a model's priors predict for one observed variable, over its rows."""

    variable: str
    median: float
    interval: Interval
    data_range: Interval
    #: The ways in which that is absurd for these data.
    findings: tuple[Finding, ...]
    curve: Curve = field(metadata=FIGURE, compare=False)
    histogram: Curve = field(metadata=FIGURE, compare=False)
    discrete: bool = field(metadata=FIGURE)


@dataclass(frozen=True)
class Diagnostics:
    """Of the fit under the stated priors."""

    #: Or independent sets of weighted points.
    chains: int
    #: In each chain.
    draws: int
    divergences: int
    #: The worst of any parameter.
    r_hat: float
    #: Of the claim's quantity.
    ess: float
    target_accept: float
    #: Why nothing may be concluded from the draws.
    trouble: Finding | None = None
    #: "importance sampling", which has no R-hat or ``target_accept``, or the chains' sampler.
    method: str = "NUTS"
    #: How many the search found; 0 where only the chains' own starts could seek them.
    modes: int = 0


@dataclass(frozen=True)
class BayesFactor:
    value: float
    error: float = 0.0
    #: "above" or "below" where the factor is only known to lie on that side of ``value``.
    bound: str | None = None
    #: The point that the claim is set against; None for the claim's opposite.
    point: float | None = None
    #: The other parameters whose prior, given that point, is not the one written.
    other_priors: tuple[str, ...] = ()


@dataclass(frozen=True)
class Criterion:
    """One of several claims that must all be accepted."""

    claim: str
    threshold: float
    probability: float


@dataclass(frozen=True)
class Weight:
    label: str
    #: How far the posterior mean moves for each step of the prior mean.
    weight: float
    error: float
    prior_sd: float
    posterior_sd: float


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
class CutOff:
    """A bound of a prior, beyond which the data are far more probable."""

    label: str
    bound: float
    #: Where they are, and at least how much more, as a log.
    preferred: float
    log_ratio: float


@dataclass(frozen=True)
class Borrowing:
    """What the data did to the informative part of a mixture that also has a wide one."""

    weight_before: float
    weight_after: float
    #: Of the informative part alone.
    conflict_p_value: float
    #: Whether the wide part is vague, and not merely far weaker than the rest.
    vague: bool
    #: The effective sample size of the informative part alone.
    worth: float


@dataclass(frozen=True)
class Sensitivity:
    """Of one quantity to power-scaling, by priorsense's measure (Kallioinen et al. 2024)."""

    prior: float
    likelihood: float
    diagnosis: str
    prior_error: float = 0.0
    likelihood_error: float = 0.0

    @classmethod
    def of(cls, prior: float, likelihood: float, *errors: float) -> "Sensitivity":
        diagnosis = NO_DIAGNOSIS
        if prior >= SENSITIVE:
            diagnosis = POSSIBLE_CONFLICT if likelihood >= SENSITIVE else STRONG_PRIOR
        return cls(prior, likelihood, diagnosis, *errors)


@dataclass(frozen=True)
class PriorSensitivity:
    """One prior scaled alone, with the quantity that it moves most."""

    variable: str
    label: str
    prior: float
    prior_error: float
    likelihood: float
    diagnosis: str
    #: The sensitivity of the claim's quantity to this prior.
    of_claim: float


@dataclass(frozen=True)
class Answer:
    """The posterior of the claim's quantity under one prior."""

    prior_call: str
    mean: float
    sd: float
    median: float
    interval: Interval
    claim_probability: float
    mean_error: float = 0.0
    claim_probability_error: float = 0.0
    #: "exact", "fit", "reweighted" or "refitted".
    method: str = "exact"
    #: Why there are no numbers.
    trouble: Finding | None = None
    #: Only for a claim against a point.
    bayes_factor: float = math.nan
    #: Only where the claim's probability does not decide alone, as with several criteria.
    accepted: bool | None = None
    #: nan where ``bayes_factor`` is only a lower bound.
    bayes_factor_error: float = 0.0


@dataclass(frozen=True, kw_only=True)
class Alternative(Answer):
    name: str
    conflict_p_value: float = math.nan
    #: How the prior was made.
    meaning: str = "as given"
    #: Whose prior changed; None for all at once.
    variable: str | None = None
    #: "stated", "given", or that of an automatic prior.
    kind: str = "given"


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
    variable: str | None = None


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
    accepted: bool | None = None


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
    #: Whose prior it is: a family's parameter, a model's variable or an arm.
    variable: str = ""
    error: float = 0.0
    #: The most by which that prior and the stated one differ in P(parameter < x), over all x.
    distance: float = math.nan
    #: For a weight: the vague part, and its weight at the tipping point, which may be tiny.
    against: str | None = None
    vague_weight: float = math.nan
    #: "below" or "above" for each end of ``searched`` at which the search stopped short.
    undecided: tuple[str, ...] = ()
    #: Of the claim's probability; of its Bayes factor, if it is against a point.
    curve: ErrorCurve | None = field(default=None, metadata=FIGURE, compare=False)


@dataclass(frozen=True)
class Accuracy:
    #: An interval that reaches an end of ``searched`` may go on beyond it.
    posterior_mean_wins: tuple[Interval, ...]
    searched: Interval
    given: str
    #: The posterior mean's MSE over the estimator's.
    curve: Curve = field(metadata=FIGURE, compare=False)
    #: The usual estimate from the data at hand.
    estimate: float = field(default=math.nan, metadata=FIGURE)


@dataclass(frozen=True)
class Power:
    truth: float
    power: float
    error: float


@dataclass(frozen=True)
class DecisionRule:
    #: The chance of accepting the claim when the quantity equals its bound; the worse of two.
    type_one_error: float
    type_one_error_mcse: float
    #: At the true values beyond the bound where it first rises to 50%, 80% and 90%, if it does.
    power: tuple[Power, ...]
    given: str
    curve: Curve = field(metadata=FIGURE, compare=False)
    #: The true value that ``type_one_error`` is for; nan for the claim's bound.
    at: float = math.nan
    #: With two arms: the control, and the worst error wherever its prior's interval lets it be.
    control: str | None = None
    worst: Worst | None = None


@dataclass(frozen=True)
class Operating:
    """Of the posterior, over refits of data simulated at one true value of the claim's quantity."""

    truth: float
    claim_true: bool
    replicates: int
    #: Fits left out since they failed their diagnostics.
    failed: int
    bias: float
    bias_error: float
    mse: float
    mse_error: float
    coverage: float
    coverage_error: float
    #: The type I error where the claim is false, and the power where it is true.
    acceptance: float
    acceptance_error: float
