"""The six questions for a conjugate prior, answered in closed form or by quadrature."""

import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from conjugate import Family, InputError, UndefinedError
from conjugate.arrays import Array
from validation.core.analysis import (
    Asker,
    Assumptions,
    Conclusion,
    Conflicts,
    OtherPriors,
    Performance,
    Worth,
)
from validation.core.claim import Claim
from validation.core.grammar import parse_claim
from validation.core.prior_answers import Sensitivity
from validation.exact.marginals import marginals
from validation.exact.observed import observe, observe_groups
from validation.exact.posterior import posteriors_of
from validation.priors.accuracy import accuracy
from validation.priors.alternatives import alternative, automatic, automatic_kinds
from validation.priors.conflict import conflicts_of
from validation.priors.evidence import bayes_factor, bayes_factor_curve
from validation.priors.groups import check_group
from validation.priors.local_sensitivity import sensitivities
from validation.priors.operating import decision_rule
from validation.priors.power_scaling import power_scaling
from validation.priors.prediction import data_histogram, histogram_name, predict
from validation.priors.problem import Problem
from validation.priors.slider import strengths
from validation.priors.tipping import tipping_points
from validation.priors.worth import worth_of


class _AboutLogRatio(Claim):
    def __str__(self) -> str:
        return super().__str__().replace(self.label, f"{self.label} (log ratio)")


class FamilyAnalysis:
    """The arguments are those of ``check_prior``."""

    def __init__(
        self,
        prior: Family,
        y: Array,
        claim: str | None,
        *,
        threshold: float,
        alternatives: Mapping[str, Family],
        summary: Mapping[str, Any] | None,
        by: Array,
        names: Mapping[str, str],
        level: float,
        design: Mapping[str, Array],
    ) -> None:
        self._observe = partial(observe, y=y, summary=summary, design=design)
        self._observed = self._observe(prior)
        self._groups = observe_groups(prior, y, by, design)
        if prior.outcome_axes:
            raise InputError("priors can be checked only where each observation is one number")
        if not self._observed.n:
            raise InputError("there are no data to check the prior against")
        stated = parse_claim(claim, prior.labels, names)
        support = prior.locate(stated.label)[0].support
        if not all(support.inside(end) for end in stated.ends):
            raise InputError(
                f"{stated.label} is always {support.description}, so no data can bear on "
                f"{'one end of ' if len(stated.ends) > 1 else ''}{stated}"
            )
        self._problem = Problem(prior, self._observed.statistics, stated, threshold, level)
        self._given, self._names = alternatives, names

    def conclusion(self, ask: Asker) -> Conclusion:
        problem, observed = self._problem, self._observed
        exact = posteriors_of(
            problem.prior, observed, self._groups, self._names, [problem.label], problem.level
        )
        evidence = curve = None
        if problem.claim.stated:
            evidence = ask("bayes_factor", partial(bayes_factor, problem), None)
        if evidence:
            curve = ask("evidence_curve", partial(bayes_factor_curve, problem), None)
        return Conclusion(
            **vars(exact),
            claim=_AboutLogRatio(**vars(problem.claim)) if exact.log_ratios else problem.claim,
            threshold=problem.threshold,
            claim_probability=float(problem.probability(problem.posterior)),
            evidence=evidence,
            evidence_curve=curve,
            prediction=ask(
                "prediction", partial(predict, problem.posterior, observed, problem.level), None
            ),
            group_checks=tuple(
                check_group(name, replace(problem, statistics=rows.statistics), rows, self._given)
                for name, rows in self._groups.items()
            ),
        )

    def assumptions(self, ask: Asker) -> Assumptions:
        prior, data = self._problem.prior, self._observed.data
        level = self._problem.level
        probability = self._problem.probability(prior) if prior.proper else math.nan
        drawn = ask("histogram", partial(data_histogram, self._problem.posterior, data), None)
        return Assumptions(
            prior=ask("prior", partial(marginals, prior, level), None),
            prior_claim_probability=float(probability),
            prior_prediction=ask(
                "prior_prediction", partial(predict, prior, self._observed, level), None
            ),
            histogram=drawn,
            histogram_name=histogram_name(prior, data),
        )

    def worth(self, ask: Asker) -> Worth:
        return worth_of(self._problem, ask)

    def conflicts(self, ask: Asker) -> Conflicts:
        sensitivity = ask(
            "sensitivity", partial(sensitivities, self._problem), dict[str, Sensitivity]()
        )
        return replace(conflicts_of(self._problem, ask), sensitivity=sensitivity)

    def other_priors(self, ask: Asker) -> OtherPriors:
        problem = self._problem
        rows = [alternative("stated", problem, "stated")]
        for name, other in self._given.items():
            try:
                statistics = self._observe(other).statistics
                rows.append(alternative(name, replace(problem, prior=other, statistics=statistics)))
            except UndefinedError as error:
                ask.unanswered[f"alternative {name}"] = str(error)
            except InputError as error:
                raise InputError(f"under {name}: {error}") from None
        for kind in automatic_kinds(problem):
            if row := ask(f"{kind}_prior", partial(automatic, problem, kind, self._given), None):
                rows.append(row)
        return OtherPriors(
            alternatives=tuple(rows),
            power_scaling=ask("power_scaling", partial(power_scaling, problem), ()),
            tipping_points=ask("tipping_points", partial(tipping_points, problem), ()),
            strengths=ask("strengths", partial(strengths, problem), ()),
        )

    def performance(self, ask: Asker) -> Performance:
        return Performance(
            accuracy=ask("accuracy", partial(accuracy, self._problem), None),
            decision_rule=ask("decision_rule", partial(decision_rule, self._problem), None),
        )
