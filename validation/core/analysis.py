"""The Analysis seam: the posterior of a quantity under this prior and under changed ones.

An analysis gives one record for each of the six questions, and fills the fields that it has
answers for. The result, its words and its page are written against these records alone.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from conjugate import InputError
from validation.core import prior_answers as rows
from validation.core.claim import Claim
from validation.core.findings import Finding
from validation.core.results import FIGURE
from validation.core.summaries import Curve, MarginalSummary, Posteriors


@dataclass(frozen=True, kw_only=True)
class Assumptions:
    """What did I assume?"""

    prior: dict[str, MarginalSummary] | None = None
    prior_claim_probability: float = math.nan
    #: A family's prediction, and the data to draw beside it.
    prior_prediction: rows.Prediction | None = None
    histogram: Curve | None = field(default=None, metadata=FIGURE, compare=False)
    histogram_name: str = field(default="data", metadata=FIGURE)


@dataclass(frozen=True, kw_only=True)
class Conclusion(Posteriors):
    """What do I conclude?"""

    claim: Claim
    threshold: float
    claim_probability: float = math.nan
    prediction: rows.Prediction | None = None
    #: The claim and the conflict check in each group.
    group_checks: tuple[rows.GroupCheck, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Worth:
    """How much is the prior worth?"""

    effective_sample_size: float = math.nan
    effective_sample_size_method: str | None = None
    #: Why the method is not ELIR.
    effective_sample_size_note: str | None = None
    #: What the data are worth, counted as the prior is. It is ``n`` unless rows differ in worth.
    data_size: float = math.nan
    #: For the claim's quantity.
    prior_weight: float = math.nan
    #: Each component's weight before and after the data; empty unless the prior is a mixture.
    mixture_weights: tuple[tuple[float, float], ...] = ()


@dataclass(frozen=True, kw_only=True)
class Conflicts:
    """Do prior and data conflict?"""

    conflict: rows.Conflict = field(default_factory=rows.Conflict)
    borrowing: rows.Borrowing | None = None


@dataclass(frozen=True, kw_only=True)
class OtherPriors:
    """Would another prior change my answer?"""

    #: The stated prior comes first.
    alternatives: tuple[rows.Alternative, ...] = ()
    power_scaling: tuple[rows.Scaled, ...] = ()
    tipping_points: tuple[rows.TippingPoint, ...] = ()
    strengths: tuple[rows.Strength, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Performance:
    """When does this prior help?"""

    accuracy: rows.Accuracy | None = None
    decision_rule: rows.DecisionRule | None = None


@dataclass(frozen=True, kw_only=True)
class Answers(Performance, OtherPriors, Conflicts, Worth, Assumptions, Conclusion):
    """An answer that does not exist is None, nan or empty, and ``unanswered`` says why."""

    unanswered: dict[str, str]
    #: What the opening reports, in its order.
    findings: tuple[Finding, ...] = field(default=(), metadata=FIGURE, compare=False)

    @property
    def group_level(self) -> float:
        """The groups share the level, or with enough of them one would always seem to conflict."""
        return rows.CONFLICT_LEVEL / max(len(self.group_checks), 1)

    def accepts(self, probability: float) -> bool:
        return probability >= self.threshold


class Asker:
    """Runs the optional parts of an answer, so that one's failure never costs the others."""

    def __init__(self) -> None:
        self.unanswered: dict[str, str] = {}

    def __call__[T, U](self, name: str, question: Callable[[], T], otherwise: U) -> T | U:
        """``name`` is the field that the answer is for, or "alternative NAME"."""
        try:
            return question()
        except InputError as error:
            self.unanswered[name] = str(error)
        except Exception as error:
            self.unanswered[name] = f"it could not be computed ({type(error).__name__}: {error})"
        return otherwise


class Analysis(Protocol):
    """One method for each question, asked in this order."""

    def conclusion(self, ask: Asker) -> Conclusion: ...

    def assumptions(self, ask: Asker) -> Assumptions: ...

    def worth(self, ask: Asker) -> Worth: ...

    def conflicts(self, ask: Asker) -> Conflicts: ...

    def other_priors(self, ask: Asker) -> OtherPriors: ...

    def performance(self, ask: Asker) -> Performance: ...
