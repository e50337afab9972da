"""A prior from earlier studies, with all that it takes to defend it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjugate import Family, InputError, Mixture, checks
from conjugate.distributions import Distribution
from conjugate.families.history.hierarchy import Hierarchy, integrate_hierarchy
from conjugate.families.history.mixture_fit import MixtureFit, fit_mixture
from conjugate.families.history.studies import Hyperprior, Studies, hyperprior_for
from validation.core.claim import Claim
from validation.core.history_answers import Borrowed, EarlierStudy, Estimate, HistoryAnswers
from validation.core.results import FIGURE, Result
from validation.core.summaries import Curve
from validation.exact.curves import density_curve, plot_range
from validation.exact.marginals import one_probability
from validation.priors.alternatives import levels
from validation.priors.problem import Problem
from validation.priors.worth import effective_sample_size
from validation.text.histories import story
from validation.trials.arm import size_unit

#: The other priors on heterogeneity that are tried, as multiples of the stated one's scale.
_MULTIPLES = (0.25, 0.5, 1.0, 2.0)


@dataclass(frozen=True, repr=False, kw_only=True)
class History(Result, HistoryAnswers):
    """The result of ``history``. It prints as a report.

    Attributes
    ----------
    prior
        The mixture to use as a new study's prior.
    new_study, heterogeneity
        The exact prior, and the posterior of the sd between studies: mean, sd, median, interval.
    effective_sample_size
        What the prior is worth in new data.
    studies, sensitivity
        Each study alone and given all; and the results under other priors on heterogeneity.

    Examples
    --------
    >>> from conjugate import GammaPoisson
    >>> found = history(GammaPoisson, [12, 30, 8], exposure=[10, 22, 9])
    >>> [row.heterogeneity_sd for row in found.sensitivity]
    [0.125, 0.25, 0.5, 1.0]
    """

    prior: Mixture = field(metadata=FIGURE)

    def describe(self) -> str:
        return story(self).describe()


@np.errstate(all="ignore")
def history(
    family: type[Family],
    y: ArrayLike,
    *,
    centre: float | None = None,
    centre_sd: float | None = None,
    heterogeneity_sd: float | None = None,
    names: Sequence[str] | None = None,
    level: float = 0.95,
    outcome: str | None = None,
    unit: str | None = None,
    code: str | None = None,
    **sizes: Any,
) -> History:
    """The prior that ``family.from_history`` gives, with the studies' forest plot and its worth.

    Parameters
    ----------
    family
        ``BetaBinomial``, ``GammaPoisson`` or ``NormalKnownVariance``.
    y, sizes, centre, centre_sd, heterogeneity_sd
        As for ``family.from_history``.
    names
        A name for each study.
    level
        The probability in each interval.
    outcome, unit
        What the report calls the parameter, and what its sizes count.
    code
        "pymc" or "stan", to have the report give the prior as code too.

    Returns
    -------
    History
        The prior, the heterogeneity between studies, the effective sample size, and how these
        move with the prior on heterogeneity.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> found = history(BetaBinomial, [23, 12, 19, 9, 39, 6, 9, 10],
    ...                 trials=[107, 44, 51, 39, 139, 20, 78, 35])
    >>> print(f"{found.new_study.mean:.4f} {found.heterogeneity.mean:.4f}")
    0.2583 0.3795
    """
    if not isinstance(family, type) or not hasattr(family, "earlier_studies"):
        raise InputError(
            f"family must be BetaBinomial, GammaPoisson or NormalKnownVariance, not {family!r:.60}"
        )
    studies: Studies = checks.call(family.earlier_studies, (y,), sizes)
    level = one_probability("level", level)
    names = [f"study {i + 1}" for i in range(studies.y.size)] if names is None else list(names)
    if len(names) != studies.y.size:
        raise InputError(f"there are {studies.y.size} studies, but {len(names)} names")
    hyperprior = hyperprior_for(studies, centre, centre_sd, heterogeneity_sd)
    hierarchy = integrate_hierarchy(studies, hyperprior)
    fit = fit_mixture(hierarchy)
    stated = _borrowing(hierarchy, fit, level)
    sensitivity = []
    for multiple in _MULTIPLES:
        changed = hyperprior._replace(heterogeneity_sd=multiple * hyperprior.heterogeneity_sd)
        sensitivity += [stated] if multiple == 1 else _tried(studies, changed, level)
    return History(
        prior=fit.mixture,
        prior_call=repr(fit.mixture),
        components=len(fit.mixture.components),
        code=fit.mixture.to_code(code) if code else None,
        kind=studies.kind,
        scale=studies.scale,
        outcome=outcome or studies.kind,
        unit=unit or size_unit(fit.mixture),
        level=level,
        n=studies.total_size,
        studies=_each_study(hierarchy, list(map(str, names)), level),
        **hyperprior._asdict(),
        typical_study=_estimate(hierarchy.typical_study, level, settled=not fit.sd_of_eta),
        new_study=stated.new_study,
        heterogeneity=stated.heterogeneity,
        heterogeneity_before=_half_normal(hyperprior.heterogeneity_sd, level),
        effective_sample_size=stated.effective_sample_size,
        effective_sample_size_method=stated.effective_sample_size_method,
        cdf_error=fit.cdf_error,
        sd_error=fit.sd_error,
        sd_is_on_pooled_scale=fit.sd_of_eta,
        sensitivity=tuple(sensitivity),
        curves=_curves(hierarchy, fit.mixture, stated.curve),
    )


def _tried(studies: Studies, hyperprior: Hyperprior, level: float) -> list[Borrowed]:
    """A prior that is only tried beside the stated one must not lose the report."""
    try:
        hierarchy = integrate_hierarchy(studies, hyperprior)
    except InputError:
        return []
    try:
        return [_borrowing(hierarchy, fit_mixture(hierarchy), level)]
    except InputError:
        return [_borrowing(hierarchy, None, level)]


def _borrowing(hierarchy: Hierarchy, fit: MixtureFit | None, level: float) -> Borrowed:
    size, method = math.nan, None
    if fit:
        unit = hierarchy.studies.one_unit(fit.mixture)
        problem = Problem(fit.mixture, unit, Claim(fit.mixture.labels[0]), threshold=0.5)
        size, method, _ = effective_sample_size(problem)
    new = hierarchy.new_study
    return Borrowed(
        hierarchy.hyperprior.heterogeneity_sd,
        _estimate(hierarchy.heterogeneity, level, settled=True),
        _estimate(new, level, settled=bool(fit and not fit.sd_of_eta)),
        size,
        method,
        density_curve(new, plot_range(new)),
    )


def _estimate(distribution: Distribution, level: float, *, settled: bool) -> Estimate:
    low, high = map(float, distribution.interval(level))
    mean = float(distribution.mean()) if settled else math.nan
    sd = float(distribution.std()) if settled else math.nan
    return Estimate(mean, sd, float(distribution.median()), (low, high))


def _half_normal(scale: float, level: float) -> Estimate:
    low, median, high = (scale * special.ndtri((1 + levels(level)) / 2)).tolist()
    mean = scale * math.sqrt(2 / math.pi)
    return Estimate(mean, math.sqrt(scale**2 - mean**2), median, (low, high))


def _each_study(hierarchy: Hierarchy, names: list[str], level: float) -> tuple[EarlierStudy, ...]:
    studies, rows = hierarchy.studies, []
    own = np.column_stack([studies.y, studies.size, *studies.own_intervals(level)]).tolist()
    for index, (y, size, estimate, low, high) in enumerate(own):
        lower, median, upper = hierarchy.own_effect(index, levels(level)).tolist()
        rows.append(
            EarlierStudy(names[index], y, size, estimate, (low, high), median, (lower, upper))
        )
    return tuple(rows)


def _curves(hierarchy: Hierarchy, mixture: Mixture, exact: Curve) -> dict[str, Curve]:
    scale, after = hierarchy.hyperprior.heterogeneity_sd, hierarchy.heterogeneity
    top = max(2.5 * scale, float(after.ppf(0.995)))
    tau = np.union1d(np.linspace(top / 500, top, 60), after.ppf(np.linspace(0.002, 0.998, 40)))
    before = np.sqrt(2 / np.pi) / scale * np.exp(-((tau / scale) ** 2) / 2)
    return {
        "exact": exact,
        "mixture": Curve(exact.x, mixture.marginal(mixture.labels[0]).pdf(exact.x)),
        "heterogeneity before": Curve(tau, before),
        "heterogeneity after": Curve(tau, after.pdf(tau)),
    }
