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
from validation.exact.marginals import marginals
from validation.exact.observed import observe, observe_groups
from validation.exact.posterior import posteriors_of
from validation.priors.accuracy import accuracy
from validation.priors.alternatives import AUTOMATIC, alternative, automatic, strengths
from validation.priors.conflict import conflicts_of
from validation.priors.grammar import parse_claim
from validation.priors.groups import check_group
from validation.priors.operating import decision_rule
from validation.priors.power_scaling import power_scaling
from validation.priors.prediction import data_histogram, histogram_name, predict
from validation.priors.problem import Problem
from validation.priors.tipping import tipping_points
from validation.priors.worth import worth_of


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
        design: Mapping[str, Array],
    ) -> None:
        self._observe = partial(observe, y=y, summary=summary, design=design)
        self._observed = self._observe(prior)
        self._groups = observe_groups(prior, y, by, design)
        if prior.outcome_axes:
            raise InputError("priors can be checked only where each observation is one number")
        if not self._observed.n:
            raise InputError("there are no data to check the prior against")
        stated = parse_claim(claim, prior, names)
        self._problem = Problem(prior, self._observed.statistics, stated, threshold)
        self._given, self._names = alternatives, names

    def conclusion(self, ask: Asker) -> Conclusion:
        problem, observed = self._problem, self._observed
        exact = posteriors_of(problem.prior, observed, self._groups, self._names, [problem.label])
        return Conclusion(
            **vars(exact),
            claim=problem.claim,
            threshold=problem.threshold,
            claim_probability=float(problem.probability(problem.posterior)),
            prediction=ask("prediction", partial(predict, problem.posterior, observed.data), None),
            group_checks=tuple(
                check_group(name, replace(problem, statistics=rows.statistics), rows, self._given)
                for name, rows in self._groups.items()
            ),
        )

    def assumptions(self, ask: Asker) -> Assumptions:
        prior, data = self._problem.prior, self._observed.data
        probability = self._problem.probability(prior) if prior.proper else math.nan
        drawn = ask("histogram", partial(data_histogram, self._problem.posterior, data), None)
        return Assumptions(
            prior=ask("prior", partial(marginals, prior), None),
            prior_claim_probability=float(probability),
            prior_prediction=ask("prior_prediction", partial(predict, prior, data), None),
            histogram=drawn,
            histogram_name=histogram_name(prior, data),
        )

    def worth(self, ask: Asker) -> Worth:
        return worth_of(self._problem, ask)

    def conflicts(self, ask: Asker) -> Conflicts:
        return conflicts_of(self._problem, ask)

    def other_priors(self, ask: Asker) -> OtherPriors:
        problem = self._problem
        rows = [alternative("stated", problem.prior, problem.statistics, problem.claim)]
        for name, other in self._given.items():
            try:
                statistics = self._observe(other).statistics
                rows.append(alternative(name, other, statistics, problem.claim))
            except UndefinedError as error:
                ask.unanswered[f"alternative {name}"] = str(error)
            except InputError as error:
                raise InputError(f"under {name}: {error}") from None
        for kind in AUTOMATIC:
            if kind == "reference" and not problem.prior.proper:
                continue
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
