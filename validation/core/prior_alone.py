"""The figures in the report on a prior with no data."""

from dataclasses import dataclass, field
from typing import Any

from validation.core.results import FIGURE
from validation.core.summaries import Curve, MarginalSummary


@dataclass(frozen=True)
class OnePrior:
    prior_call: str
    effective_sample_size: float
    effective_sample_size_method: str | None
    #: Of one new observation.
    prediction: MarginalSummary | None
    curves: dict[str, Curve] = field(metadata=FIGURE, compare=False)


@dataclass(frozen=True, kw_only=True)
class AloneAnswers:
    #: What the claim is about.
    label: str
    unit: str
    level: float
    prior: dict[str, MarginalSummary]
    #: The prior probability of each claim, and of the first.
    claims: dict[str, float]
    prior_claim_probability: float
    #: nan where there are several arms.
    effective_sample_size: float
    arms: dict[str, OnePrior]
    #: Of the observation that is predicted.
    design: dict[str, Any]
    unanswered: dict[str, str]
