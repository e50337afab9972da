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
    prior_claim_probability_error: float = 0.0
    #: A family's prediction, and the data to draw beside it.
    prior_prediction: rows.Prediction | None = None
    histogram: Curve | None = field(default=None, metadata=FIGURE, compare=False)
    histogram_name: str = field(default="data", metadata=FIGURE)
    #: A model's priors and predictions.
    priors: tuple[rows.WrittenPrior, ...] = ()
    predictions: tuple[rows.Predicted, ...] = ()
    #: What each Potential is taken for, "prior" or "likelihood", where that is a guess.
    guesses: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Conclusion(Posteriors):
    """What do I conclude?"""

    claim: Claim
    threshold: float
    claim_probability: float = math.nan
    claim_probability_error: float = 0.0
    #: All the claims, where there are several; the first is ``claim``.
    criteria: tuple[rows.Criterion, ...] = ()
    #: The result also holds its value as the plain number ``bayes_factor``.
    evidence: rows.BayesFactor | None = None
    evidence_curve: rows.ErrorCurve | None = field(default=None, metadata=FIGURE, compare=False)
    prediction: rows.Prediction | None = None
    #: The claim and the conflict check in each group.
    group_checks: tuple[rows.GroupCheck, ...] = ()
    #: None where nothing was sampled.
    fit: rows.Diagnostics | None = None
    seed: int | None = None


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
    #: For each parameter, the heaviest first.
    weights: tuple[rows.Weight, ...] = ()
    #: Where each arm has a prior of its own.
    worth_by_arm: dict[str, "Worth"] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Conflicts:
    """Do prior and data conflict?"""

    conflict: rows.Conflict = field(default_factory=rows.Conflict)
    borrowing: rows.Borrowing | None = None
    #: Of each quantity to all priors together, and to each prior alone with the worst first.
    sensitivity: dict[str, rows.Sensitivity] = field(default_factory=dict)
    sensitivity_by_prior: tuple[rows.PriorSensitivity, ...] = ()
    cut_offs: tuple[rows.CutOff, ...] = ()
    conflicts_by_arm: dict[str, "Conflicts"] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class OtherPriors:
    """Would another prior change my answer?"""

    #: The stated prior comes first.
    alternatives: tuple[rows.Alternative, ...] = ()
    power_scaling: tuple[rows.Scaled, ...] = ()
    tipping_points: tuple[rows.TippingPoint, ...] = ()
    strengths: tuple[rows.Strength, ...] = ()
    #: The work that a sampled analysis did, and the priors that its budget left partly untried.
    refits: int = 0
    reweightings: int = 0
    cut_short: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Performance:
    """When does this prior help?"""

    accuracy: rows.Accuracy | None = None
    decision_rule: rows.DecisionRule | None = None
    #: By simulation, and what was held fixed in it.
    operating: tuple[rows.Operating, ...] = ()
    operating_given: str = ""


@dataclass(frozen=True, kw_only=True)
class Answers(Performance, OtherPriors, Conflicts, Worth, Assumptions, Conclusion):
    """An answer that does not exist is None, nan or empty, and ``unanswered`` says why."""

    unanswered: dict[str, str]
    bayes_factor: float = math.nan
    #: What the opening reports, in its order.
    findings: tuple[Finding, ...] = field(default=(), metadata=FIGURE, compare=False)

    @property
    def trouble(self) -> Finding | None:
        """Why nothing may be concluded, if the fit failed its diagnostics."""
        return self.fit.trouble if self.fit else None

    @property
    def group_level(self) -> float:
        """The groups share the level, or with enough of them one would always seem to conflict."""
        return rows.CONFLICT_LEVEL / max(len(self.group_checks), 1)

    def accepts(self, probability: float) -> bool:
        return probability >= self.threshold

    def decision(self, row: rows.Answer | rows.Scaled | None = None) -> bool | None:
        """Whether the claim is accepted under one prior, by default the stated one.

        None where there is no answer, or it lies within two errors of the threshold. A claim
        against a point is decided by whether its Bayes factor reaches 1.
        """
        if row is None and self.alternatives:
            row = self.alternatives[0]
        if row is not None and row.accepted is not None:
            return row.accepted
        source = self if row is None else row
        if self.claim.differs:
            factor = getattr(source, "bayes_factor", math.nan)
            error = getattr(source, "bayes_factor_error", 0.0)
            is_clear = factor >= 1 if math.isnan(error) else abs(factor - 1) >= 2 * error
            return factor >= 1 if is_clear else None
        error = getattr(source, "claim_probability_error", 0.0)
        if not abs(source.claim_probability - self.threshold) >= 2 * error:
            return None
        return self.accepts(source.claim_probability)

    def reverses(self, row: rows.Answer | rows.Scaled) -> bool:
        """Whether that prior clearly gives the opposite of the stated prior's decision."""
        return {self.decision(), self.decision(row)} == {True, False}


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
    """Asked in this order. After a fit with trouble, only ``assumptions`` follows."""

    def conclusion(self, ask: Asker) -> Conclusion: ...

    def assumptions(self, ask: Asker) -> Assumptions: ...

    def worth(self, ask: Asker) -> Worth: ...

    def conflicts(self, ask: Asker) -> Conflicts: ...

    def other_priors(self, ask: Asker) -> OtherPriors: ...

    def performance(self, ask: Asker) -> Performance: ...
