"""The six questions for arms that each have a prior, all about the claim that compares them."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from conjugate import Family, InputError, UndefinedError
from conjugate.arrays import Array
from conjugate.distributions.best import best_of
from conjugate.distributions.contrast import gap
from conjugate.distributions.scales import Scale
from validation.core import prior_answers as rows
from validation.core.analysis import (
    Asker,
    Assumptions,
    Conclusion,
    Conflicts,
    OtherPriors,
    Performance,
    Worth,
)
from validation.core.summaries import Difference, Group
from validation.exact.curves import bulk_curve
from validation.exact.marginals import marginals
from validation.exact.observed import Observed, observe, observe_groups
from validation.priors.conflict import conflicts_of
from validation.priors.local_sensitivity import sensitivities
from validation.priors.worth import worth_of
from validation.trials import other_arm_priors, repeats
from validation.trials.arm import changes, named_priors, require_arms, size_unit
from validation.trials.claims import parameter_of, parse_criteria
from validation.trials.compared_arms import ComparedArms
from validation.trials.quantity_summaries import quantity_curves, summaries

_MOST_ARMS = 50
_MOST_PAIRED = 6


class ArmsAnalysis:
    """The arguments are those of ``check_prior``."""

    def __init__(
        self,
        priors: Mapping[str, Family],
        y: Array,
        claim: str | Mapping[str, float] | None,
        *,
        threshold: float,
        alternatives: Mapping[str, Any],
        summary: Mapping[str, Any] | None,
        by: Array,
        level: float,
        design: Mapping[str, Array],
    ) -> None:
        priors = named_priors(priors)
        if len(priors) > _MOST_ARMS:
            raise InputError(f"there are {len(priors):,} arms, and the limit is {_MOST_ARMS}")
        first = next(iter(priors.values()))
        if first.outcome_axes or first.parameters[0].shape:
            raise InputError("arms can be compared only where their parameter is one number")
        self._observe = partial(_observe_arms, y=y, summary=summary, by=by, design=design)
        self._observed = self._observe(priors)
        if not any(each.n for each in self._observed.values()):
            raise InputError("there are no data to check the priors against")
        statistics = {arm: each.statistics for arm, each in self._observed.items()}
        posteriors = {arm: priors[arm].absorb(statistics[arm]) for arm in priors}
        claim = " - ".join(list(priors)[:2]) if claim is None else claim
        criteria = parse_criteria(claim, threshold, posteriors)
        self._arms = ComparedArms(priors, statistics, criteria, level)
        self._given = changes(alternatives, priors, self._arms.control)
        self._with_data = [arm for arm in priors if self._observed[arm].n]

    def conclusion(self, ask: Asker) -> Conclusion:
        arms, posteriors = self._arms, self._arms.posteriors
        label = posteriors[arms.control].labels[0]
        chances = [each.both_sides(posteriors)[0] for each in arms.criteria]
        criteria = [
            rows.Criterion(str(each), each.threshold, chance)
            for each, chance in zip(arms.criteria, chances, strict=True)
        ]
        groups, best = {}, None
        if len(posteriors) > 1:
            best = best_of(list(map(parameter_of, posteriors.values())))
            for arm, own in posteriors.items():
                curves = {label: bulk_curve(own, label)}
                groups[arm] = Group(
                    self._observed[arm].n, repr(own), marginals(own, arms.level), curves
                )
        evidence = None
        if arms.claim.stated:
            evidence = ask("bayes_factor", self._bayes_factor, None)
        return Conclusion(
            n=sum(each.n for each in self._observed.values()),
            unit=size_unit(posteriors[arms.control]),
            level=arms.level,
            prior_call=arms.call(arms.priors),
            posterior_call="" if groups else repr(posteriors[arms.control]),
            posterior=summaries(arms.criteria, posteriors, arms.level),
            log_ratios=tuple(arm for arm, each in self._observed.items() if each.of_a_ratio),
            groups=groups,
            differences=self._differences(label),
            probability_best=dict(zip(groups, best.probability.tolist(), strict=True))
            if best
            else {},
            expected_loss=dict(zip(groups, best.expected_loss.tolist(), strict=True))
            if best
            else {},
            curves={arms.claim.label: ask("curves", partial(quantity_curves, arms), {})},
            claim=arms.claim,
            threshold=arms.criteria[0].threshold,
            claim_probability=chances[0],
            criteria=tuple(criteria) if len(criteria) > 1 else (),
            evidence=evidence,
        )

    def _differences(self, label: str) -> tuple[Difference, ...]:
        """Two arms need none beside the claim's own comparison."""
        each = {arm: parameter_of(own) for arm, own in self._arms.posteriors.items()}
        pairs = list(combinations(each, 2)) if len(each) > 2 else []
        found = []
        for second, first in pairs[: len(each) - 1] if len(each) > _MOST_PAIRED else pairs:
            difference = gap(each[first], each[second], Scale.OWN)
            low, high = map(float, difference.interval(self._arms.level))
            mean, sd, above = map(float, (difference.mean(), difference.std(), difference.sf(0.0)))
            found.append(Difference(label, first, second, mean, sd, (low, high), above))
        return tuple(found)

    def _bayes_factor(self) -> rows.BayesFactor:
        arms = self._arms
        before, after = (
            arms.criteria[0].both_sides(each) for each in (arms.priors, arms.posteriors)
        )
        if not min(before) > 0:
            raise UndefinedError("the priors leave no doubt about the claim, so it has no odds")
        # Further out than this, the quadrature keeps no digits of a probability.
        floored = np.maximum(after, 1e-80)
        value = float(floored[0] / floored[1] * before[1] / before[0])
        bound = None if min(after) > 1e-80 else "above" if after[0] > after[1] else "below"
        return rows.BayesFactor(value, bound=bound)

    def assumptions(self, ask: Asker) -> Assumptions:
        arms = self._arms
        prior = ask("prior", partial(summaries, arms.criteria, arms.priors, arms.level), None)
        return Assumptions(
            prior=prior,
            prior_claim_probability=arms.criteria[0].both_sides(arms.priors)[0]
            if prior
            else math.nan,
        )

    def worth(self, ask: Asker) -> Worth:
        each = {arm: worth_of(self._arms.alone(arm), ask) for arm in self._with_data}
        # With one arm, as for a claim on the ratio scale, its answers are the whole check's.
        return each[self._arms.control] if len(self._observed) == 1 else Worth(worth_by_arm=each)

    def conflicts(self, ask: Asker) -> Conflicts:
        problems = {arm: self._arms.alone(arm) for arm in self._with_data}
        each = {arm: conflicts_of(problem, ask) for arm, problem in problems.items()}
        sensitivity = {}
        for arm, problem in problems.items():
            if own := ask("sensitivity", partial(sensitivities, problem), None):
                sensitivity[arm] = own[problem.label]
        if len(self._observed) == 1:
            return replace(each[self._arms.control], sensitivity=sensitivity)
        return Conflicts(conflicts_by_arm=each, sensitivity=sensitivity)

    def other_priors(self, ask: Asker) -> OtherPriors:
        arms = self._arms
        found = [arms.row("stated", "stated")]
        for name, priors in self._given.items():
            other = arms.under(priors)
            try:
                observed = self._observe(other.priors)
                other = replace(other, statistics={k: v.statistics for k, v in observed.items()})
                found.append(other.row(name, "given"))
            except UndefinedError as error:
                ask.unanswered[f"alternative {name}"] = str(error)
            except InputError as error:
                raise InputError(f"under {name}: {error}") from None
        found += other_arm_priors.automatic(arms, self._given, ask)
        return OtherPriors(
            alternatives=tuple(found),
            power_scaling=ask("power_scaling", partial(other_arm_priors.power_scaling, arms), ()),
            tipping_points=other_arm_priors.tipping(arms, ask),
            strengths=ask("strengths", partial(other_arm_priors.strengths, arms), ()),
        )

    def performance(self, ask: Asker) -> Performance:
        return Performance(
            accuracy=ask("accuracy", partial(repeats.accuracy, self._arms), None),
            decision_rule=ask("decision_rule", partial(repeats.decision_rule, self._arms), None),
        )


def _observe_arms(
    priors: Mapping[str, Family],
    y: Array,
    summary: Mapping[str, Any] | None,
    by: Array,
    design: Mapping[str, Array],
) -> dict[str, Observed]:
    """From rows with a label each, or from a dictionary of rows or of summaries."""
    if by is not None:
        groups = observe_groups(next(iter(priors.values())), y, by, design)
        require_arms("the column of arms", groups, priors)
        # Each arm's prior may have its own known sd.
        return {
            arm: Observed(prior.statistics(groups[arm].data), groups[arm].data)
            for arm, prior in priors.items()
        }
    given = y if summary is None else summary
    if not isinstance(given, Mapping) or (y is not None and summary is not None):
        raise InputError(
            "with a prior for each arm, give by with each row's arm, or a dictionary with each "
            "arm's observations or summary"
        )
    given = {str(arm): each for arm, each in given.items()}
    require_arms("y" if summary is None else "the summary", given, priors)
    observed = {}
    for arm, prior in priors.items():
        own = {k: v.get(arm) if isinstance(v, Mapping) else v for k, v in design.items()}
        if summary is not None and not isinstance(given[arm], Mapping):
            raise InputError(f"the summary of arm {arm!r} must be a dictionary")
        try:
            seen, summarised = (given[arm], None) if summary is None else (None, given[arm])
            observed[arm] = observe(prior, seen, summarised, own)
        except InputError as error:
            raise InputError(f"in arm {arm!r}: {error}") from None
    return observed
