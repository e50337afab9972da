"""The public way into a prior check, which picks the analysis for a family, a model or arms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from conjugate import Family, InputError
from mcmc_models.intake import is_model
from validation.core.analysis import Analysis, Asker
from validation.core.results import Verdict
from validation.core.seeds import resolve_seed
from validation.exact.marginals import one_probability
from validation.exact.observed import outcome_name
from validation.priors.alternatives import named_alternatives
from validation.priors.family_analysis import FamilyAnalysis
from validation.priors.result import PriorCheck, answer
from validation.trials.arm import ONLY_ARM
from validation.trials.arms_analysis import ArmsAnalysis
from validation.trials.claims import compares, groups_compared
from validation.trials.prior_alone import PriorAlone, describe_prior

if TYPE_CHECKING:
    import pymc as pm


@np.errstate(all="ignore")
def check_prior(
    prior: "Family | Mapping[str, Family] | pm.Model",
    y: ArrayLike | None = None,
    claim: str | Mapping[str, float] | None = None,
    *,
    threshold: float = 0.975,
    alternatives: Sequence[Any] | Mapping[str, Any] = (),
    summary: Mapping[str, Any] | None = None,
    by: ArrayLike | None = None,
    names: Mapping[str, str] | None = None,
    level: float = 0.95,
    outcome: str | None = None,
    unit: str | None = None,
    mcmc: bool = False,
    seed: int | None = None,
    **options: Any,
) -> PriorCheck | PriorAlone:
    """Ask what a prior assumes, what it is worth, whether data contradict it, and what it decides.

    Parameters
    ----------
    prior
        A conjugate family whose observations are single numbers, or a mixture of one; a dictionary
        with such a prior for each arm; or a PyMC or Bambi model, which holds its own data.
    y
        The observations, as for ``prior.update``; for arms, with ``by`` or in a dictionary. With no
        data at all, the prior is described alone.
    claim
        One-sided, as ``"theta > 0"``; an interval, as ``"0.1 < theta < 0.3"``; or against a point,
        as ``"theta != 0"``. A model's entries are labelled as in ArviZ, such as ``b[wrist]``, and
        arms can be compared, as in ``"active - placebo > 0"``. A bare label makes no claim.
        A dictionary gives several claims, each with its threshold, and all must be met.
    threshold
        The claim is accepted if its probability reaches this.
    alternatives
        Other priors or models to try, as a list or by name.
    summary
        In place of ``y``: the arguments of ``prior.update_summary``, or those of each arm.
    by
        A group's label for each row. If the claim names groups, each is an arm with this prior.
    names
        A name for each parameter's label, such as ``{"beta[1]": "age"}``.
    level
        The probability that each interval holds.
    outcome, unit
        What the report calls the observations and counts them in, such as "weight change" and
        "patients".
    mcmc
        Whether to cross-check a family's posterior with PyMC.
    seed
        For whatever is sampled. The same seed gives the same numbers.
    **options
        For a family, the design as for ``prior.update``, such as ``trials``. For a model,
        ``draws``, ``refits``, ``progress``; ``potentials``, to say of each Potential that it is
        "prior" or "likelihood"; and ``truth`` with ``replicates`` to ask for error rates by
        simulation.

    Returns
    -------
    PriorCheck
        The answers. It prints as a report, and ``to_dict`` gives its JSON.

    References
    ----------
    Evans and Moshonov (2006) for conflict, Neuenschwander et al. (2020) for the effective sample
    size, and Kallioinen et al. (2024) for power-scaling.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> check = check_prior(BetaBinomial(4, 6), [14], "theta < 0.2", trials=100)
    >>> round(check.claim_probability, 4), round(check.bayes_factor, 2)
    (0.849, 60.02)
    """
    common: dict[str, Any] = {
        "threshold": one_probability("threshold", threshold),
        "level": one_probability("level", level),
        "alternatives": named_alternatives(
            alternatives, "prior" if _is_conjugate(prior) else "model"
        ),
    }
    if mcmc and (summary is not None or not isinstance(prior, Family)):
        raise InputError("the MCMC cross-check needs one conjugate prior and the observations")
    if isinstance(prior, Family | Mapping) and y is None and summary is None:
        if mcmc or by is not None or common.pop("alternatives"):
            raise InputError("alternatives, groups and the MCMC cross-check all need data")
        return describe_prior(prior, claim, **common, unit=unit, design=options)
    if isinstance(prior, Family) and (groups := groups_compared(prior, claim, by, names or {})):
        if mcmc:
            raise InputError("the MCMC cross-check is of one posterior, not of a comparison")
        prior = dict.fromkeys(groups, prior)
        for name, other in common["alternatives"].items():
            if isinstance(other, Family):
                common["alternatives"][name] = dict.fromkeys(groups, other)
    analysis: Analysis
    if isinstance(prior, Mapping):
        analysis = ArmsAnalysis(prior, y, claim, **common, summary=summary, by=by, design=options)
    elif isinstance(prior, Family) and compares(claim):
        if by is not None:
            raise InputError("with groups, give a prior for each, or one claim about the parameter")
        rows, own = (None if each is None else {ONLY_ARM: each} for each in (y, summary))
        analysis = ArmsAnalysis(
            {ONLY_ARM: prior}, rows, claim, **common, summary=own, by=None, design=options
        )
    elif isinstance(claim, Mapping):
        raise InputError("several criteria at once need conjugate priors")
    elif isinstance(prior, Family):
        analysis = FamilyAnalysis(
            prior, y, claim, **common, summary=summary, by=by, names=names or {}, design=options
        )
    elif is_model(prior):
        from validation.priors.models.analysis import ModelAnalysis

        if isinstance(y, str) and claim is None:
            y, claim = None, y
        data = {"y": y, "summary": summary, "by": by, "names": names}
        options |= {name: value for name, value in data.items() if value is not None}
        analysis = ModelAnalysis(prior, claim, **common, seed=seed, **options)
    else:
        raise InputError(f"prior must be one of conjugate's families or a model, not {prior!r:.60}")
    ask = Asker()
    check = answer(analysis, ask)
    check = replace(
        check, outcome=outcome or outcome_name(y) or check.outcome, unit=unit or check.unit
    )
    if not (mcmc and isinstance(prior, Family)):
        return check
    from validation.verdict.checks import cross_validate

    seed = resolve_seed(seed)
    comparison = ask("mcmc", partial(cross_validate, prior, y, seed=seed, **options), None)
    verdict = comparison.verdict if comparison else Verdict.INCONCLUSIVE
    return replace(check, mcmc=comparison, verdict=verdict, seed=seed)


def _is_conjugate(prior: object) -> bool:
    return isinstance(prior, Family | Mapping)
