"""Put the six questions to an analysis, and hold the answers as a result."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from validation.core.analysis import Analysis, Answers, Asker
from validation.core.results import Result, Verdict
from validation.priors.findings import findings
from validation.text import prior_paragraph, prior_sections, priors

if TYPE_CHECKING:
    from validation.verdict.comparison import Comparison


@dataclass(frozen=True, repr=False, kw_only=True)
class PriorCheck(Result, Answers):
    """The answers to six questions about a prior. It prints as a report.

    Attributes
    ----------
    claim_probability, posterior
        The claim's posterior probability, and each parameter's mean, sd and intervals.
    bayes_factor
        For the claim against its opposite or, for a claim with ``!=``, against the point.
    sensitivity
        For each label: priorsense's sensitivity to the prior and the likelihood, and its diagnosis.
    effective_sample_size, prior_weight
        What the prior is worth in data, and its share of the posterior mean.
    conflict
        Its ``p_value`` is the prior's probability of data as surprising as these.
    alternatives, tipping_points, power_scaling
        The answer under other priors, and the priors at which the decision changes.
    decision_rule, accuracy
        The type I error and power, and where the posterior mean beats the usual estimator.
    unanswered
        Why any of these is None, nan or empty.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> from validation import check_prior
    >>> check = check_prior(BetaBinomial(4, 6), [14], "theta < 0.2", trials=100)
    >>> check.to_dict()["effective_sample_size"]
    10.0
    """

    #: The PyMC cross-check, with its verdict, if one was asked for.
    mcmc: Comparison | None = None
    verdict: Verdict | None = None

    def opening(self) -> list[str]:
        """The sentences that lead the report."""
        said = priors.opening(self)
        if self.mcmc:
            said.append(f"PyMC cross-check: {self.mcmc.headline}")
        elif "mcmc" in self.unanswered:
            said.append(f"The PyMC cross-check gave no verdict: {self.unanswered['mcmc']}.")
        return said

    def paragraph(self) -> str:
        """The methods and the findings, to adapt for a paper."""
        return "" if self.trouble else prior_paragraph.paragraph(self)

    def describe(self) -> str:
        blocks = ["\n".join(self.opening())]
        for section in prior_sections.sections(self):
            blocks += [f"== {section.title}", *map(str, section.blocks)]
        if self.mcmc:
            blocks += ["== Does MCMC agree?", self.mcmc.describe()]
        if paragraph := self.paragraph():
            blocks += ["== For a paper", paragraph]
        return "\n\n".join(blocks)


def answer(analysis: Analysis, ask: Asker) -> PriorCheck:
    conclusion = analysis.conclusion(ask)
    fields = vars(conclusion) | vars(analysis.assumptions(ask))
    if not (conclusion.fit and conclusion.fit.trouble):
        fields |= vars(analysis.worth(ask)) | vars(analysis.conflicts(ask))
        fields |= vars(analysis.other_priors(ask)) | vars(analysis.performance(ask))
    factor = conclusion.evidence.value if conclusion.evidence else math.nan
    check = PriorCheck(**fields, bayes_factor=factor, unanswered=ask.unanswered)
    return replace(check, findings=findings(check))
