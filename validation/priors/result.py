"""The result of ``check_prior``."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from validation.core.results import FIGURE, Verdict
from validation.exact.curves import Curve
from validation.exact.marginals import MarginalSummary
from validation.exact.posterior import PosteriorSummary
from validation.priors import narrative, sentences
from validation.priors.accuracy import Accuracy
from validation.priors.alternatives import Alternative, Strength
from validation.priors.claim import Claim
from validation.priors.conflict import LEVEL, Borrowing, Conflict
from validation.priors.decision import DecisionRule
from validation.priors.groups import GroupCheck
from validation.priors.power_scaling import Scaled
from validation.priors.prediction import Prediction
from validation.priors.tipping import TippingPoint

if TYPE_CHECKING:
    from validation.verdict.comparison import Comparison


@dataclass(frozen=True, repr=False)
class PriorCheck(PosteriorSummary):
    """An answer this prior does not have is None, nan or empty, and ``unanswered`` says why."""

    claim: Claim
    threshold: float
    unanswered: dict[str, str]

    prior: dict[str, MarginalSummary] | None
    prior_prediction: Prediction | None
    prior_claim_probability: float

    claim_probability: float
    prediction: Prediction | None
    #: The claim and the conflict check in each group.
    group_checks: tuple[GroupCheck, ...]
    histogram: Curve | None = field(metadata=FIGURE, compare=False)
    histogram_name: str = field(metadata=FIGURE)

    effective_sample_size: float
    effective_sample_size_method: str | None
    #: Why the method is not ELIR.
    effective_sample_size_note: str | None
    #: What the data are worth, counted as the prior is. It is ``n`` unless rows differ in worth.
    data_size: float
    prior_weight: float
    #: Each component's weight before and after the data; empty unless the prior is a mixture.
    mixture_weights: tuple[tuple[float, float], ...]

    conflict: Conflict
    borrowing: Borrowing | None

    alternatives: tuple[Alternative, ...]
    power_scaling: tuple[Scaled, ...]
    tipping_points: tuple[TippingPoint, ...]
    strengths: tuple[Strength, ...]

    accuracy: Accuracy | None
    decision_rule: DecisionRule | None

    #: The PyMC cross-check, with its verdict and seed, if one was asked for.
    mcmc: Comparison | None
    verdict: Verdict | None
    seed: int | None

    @property
    def group_level(self) -> float:
        """The groups share the level, or with enough of them one would always seem to conflict."""
        return LEVEL / max(len(self.group_checks), 1)

    def accepts(self, probability: float) -> bool:
        return probability >= self.threshold

    def reverses(self, probability: float) -> bool:
        """Whether the decision at this probability is not the one under the stated prior."""
        if math.isnan(probability):
            return False
        return self.accepts(probability) != self.accepts(self.claim_probability)

    def describe(self) -> str:
        blocks = ["\n".join(sentences.opening(self))]
        for section in narrative.sections(self):
            blocks += [f"== {section.title}", *map(str, section.blocks)]
        if self.mcmc:
            blocks += ["== Does MCMC agree?", self.mcmc.describe()]
        return "\n\n".join(blocks)
