"""Hold one model's density against another's, where the variables of one give the other's."""

from contextlib import suppress

import numpy as np

from conjugate.arrays import Array
from mcmc_models.compiler.program import Target
from mcmc_models.errors import SamplerError
from mcmc_models.prior_draws import prior_points
from mcmc_models.samplers import sample
from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.verdict.density import coordinates
from validation.verdict.density.result import DensityCheck
from validation.verdict.density.sides import EPSILON

_DRAWS, _STRETCHES = 12, (1.0, 2.0, 3.0)
#: Relative to how far the log density lies below its top. Constants may be float32.
_PRECISION = 1e-6
_COARSEST = 1e-2


def check_two_densities(
    one: Target,
    other: Target,
    forward: coordinates.Map,
    backward: coordinates.Map | None,
    rng: np.random.Generator,
) -> DensityCheck:
    """The two may differ by one constant. ``forward`` takes points of ``one`` to ``other``."""
    with np.errstate(all="ignore"):
        own, goals = _probes(one, rng), _probes(other, rng)
        if backward:
            theirs = backward(goals)
            arrived = np.isfinite(theirs).all(1)
        else:
            theirs, arrived = coordinates.reach(forward, np.median(own, axis=0), goals)
        # Prior draws reach other modes, but may lie where nothing can be computed.
        far = prior_points(one, _DRAWS, rng)
        far = far[np.isfinite(_gaps(one, other, forward, far, np.ones(far.shape[1])))]
        points = np.vstack([own, theirs[arrived], far])
        scale = coordinates.spread(own[:_DRAWS])
        scale = np.where(scale > 0, scale, 1)
        gaps = _gaps(one, other, forward, points, scale)
        nudge = 1e-5 * scale * rng.uniform(-1, 1, points.shape)
        noise = abs(_gaps(one, other, forward, points + nudge, scale) - gaps)
        heights = one.log_density(points)

    # A stretched point may overflow or round away. A draw of either model may not.
    drawn = np.zeros(len(points), bool)
    drawn[:_DRAWS] = True
    drawn[len(own) : len(own) + arrived[:_DRAWS].sum()] = True
    sound = np.isfinite(gaps + noise)
    if np.isinf(gaps[drawn]).any() or (backward and not arrived[:_DRAWS].all()):
        return DensityCheck(Verdict.FAIL, Finding("other support"), len(points), np.inf)
    unreached = Finding("other unreached", None, (~arrived).sum() + (~sound).sum())
    if not sound[drawn].any():
        return DensityCheck(Verdict.INCONCLUSIVE, unreached)
    level, typical = np.median(gaps[sound & drawn]), np.median(noise[sound & drawn])
    depth = heights[sound].max() - heights[sound]
    allowed = 50 * (noise[sound] + typical) + 64 * EPSILON * abs(heights[sound])
    allowed += _PRECISION * (1 + depth)
    errors = abs(gaps[sound] - level)
    resolution = float(np.median(allowed[drawn[sound]]))

    verdict = Verdict.INCONCLUSIVE
    if (off := errors > allowed).any():
        # The gap among the draws is the one that says how much it matters.
        in_bulk = off & drawn[sound]
        verdict = Verdict.FAIL
        finding = Finding("densities differ", None, errors[in_bulk if in_bulk.any() else off].max())
    elif not (arrived.all() and sound.all()):
        finding = unreached
    elif resolution > _COARSEST:
        finding = Finding("blurred density", None, resolution)
    else:
        verdict = Verdict.PASS
        finding = Finding("densities equal", None, len(points))
    return DensityCheck(verdict, finding, len(points), float(errors.max()), None, resolution)


def _probes(target: Target, rng: np.random.Generator) -> Array:
    """Draws, then the same stretched from their median. How well they mix does not matter."""
    draws = prior_points(target, _DRAWS, rng)
    with suppress(SamplerError):
        run = sample(target, chains=4, draws=20 * _DRAWS // 4, tune=300, rng=rng)
        draws = run.unconstrained[:, ::20].reshape(_DRAWS, -1)
    middle = np.median(draws, axis=0)
    points = np.vstack([middle + stretch * (draws - middle) for stretch in _STRETCHES])
    allowed = np.isfinite(target.log_density(points))
    allowed[:_DRAWS] = True
    return points[allowed]


def _gaps(
    one: Target, other: Target, forward: coordinates.Map, points: Array, scale: Array
) -> Array:
    """inf where only the first has any density."""
    images = forward(points)
    heights = np.where(np.isnan(images).any(1), -np.inf, other.log_density(images))
    if not np.allclose(images, points, rtol=1e-12, atol=1e-14):
        for row in np.flatnonzero(np.isfinite(heights)):
            slopes = coordinates.jacobian(forward, points[row, None], scale)[0]
            heights[row] += (
                np.linalg.slogdet(slopes).logabsdet if np.isfinite(slopes).all() else np.nan
            )
    return one.log_density(points) - heights
