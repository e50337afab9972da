"""What a prior assumes and what it is worth, before there are any data."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from conjugate import Family, UndefinedError
from conjugate.appraisal import Plannable
from validation.core.analysis import Asker
from validation.core.claim import Claim
from validation.core.grammar import parse_claim
from validation.core.prior_alone import AloneAnswers, OnePrior
from validation.core.results import Result
from validation.core.summaries import MarginalSummary
from validation.exact.curves import bulk_curve
from validation.exact.marginals import marginals, summarise
from validation.priors.problem import Problem
from validation.priors.worth import SampleSize, effective_sample_size
from validation.text.prior_alone import story
from validation.trials.arm import named_priors, size_unit
from validation.trials.claims import compares, parse_criteria
from validation.trials.quantity_summaries import summaries

_MOST_DRAWN = 6


@dataclass(frozen=True, repr=False, kw_only=True)
class PriorAlone(Result, AloneAnswers):
    """What ``check_prior`` returns when it is given no data. It prints as a report.

    Attributes
    ----------
    prior
        Each parameter's mean, sd and intervals; with arms, those of their comparison too.
    prior_claim_probability
        The probability that the prior already gives the claim.
    effective_sample_size, arms
        What the prior is worth in data; and that with its prediction, for each arm.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> from validation import check_prior
    >>> print(check_prior(BetaBinomial(4, 6)).effective_sample_size)
    10.0
    """

    def describe(self) -> str:
        return story(self).describe()


def describe_prior(
    prior: Family | Mapping[str, Family],
    claim: str | Mapping[str, float] | None,
    *,
    threshold: float,
    level: float,
    unit: str | None,
    design: Mapping[str, Any],
) -> PriorAlone:
    """``design`` is that of the new observation to predict, such as its ``trials``."""
    priors, ask = named_priors(prior), Asker()
    first = next(iter(priors.values()))
    for each in priors.values():
        each.require_proper("distribution to describe without data")
    if isinstance(prior, Family) and not compares(claim):
        stated = parse_claim(claim if isinstance(claim, str) else None, first.labels)
        summary = marginals(first, level)
        chances = {str(stated): float(stated.probability(first.marginal(stated.label)))}
    else:
        claim = " - ".join(list(priors)[:2]) if claim is None else claim
        criteria = parse_criteria(claim, threshold, priors)
        stated, summary = criteria[0].claim, summaries(criteria, priors, level)
        chances = {str(each): each.both_sides(priors)[0] for each in criteria}
    label = stated.label if stated.label in first.labels else first.labels[0]
    arms = {name: _one(each, label, level, design, ask) for name, each in priors.items()}
    return PriorAlone(
        label=stated.label,
        unit=unit or (first.unit if isinstance(prior, Family) else size_unit(first)),
        level=level,
        prior=summary,
        claims={text: p for text, p in chances.items() if not math.isnan(p)},
        prior_claim_probability=chances[str(stated)],
        effective_sample_size=math.nan
        if len(arms) > 1
        else next(iter(arms.values())).effective_sample_size,
        arms=arms,
        design=dict(design),
        unanswered=ask.unanswered,
    )


def _one(
    prior: Family, label: str, level: float, design: Mapping[str, Any], ask: Asker
) -> OnePrior:
    def size() -> SampleSize:
        likelihood = prior.likelihood
        unit = likelihood.planned(1) if isinstance(likelihood, Plannable) else None
        if prior.locate(label)[0].shape:
            raise UndefinedError("for an entry of a vector, it depends on the design of the data")
        return effective_sample_size(Problem(prior, unit, Claim(label), threshold=0.5))

    def prediction() -> MarginalSummary:
        if prior.outcome_axes:
            raise UndefinedError("an observation is a vector")
        return summarise(prior.predictive(**design), level)

    worth = ask("effective sample size", size, SampleSize(math.nan, None))
    return OnePrior(
        prior_call=repr(prior),
        effective_sample_size=worth.size,
        effective_sample_size_method=worth.method,
        prediction=prediction() if design else ask("prediction", prediction, None),
        curves={each: bulk_curve(prior, each) for each in prior.labels[:_MOST_DRAWN]},
    )
