"""The figures in the report on a prior from earlier studies."""

from dataclasses import dataclass, field

from validation.core.results import FIGURE
from validation.core.summaries import Curve, Interval


@dataclass(frozen=True)
class Estimate:
    """A mean or an sd that is infinite, or set by the far tail alone, is nan."""

    mean: float
    sd: float
    median: float
    interval: Interval


@dataclass(frozen=True)
class EarlierStudy:
    name: str
    y: float
    #: Trials, exposure or the standard error.
    size: float
    #: From this study alone, with an exact confidence interval.
    estimate: float
    interval: Interval
    #: The posterior median and interval, given all studies.
    shrunk: float
    shrunk_interval: Interval


@dataclass(frozen=True)
class Borrowed:
    """What follows from one prior on heterogeneity."""

    heterogeneity_sd: float
    heterogeneity: Estimate
    new_study: Estimate
    #: Of the mixture; nan where none could be fitted.
    effective_sample_size: float
    effective_sample_size_method: str | None
    curve: Curve = field(metadata=FIGURE, compare=False)


@dataclass(frozen=True, kw_only=True)
class HistoryAnswers:
    prior_call: str
    components: int
    code: str | None
    #: "proportion", "rate" or "mean", and the scale on which the studies are pooled.
    kind: str
    scale: str
    #: What the outcome is called, and what sizes count.
    outcome: str
    unit: str
    level: float
    n: float
    studies: tuple[EarlierStudy, ...]
    centre: float
    centre_sd: float
    heterogeneity_sd: float
    #: The parameter of a typical study, and of a new one, which is the prior itself.
    typical_study: Estimate
    new_study: Estimate
    heterogeneity: Estimate
    heterogeneity_before: Estimate
    effective_sample_size: float
    effective_sample_size_method: str | None
    #: How far the mixture is from the exact prior.
    cdf_error: float
    sd_error: float
    sd_is_on_pooled_scale: bool
    sensitivity: tuple[Borrowed, ...]
    curves: dict[str, Curve] = field(metadata=FIGURE, compare=False)
