"""Fit a model as a careful user would: check the chains, and try harder if they fail."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats

from conjugate.arrays import Array
from mcmc_models.compiler.program import Target
from mcmc_models.priors.quantity import Quantity
from mcmc_models.priors.starts import Started
from mcmc_models.samplers import Run, SamplerError, sample
from validation.core.findings import Finding

CHAINS = 4
MOST_R_HAT = 1.02
#: The effective sample size needed of the claim's quantity, and of every other parameter.
LEAST_ESS, LEAST_OTHER_ESS = 400, 200


@dataclass(frozen=True)
class Effort:
    #: nutpie's low-rank mass matrix is several times faster where parameters are correlated.
    low_rank: bool
    target_accept: float
    tune: int


EFFORTS = (
    Effort(True, 0.8, 400),
    Effort(True, 0.95, 400),
    Effort(False, 0.95, 600),
    Effort(False, 0.99, 1000),
)
#: Chains that only mix slowly are run this many times as long.
_LONGER = 3
#: Beyond this R-hat the chains are in different modes, which no effort cures.
_APART = 1.2
_REFIT_ATTEMPTS = 3
_LARGE, _PROBE_DRAWS = 30, 500
_PILOT_TUNE, _PILOT_DRAWS, _PILOT_R_HAT = 100, 40, 1.6


@dataclass(frozen=True, eq=False)
class Fit:
    target: Target
    #: Unconstrained, shaped (chain, draw, dimension).
    points: Array
    #: The claim's quantity, shaped (chain, draw).
    values: Array
    #: The position in ``EFFORTS`` of the last attempt.
    effort: int
    divergences: int = 0
    #: The worst of any parameter.
    r_hat: float = math.nan
    #: Of the claim's quantity.
    ess: float = math.nan
    #: Why nothing may be concluded from these draws.
    trouble: Finding | None = None


def fit(
    target: Target,
    quantity: Quantity,
    draws: int,
    rng: np.random.Generator,
    effort: int = 0,
    insist: bool = True,
) -> Fit:
    """The first attempt that passes its diagnostics, or else the last one.

    Unless told to ``insist``, it gives up early, as one refit among many may.
    """
    length = draws
    for _ in range(len(EFFORTS) + 1 if insist else _REFIT_ATTEMPTS):
        attempt = _attempt(target, quantity, length, effort, rng)
        kind = attempt.trouble and attempt.trouble.kind
        is_slow = kind == "slow mixing" or (kind == "chains disagree" and attempt.r_hat < _APART)
        if not insist and attempt.r_hat > _APART:
            break
        if is_slow and length == draws:
            length *= _LONGER
        elif kind not in (None, "no draws") and effort + 1 < len(EFFORTS):
            effort += 1
        else:
            break
    return attempt


def first_fit(target: Target, quantity: Quantity, draws: int, rng: np.random.Generator) -> Fit:
    """A long fit. For a large model, short ones first find the effort that it needs."""
    effort = 0
    while target.program.dimension > _LARGE and effort + 1 < len(EFFORTS):
        if not _attempt(target, quantity, _PROBE_DRAWS, effort, rng).divergences:
            break
        effort += 1
    return fit(target, quantity, draws, rng, effort)


def _sample(target: Target, draws: int, settings: Effort, rng: np.random.Generator) -> Run:
    run = partial(sample, chains=CHAINS, rng=rng, names=[next(iter(target.program.sizes))])
    accept = settings.target_accept
    if settings.low_rank:
        # Low-rank adaptation breaks down far from the posterior, so a short plain run leads there.
        pilot = run(target, draws=_PILOT_DRAWS, tune=_PILOT_TUNE).unconstrained
        if _r_hats(np.moveaxis(pilot, -1, 0)).max() < _PILOT_R_HAT:
            near = Started(target, pilot[:, _PILOT_DRAWS // 2 :].reshape(-1, pilot.shape[-1]))
            return run(near, draws=draws, tune=300, target_accept=accept, adaptation="low_rank")
    return run(target, draws=draws, tune=settings.tune, target_accept=accept)


def _r_hats(series: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.nan_to_num(array_stats.rhat(series, method="split"), nan=np.inf)


def _attempt(
    target: Target, quantity: Quantity, draws: int, effort: int, rng: np.random.Generator
) -> Fit:
    settings = EFFORTS[effort]
    try:
        run = _sample(target, draws, settings, rng)
    except SamplerError as error:
        trouble = Finding("no draws", details={"error": str(error)})
        return Fit(target, np.empty(0), np.empty(0), effort, trouble=trouble)
    points = run.unconstrained
    values = quantity.at(target, points)
    sizes = target.program.sizes
    owners = [quantity.label, *np.repeat(list(sizes), list(sizes.values()))]
    # Ranks keep a heavy-tailed quantity, such as a ratio, from hiding or feigning slow mixing.
    ranks = stats.rankdata(values).reshape(values.shape)
    if not np.ptp(ranks):
        ranks = points[..., 0]
    series = np.concatenate([ranks[None], np.moveaxis(points, -1, 0)])
    r_hats = _r_hats(series)
    with np.errstate(all="ignore"):
        effective = np.nan_to_num(array_stats.ess(series, method="mean"))
    shortfall = effective / np.r_[LEAST_ESS, np.full(len(series) - 1, LEAST_OTHER_ESS)]
    details = {"draws": values.size, "target_accept": settings.target_accept}
    found = None
    if run.divergences and r_hats.max() < _APART:
        found = Finding("divergences", size=run.divergences, details=details)
    elif not np.isfinite(values).all():
        found = Finding("not finite", quantity.label)
    elif r_hats.max() > MOST_R_HAT:
        found = Finding("chains disagree", str(owners[r_hats.argmax()]), r_hats.max(), details)
    elif shortfall.min() < 1:
        worst = shortfall.argmin()
        found = Finding("slow mixing", str(owners[worst]), effective[worst], details)
    r_hat, ess = float(r_hats.max()), float(effective[0])
    return Fit(target, points, values, effort, run.divergences, r_hat, ess, found)
