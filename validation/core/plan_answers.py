"""The figures in the report on a planned trial."""

from dataclasses import dataclass, field

from validation.core.results import FIGURE
from validation.core.summaries import Curve, Interval


@dataclass(frozen=True)
class Worst:
    """The highest type I error over a range of the control arm's true value."""

    type_one_error: float
    control: float
    within: Interval


@dataclass(frozen=True)
class SampleSize:
    n: dict[str, float]
    power: float
    type_one_error: float


@dataclass(frozen=True)
class Candidate:
    name: str
    prior_calls: dict[str, str]
    #: These three are at the control arm's expected value.
    type_one_error: float
    power: float
    detectable_effect: float
    probability_of_success: float
    sample_size: SampleSize | None
    #: Over the whole drift, and over the control arm's likely values. None with one arm.
    worst: Worst | None
    worst_plausible: Worst | None
    #: At each of ``Appraisal.drift``.
    type_one_errors: tuple[float, ...]
    powers: tuple[float, ...]
    #: The chance of success against the effect.
    curve: Curve = field(metadata=FIGURE, compare=False)


@dataclass(frozen=True)
class BoundaryRow:
    """The outcomes of one arm that succeed, given the other's; nan where none does."""

    given: float
    low: float
    high: float


@dataclass(frozen=True)
class Appraisal:
    n: dict[str, float]
    unit: str
    #: What an interim result has already used of each arm.
    seen: dict[str, float]
    #: The arms whose interim result showed their parameter to be the log of a ratio.
    log_ratios: tuple[str, ...]
    treated: str
    control: str | None
    #: Each claim with its threshold.
    criteria: dict[str, float]
    #: The claims whose bounds are the null hypothesis, and the first one's quantity and bound.
    tested: tuple[str, ...]
    quantity: str
    bound: float
    #: The type I error that the threshold suggests.
    nominal: float
    #: The true values at which ``power`` is given, and the quantity's value there.
    truth: dict[str, float]
    effect: float
    claim_is_true: bool
    wanted_power: float
    belief_calls: dict[str, str]
    drift: tuple[float, ...]
    candidates: tuple[Candidate, ...]
    #: The boundary is in outcomes of the first of these arms, given the second's.
    boundary_arms: tuple[str, ...]
    outcome: str
    outcome_range: Interval
    boundary: tuple[BoundaryRow, ...]
    unanswered: dict[str, str]
    #: For drawing: whether outcomes are counts, their sd, and whether the quantity is a ratio.
    discrete: bool = field(metadata=FIGURE)
    outcome_sd: float = field(metadata=FIGURE)
    is_ratio: bool = field(metadata=FIGURE)
