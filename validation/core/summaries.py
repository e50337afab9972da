"""Distributions as plain numbers: what a result keeps of a prior or a posterior."""

import math
from dataclasses import dataclass, field

from conjugate.arrays import Array
from validation.core.results import FIGURE

type Interval = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Curve:
    x: Array
    y: Array


@dataclass(frozen=True)
class MarginalSummary:
    """A moment that does not exist is nan or inf, and null in JSON."""

    mean: float
    sd: float
    median: float
    interval: Interval
    #: None where the highest-density region is several intervals.
    hdi: Interval | None
    hdr: tuple[Interval, ...]
    #: False where the median and intervals come from draws rather than a closed form.
    exact: bool


@dataclass(frozen=True)
class Group:
    n: float
    posterior_call: str
    posterior: dict[str, MarginalSummary]
    curves: dict[str, Curve] = field(metadata=FIGURE, compare=False)


@dataclass(frozen=True)
class Difference:
    """Of one parameter: the first group's minus the second's."""

    label: str
    first: str
    second: str
    mean: float
    sd: float
    interval: Interval
    probability_above_zero: float


@dataclass(frozen=True, kw_only=True)
class Posteriors:
    """The posterior of every parameter: of all rows together, and of each group or arm."""

    n: float = math.nan
    #: What ``n`` counts, in the plural.
    unit: str = "observations"
    #: What the user calls the observations, such as the name of their column.
    outcome: str | None = field(default=None, metadata=FIGURE)
    #: The probability that each interval holds.
    level: float = 0.95
    prior_call: str = ""
    posterior_call: str = ""
    posterior: dict[str, MarginalSummary] = field(default_factory=dict)
    #: The column behind each label that has one.
    names: dict[str, str] = field(default_factory=dict)
    #: The labels of parameters that are logs of ratios.
    log_ratios: tuple[str, ...] = ()
    groups: dict[str, Group] = field(default_factory=dict)
    differences: tuple[Difference, ...] = ()
    #: The chance that each group's parameter is the highest, and what choosing it stands to lose.
    probability_best: dict[str, float] = field(default_factory=dict)
    expected_loss: dict[str, float] = field(default_factory=dict)
    #: By label: "posterior" and, where there are such, "prior" and "likelihood", with peaks of 1.
    curves: dict[str, dict[str, Curve]] = field(
        default_factory=dict, metadata=FIGURE, compare=False
    )

    def named(self, label: str) -> str:
        names = dict.fromkeys(self.log_ratios, "log ratio") | self.names
        return f"{label} ({names[label]})" if label in names else label
