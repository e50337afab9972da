"""Run chains as a careful user would: check them, and try harder if they fail."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from arviz_stats.base import array_stats
from scipy import stats

from conjugate.arrays import Array
from mcmc_models.compiler.program import Target
from mcmc_models.samplers import SamplerError, Started, sample
from validation.core.findings import Finding
from validation.references.importance.landscape import Landscape

CHAINS = 4
MOST_R_HAT = 1.02
#: The effective sample size needed of the watched quantity, and of every parameter.
LEAST_ESS, LEAST_OTHER_ESS = 400, 200

#: A quantity's label, and its values at a target's points.
type Watched = tuple[str, Callable[[Target, Array], Array]]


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
APART = 1.2
_REFIT_ATTEMPTS = 3
_LARGE, _PROBE_DRAWS = 30, 500
#: Beyond this, finding a low-rank mass matrix takes far longer than it saves.
_MOST_LOW_RANK = 150
_PILOT_TUNE, _PILOT_DRAWS, _PILOT_R_HAT = 100, 40, 1.6


@dataclass(frozen=True, eq=False)
class Chains:
    #: Unconstrained, shaped (chain, draw, dimension).
    points: Array
    #: The position in ``EFFORTS`` of the last attempt.
    effort: int
    divergences: int = 0
    #: The worst of any parameter.
    r_hat: float = math.nan
    #: Of the watched quantity.
    ess: float = math.nan
    #: Why nothing may be concluded from these draws.
    trouble: Finding | None = None


def run_chains(
    target: Target,
    starts: list[Array],
    draws: int,
    rng: np.random.Generator,
    watched: Watched | None = None,
    effort: int | None = None,
) -> Chains:
    """The first attempt that passes its diagnostics, or else the last one.

    Each set of points in ``starts`` begins a chain or more. Given the ``effort`` that a like
    posterior took, it gives up early, as one refit among many may.
    """
    attempt = partial(_attempt, target, starts, rng=rng, watched=watched)
    is_refit = effort is not None
    if effort is None:
        effort = 0
        # For a large model, short runs first find the effort that it needs.
        while target.program.dimension > _LARGE and effort + 1 < len(EFFORTS):
            if not attempt(_PROBE_DRAWS, effort).divergences:
                break
            effort += 1
    length = draws
    for _ in range(_REFIT_ATTEMPTS if is_refit else len(EFFORTS) + 1):
        found = attempt(length, effort)
        kind = found.trouble and found.trouble.kind
        is_slow = kind == "slow mixing" or (kind == "chains disagree" and found.r_hat < APART)
        if is_refit and found.r_hat > APART:
            break
        if is_slow and length == draws:
            length *= _LONGER
        elif kind not in (None, "no draws") and effort + 1 < len(EFFORTS):
            effort += 1
        else:
            break
    return found


def _sample(
    target: Target, starts: list[Array], draws: int, settings: Effort, rng: np.random.Generator
) -> tuple[Array, int]:
    """The points, and the number of divergences."""
    each = -(-CHAINS // len(starts))

    def run(starts: list[Array], **how: Any) -> tuple[Array, int]:
        name = [next(iter(target.program.sizes))]
        runs = [
            sample(Started(target, at), chains=each, rng=rng, names=name, **how) for at in starts
        ]
        return np.vstack([run.unconstrained for run in runs]), sum(run.divergences for run in runs)

    accept = settings.target_accept
    has_gradient = target.program.has_gradient
    if settings.low_rank and has_gradient and target.program.dimension <= _MOST_LOW_RANK:
        # Low-rank adaptation breaks down far from the posterior, so a short plain run leads there.
        pilot, _ = run(starts, draws=_PILOT_DRAWS, tune=_PILOT_TUNE)
        if r_hats(np.moveaxis(pilot, -1, 0)).max() < _PILOT_R_HAT:
            near = np.split(pilot[:, _PILOT_DRAWS // 2 :].reshape(-1, pilot.shape[-1]), len(starts))
            return run(near, draws=draws, tune=300, target_accept=accept, adaptation="low_rank")
    return run(starts, draws=draws, tune=settings.tune, target_accept=accept)


def r_hats(series: Array) -> Array:
    with np.errstate(all="ignore"):
        return np.nan_to_num(array_stats.rhat(series, method="split"), nan=np.inf)


def _attempt(
    target: Target,
    starts: list[Array],
    draws: int,
    effort: int,
    rng: np.random.Generator,
    watched: Watched | None,
) -> Chains:
    settings, owners = EFFORTS[effort], target.program.owners
    try:
        points, divergences = _sample(target, starts, draws, settings, rng)
    except SamplerError as error:
        trouble = Finding("no draws", details={"error": str(error)})
        return Chains(np.zeros((CHAINS, 0, target.program.dimension)), effort, trouble=trouble)
    label, values = (watched[0], watched[1](target, points)) if watched else ("", points[..., 0])
    owners = np.r_[[label or owners[0]], owners]
    # Ranks keep a heavy-tailed quantity, such as a ratio, from hiding or feigning slow mixing.
    ranks = stats.rankdata(values).reshape(values.shape) if np.ptp(values) else points[..., 0]
    series = np.concatenate([ranks[None], np.moveaxis(points, -1, 0)])
    # Chains that are whole turns apart agree.
    angles = 1 + Landscape(target).angles
    series[angles] = np.sin(series[angles] + 1)
    spread = r_hats(series)
    with np.errstate(all="ignore"):
        effective = np.nan_to_num(array_stats.ess(series, method="mean"))
    # A whole number that never moves is as well known as can be.
    settled = (np.ptp(series, axis=(1, 2)) == 0) & (series[:, 0, 0] % 1 == 0)
    spread[settled], effective[settled] = 1.0, values.size
    shortfall = effective / np.r_[LEAST_ESS, np.full(len(series) - 1, LEAST_OTHER_ESS)]
    details = {"draws": values.size, "target_accept": settings.target_accept}
    found = None
    if divergences and spread.max() < APART:
        found = Finding("divergences", size=divergences, details=details)
    elif spread.max() > MOST_R_HAT:
        found = Finding("chains disagree", str(owners[spread.argmax()]), spread.max(), details)
    elif shortfall.min() < 1:
        worst = shortfall.argmin()
        found = Finding("slow mixing", str(owners[worst]), effective[worst], details)
    return Chains(points, effort, divergences, float(spread.max()), float(effective[0]), found)
