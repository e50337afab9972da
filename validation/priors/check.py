"""The public way into a prior check."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from conjugate import Family, InputError, checks
from validation.core.analysis import Asker
from validation.core.results import Verdict
from validation.core.seeds import resolve_seed
from validation.priors.family_analysis import FamilyAnalysis
from validation.priors.result import PriorCheck, answer


@np.errstate(all="ignore")
def check_prior(
    prior: Family,
    y: ArrayLike | None = None,
    claim: str | None = None,
    *,
    threshold: float = 0.975,
    alternatives: Sequence[Family] | Mapping[str, Family] = (),
    summary: Mapping[str, Any] | None = None,
    by: ArrayLike | None = None,
    names: Mapping[str, str] | None = None,
    mcmc: bool = False,
    seed: int | None = None,
    **design: Any,
) -> PriorCheck:
    """Ask what a prior assumes, what it is worth, whether data contradict it, and what it decides.

    Parameters
    ----------
    prior
        A conjugate family whose observations are single numbers, or a mixture of one.
    y, **design
        The data, as for ``prior.update``.
    claim
        Such as ``"theta > 0"``. A bare label picks the parameter and makes no claim.
    threshold
        The claim is accepted if its probability reaches this.
    alternatives
        Other priors to try, as a list or by name.
    summary
        In place of ``y``: the arguments of ``prior.update_summary``.
    by
        A group's label for each row.
    names
        A name for each parameter's label, such as ``{"beta[1]": "age"}``.
    mcmc, seed
        Whether to cross-check the posterior with PyMC, and that run's seed.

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
    >>> round(check.claim_probability, 4)
    0.849
    """
    if mcmc and summary is not None:
        raise InputError("the MCMC cross-check needs the observations, not a summary")
    if np.ndim(threshold):
        raise InputError(f"threshold must be one number, not {threshold!r:.60}")
    analysis = FamilyAnalysis(
        prior,
        y,
        claim,
        threshold=float(checks.probability("threshold", threshold)),
        alternatives=_named(alternatives),
        summary=summary,
        by=by,
        names=names or {},
        design=design,
    )
    ask = Asker()
    check = answer(analysis, ask)
    if not mcmc:
        return check
    from validation.verdict.checks import cross_validate

    seed = resolve_seed(seed)
    comparison = ask("mcmc", partial(cross_validate, prior, y, seed=seed, **design), None)
    verdict = comparison.verdict if comparison else Verdict.INCONCLUSIVE
    return replace(check, mcmc=comparison, verdict=verdict, seed=seed)


def _named(alternatives: Sequence[Family] | Mapping[str, Family]) -> Mapping[str, Family]:
    if isinstance(alternatives, Mapping):
        return {str(name): prior for name, prior in alternatives.items()}
    if not isinstance(alternatives, list | tuple):
        raise InputError(f"alternatives must be a list of priors, not {alternatives!r:.60}")
    return {f"prior {number}": prior for number, prior in enumerate(alternatives, 2)}
