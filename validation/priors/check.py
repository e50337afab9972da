"""Ask every question about a prior, and collect the answers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from conjugate import Family, InputError, UndefinedError, checks
from conjugate.arrays import Array
from validation.core.results import Verdict
from validation.core.seeds import resolve_seed
from validation.exact.marginals import marginals
from validation.exact.observed import observe, observe_groups
from validation.exact.posterior import conclude
from validation.priors import worth
from validation.priors.accuracy import accuracy
from validation.priors.alternatives import AUTOMATIC, Alternative, alternative, automatic, strengths
from validation.priors.case import Case
from validation.priors.claim import parse_claim
from validation.priors.conflict import Conflict, borrowing, check_conflict
from validation.priors.decision import decision_rule
from validation.priors.groups import GroupCheck, check_group
from validation.priors.power_scaling import power_scaling
from validation.priors.prediction import histogram, histogram_name, predict
from validation.priors.result import PriorCheck
from validation.priors.tipping import tipping_points


@np.errstate(all="ignore")
def check_prior(
    prior: Family,
    y: Array = None,
    claim: str | None = None,
    *,
    threshold: float = 0.975,
    alternatives: Sequence[Family] | Mapping[str, Family] = (),
    summary: Mapping[str, Any] | None = None,
    by: Array = None,
    names: Mapping[str, str] | None = None,
    mcmc: bool = False,
    seed: int | None = None,
    **design: Array,
) -> PriorCheck:
    """What a prior assumes, what it is worth, whether the data contradict it, and what it decides.

    ``y`` and ``design`` are as for ``prior.update``, or ``summary`` as for ``update_summary``.
    The claim is accepted if its probability reaches ``threshold``. ``by`` has a group's label for
    each row, and ``names`` a name for each parameter's label.
    """
    observed, groups = observe(prior, y, summary, design), observe_groups(prior, y, by, design)
    if prior.outcome_axes:
        raise InputError("priors can be checked only where each observation is one number")
    if not observed.n:
        raise InputError("there are no data to check the prior against")
    if mcmc and summary is not None:
        raise InputError("the MCMC cross-check needs the observations, not a summary")
    if np.ndim(threshold):
        raise InputError(f"threshold must be one number, not {threshold!r:.60}")
    stated = parse_claim(claim, prior, names or {})
    case = Case(
        prior, observed.statistics, stated, float(checks.probability("threshold", threshold))
    )
    unanswered: dict[str, str] = {}

    def ask[T, U](name: str, question: Callable[[], T], otherwise: U) -> T | U:
        try:
            return question()
        except InputError as error:
            unanswered[name] = str(error)
        except Exception as error:
            # One question's failure must not cost the user every other answer.
            unanswered[name] = f"it could not be computed ({type(error).__name__}: {error})"
        return otherwise

    def under(name: str, other: Family) -> Alternative:
        return alternative(name, other, observe(other, y, summary, design).statistics, stated)

    given = _named(alternatives)
    rows = [alternative("stated", prior, case.statistics, stated)]
    for name, other in given.items():
        try:
            rows.append(under(name, other))
        except UndefinedError as error:
            unanswered[f"alternative {name}"] = str(error)
        except InputError as error:
            raise InputError(f"under {name}: {error}") from None
    kinds = [kind for kind in AUTOMATIC if prior.proper or kind != "reference"]
    made = (ask(f"{k}_prior", partial(automatic, case, k, given), None) for k in kinds)
    rows += [row for row in made if row]
    size = ask("effective_sample_size", partial(worth.effective_sample_size, case), None)
    weights = zip(prior.parts, case.posterior.parts, strict=True) if len(prior.parts) > 1 else ()
    prediction = ask("prediction", partial(predict, case.posterior, observed.data), None)
    drawn = None
    if prediction and observed.data:
        drawn = ask("histogram", partial(histogram, observed.data["y"], prediction.discrete), None)

    def in_group(name: str) -> GroupCheck:
        group = groups[name]
        return check_group(name, replace(case, statistics=group.statistics), group, given)

    comparison = None
    if mcmc:
        from validation.verdict.checks import cross_validate

        seed = resolve_seed(seed)
        comparison = ask("mcmc", partial(cross_validate, prior, y, seed=seed, **design), None)
    return PriorCheck(
        **vars(conclude(prior, observed, groups, names or {}, [case.label])),
        claim=stated,
        threshold=case.threshold,
        unanswered=unanswered,
        prior=ask("prior", partial(marginals, prior), None),
        prior_prediction=ask("prior_prediction", partial(predict, prior, observed.data), None),
        prior_claim_probability=float(stated.probability(prior)) if prior.proper else math.nan,
        claim_probability=rows[0].claim_probability,
        prediction=prediction,
        group_checks=tuple(map(in_group, groups)),
        histogram=drawn,
        histogram_name=histogram_name(observed.data, prediction) if prediction else "",
        effective_sample_size=size.size if size else math.nan,
        effective_sample_size_method=size.method if size else None,
        effective_sample_size_note=size.reason if size else None,
        data_size=float(prior.data_size(case.statistics)),
        prior_weight=ask("prior_weight", partial(worth.prior_weight, case), math.nan),
        mixture_weights=tuple((math.exp(a), math.exp(b)) for (a, _), (b, _) in weights),
        conflict=ask("conflict", partial(check_conflict, prior, case.statistics), Conflict()),
        borrowing=ask("borrowing", partial(borrowing, case), None),
        alternatives=tuple(rows),
        power_scaling=ask("power_scaling", partial(power_scaling, case), ()),
        tipping_points=ask("tipping_points", partial(tipping_points, case), ()),
        strengths=ask("strengths", partial(strengths, case), ()),
        accuracy=ask("accuracy", partial(accuracy, case), None),
        decision_rule=ask("decision_rule", partial(decision_rule, case), None),
        mcmc=comparison,
        verdict=comparison.verdict if comparison else Verdict.INCONCLUSIVE if mcmc else None,
        seed=comparison.seed if comparison else None,
    )


def _named(alternatives: Sequence[Family] | Mapping[str, Family]) -> Mapping[str, Family]:
    if isinstance(alternatives, Mapping):
        return {str(name): prior for name, prior in alternatives.items()}
    if not isinstance(alternatives, list | tuple):
        raise InputError(f"alternatives must be a list of priors, not {alternatives!r:.60}")
    return {f"prior {number}": prior for number, prior in enumerate(alternatives, 2)}
