"""Weighted draws of a whole posterior, for the answers that we give ourselves.

The modes are sought first, since neither method finds them by itself. Importance sampling weighs
them, and is far more precise for its cost where its weights allow. Otherwise chains start from
every mode, and must agree. A sampler on trial gets none of this help.
"""

import math
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjugate.arrays import Array
from mcmc_models.compiler.generative import discrete
from mcmc_models.compiler.program import Target
from mcmc_models.prior_draws import prior_points
from mcmc_models.samplers import SamplerError, Started, sample
from validation.core.findings import Finding
from validation.references.chains import CHAINS, Chains, Watched, run_chains
from validation.references.importance.modes import Modes, far_modes, find_modes
from validation.references.importance.points import SCRAMBLES, Points
from validation.references.importance.weighing import weigh

#: Up to this many dimensions, importance sampling is tried before the chains.
_FEW = 16
#: In so few, chains seldom succeed where it fails, and are not tried for one refit among many.
_VERY_FEW = 4
#: Short chains from the prior stand in for the search where that is too large.
_SCOUTS, _SCOUT_TUNE, _SCOUT_DRAWS = 16, 150, 20
#: A chain whose log density is lower by this, and by 1 for each dimension, has no weight.
_NEGLIGIBLE = 20


@dataclass(frozen=True, eq=False)
class PosteriorDraws:
    """In independent groups, whose scatter gives the error of any average."""

    target: Target
    #: Unconstrained, shaped (group, draw, dimension).
    points: Array
    #: Shaped (group, draw), up to a constant.
    log_weights: Array
    #: Why nothing may be concluded from these draws; none if they can be trusted.
    doubts: list[Finding]
    #: None where they could not be sought: in many dimensions, or discrete ones.
    modes: Modes | None = None
    #: They come from importance sampling, whose mean weight is the evidence, or from chains.
    weighed: Points | None = None
    chains: Chains | None = None

    @cached_property
    def weights(self) -> Array:
        """They sum to 1."""
        weights = np.exp(self.log_weights - self.log_weights.max())
        return weights / weights.sum()

    def resampled(self, count: int, rng: np.random.Generator) -> Array:
        """``count`` points of equal weight for each group, drawn from that group alone."""
        if self.chains:
            return self.points[:, :count]
        # In their own order, evenly spaced Sobol points would all lie in one part of the cube.
        order = np.argsort(self.points[..., 0], axis=1)
        totals = np.take_along_axis(self.weights, order, axis=1).cumsum(1)
        places = (np.arange(count) + rng.random((len(totals), count))) / count * totals[:, -1:]
        groups = zip(self.points, order, totals, places, strict=True)
        return np.array([x[rng.permutation(o[np.searchsorted(t, p)])] for x, o, t, p in groups])


def posterior_draws(
    target: Target,
    rng: np.random.Generator,
    count: int = 4000,
    *,
    near: PosteriorDraws | None = None,
    watched: Watched | None = None,
) -> PosteriorDraws:
    """As many as ``count`` draws of a chain, or weighted points that are worth as many.

    ``near`` is a like posterior of the same program, to start from. ``watched`` is the quantity
    that chains must pin down best.
    """
    size = target.program.dimension
    known = near.resampled(1, rng).reshape(-1, size) if near else np.zeros((0, size))
    if near and near.modes:
        known = np.vstack([near.modes.points, known])
    found = None if discrete(target.program.model) else find_modes(target, rng, known)
    if isinstance(found, Finding) and found.kind != "dimensions":
        return PosteriorDraws(target, np.zeros((0, 0, size)), np.zeros((0, 0)), [found])
    modes = found if isinstance(found, Modes) else None

    def by_chains() -> PosteriorDraws:
        effort = (near.chains.effort if near.chains else 1) if near else None
        starts = _starts(target, modes, known, rng)
        chains = run_chains(target, starts, count // CHAINS, rng, watched, effort)
        return _of_chains(target, chains, modes)

    if modes is None:
        return by_chains()
    methods = [lambda: _weighted(modes, count, rng), by_chains]
    if len(modes.weighty) == 1 and (near.chains if near else size > _FEW):
        methods.reverse()
    first = methods[0]()
    is_hopeless = not modes.complete or (near and not near.chains and size <= _VERY_FEW)
    if not first.doubts or is_hopeless:
        return first
    second = methods[1]()
    # What chains say is wrong is what users know how to mend.
    return second if second.chains or not second.doubts else first


def _weighted(modes: Modes, count: int, rng: np.random.Generator) -> PosteriorDraws:
    each = 2 ** math.ceil(math.log2(1.5 * count / SCRAMBLES))
    weighing = weigh(modes, lambda points: points.effective**-0.5, count**-0.5, rng, each)
    points = weighing.points
    assert points is not None
    log_weights = np.where(points.weights > 0, points.log_weights, -np.inf)
    target = modes.landscape.target
    return PosteriorDraws(target, points.points, log_weights, weighing.doubts, modes, points)


def _of_chains(target: Target, chains: Chains, modes: Modes | None) -> PosteriorDraws:
    """Stretches far longer than a chain's memory stand in for independent groups."""
    rows = chains.points.reshape(-1, target.program.dimension)
    length = len(rows) // SCRAMBLES
    points = rows[: SCRAMBLES * length].reshape(SCRAMBLES, length, rows.shape[1])
    doubts = [chains.trouble] if chains.trouble else []
    return PosteriorDraws(target, points, np.zeros(points.shape[:2]), doubts, modes, None, chains)


def _starts(
    target: Target, modes: Modes | None, known: Array, rng: np.random.Generator
) -> list[Array]:
    """A set of points for each place that chains must begin from."""
    if modes:
        around = [
            peak.row + rng.standard_normal((32, len(peak.row))) @ peak.frame.T / 2
            for peak in modes.weighty
        ]
        return [modes.landscape.to_sampler(rows)[0] for rows in around]
    usual = np.array([target.jittered_start(int(seed)) for seed in rng.integers(2**32, size=8)])
    # A prior far from the data can make a mode of its own. Chains from both ends reveal it.
    drawn = np.vstack([prior_points(target, 4 * _SCOUTS, rng), usual])
    drawn = drawn[np.isfinite(target.log_density(drawn))]
    starts = [each for each in (drawn, known) if len(each)] or [usual]
    # PyMC's own steps are too slow to scout for every refit.
    if target.program.has_gradient or not len(known):
        with suppress(SamplerError):
            return _scouted(target, np.vstack(starts), rng)
    return starts


def _scouted(target: Target, starts: Array, rng: np.random.Generator) -> list[Array]:
    """Where short chains from the prior end: the highest, then each furthest from those before."""
    ends = sample(
        Started(target, starts),
        chains=_SCOUTS,
        draws=_SCOUT_DRAWS,
        tune=_SCOUT_TUNE,
        rng=rng,
        names=list(target.program.sizes)[:1],
    ).unconstrained
    heights = np.nan_to_num(target.log_density(ends[:, -1]), nan=-np.inf)
    weighty = heights >= heights.max() - _NEGLIGIBLE - target.program.dimension
    ends = ends[np.argsort(-heights)[: weighty.sum()]]
    centres = ends.mean(1) / (np.median(ends.std(1), axis=0) + 1e-300)
    chosen = [0]
    while len(chosen) < min(CHAINS, len(ends)):
        gaps = abs(centres[:, None] - centres[chosen]).max(2).min(1)
        chosen.append(int(gaps.argmax()))
    far = [] if discrete(target.program.model) else far_modes(target, ends[0], rng)[:, None]
    return [*ends[chosen[: CHAINS - len(far)]], *far]
