"""Hold one model's density against another's, where the variables of one give the other's.

The points are draws of both whole posteriors, so a difference counts by the mass that it touches.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import optimize, special

from conjugate.arrays import Array
from mcmc_models.compiler.program import Target
from mcmc_models.prior_draws import prior_points
from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.references.posterior import PosteriorDraws
from validation.verdict.density import coordinates
from validation.verdict.density.result import DensityCheck
from validation.verdict.density.sides import BEYOND_FLOATS, COARSEST, EPSILON

#: The share of a posterior on which the two may differ.
NEGLIGIBLE = 1e-3
#: Relative to how far the log density lies below its top. Constants may be float32.
_PRECISION = 1e-6
#: A posterior lacks mass where its density is this many times below the other's.
_LACKING = 10
_EACH_GROUP, _PRIOR_DRAWS = 256, 256
#: A Jacobian takes the square of the dimension, so large models get it at fewer points.
_JACOBIAN_ENTRIES, _FEWEST_JACOBIANS = 2**21, 12


def evenly_weighted(posterior: PosteriorDraws, rng: np.random.Generator) -> Array:
    """Rows in random order, so that the first few stand for all."""
    points = posterior.resampled(_EACH_GROUP, rng)
    return rng.permutation(points.reshape(-1, points.shape[-1]))


@dataclass(frozen=True)
class _Gaps:
    """The first log density less the second, at the draws of one model."""

    #: Infinite where only one has any density, and nan where floats cannot tell.
    values: Array
    #: What rounding can explain.
    allowed: Array
    #: The share of the draws that each stands for.
    weights: Array
    #: Whether the map turns over, and so takes two points to one.
    folds: bool

    def off(self, level: float) -> Array:
        return np.isinf(self.values) | (abs(self.values - level) > self.allowed)

    def equal(self, level: float) -> Array:
        return abs(self.values - level) <= np.minimum(self.allowed, COARSEST)

    def differs(self, level: float) -> bool:
        """Where rounding swamps the gaps, a few of them look sharp by chance."""
        blurred = self.weights @ ~(self.off(level) | self.equal(level))
        return bool(self.weights @ self.off(level) > NEGLIGIBLE + blurred / 10)


@np.errstate(all="ignore")
def check_two_densities(
    one: PosteriorDraws,
    other: PosteriorDraws,
    forward: coordinates.Map,
    backward: coordinates.Map | None,
    names: tuple[str, str],
    rng: np.random.Generator,
) -> DensityCheck | None:
    """The two may differ by one constant. None if ``forward``, from ``one`` on, is many to one."""
    for posterior in (one, other):
        if not posterior.points.size:
            return DensityCheck(Verdict.INCONCLUSIVE, posterior.doubts[0])
    own, theirs = evenly_weighted(one, rng), evenly_weighted(other, rng)
    there = _Crossing(one.target, other.target, forward, own, rng)
    back = _Crossing(other.target, one.target, backward, theirs, rng) if backward else None

    def from_other(goals: Array) -> _Gaps:
        if back:
            gaps = back.gaps(goals)
            return replace(gaps, values=-gaps.values)
        goals = goals[: max(there.most_jacobians // 8, _FEWEST_JACOBIANS)]
        points, arrived = coordinates.reach(forward, np.median(own, axis=0), goals)
        gaps = there.gaps(points[arrived] if arrived.any() else own[:1])
        return replace(gaps, weights=gaps.weights * arrived.mean())

    sides = [there.gaps(own), from_other(theirs)]
    if not back and sides[0].folds:
        return None
    values = np.concatenate([side.values for side in sides])
    allowed = np.concatenate([side.allowed for side in sides])
    finite = np.isfinite(values)
    level = float(np.median(values[finite].tolist() or 0))
    errors, resolution = abs(values - level), float(np.median(allowed[finite].tolist() or 0))
    doubted = [name for name, each in zip(names, (one, other), strict=True) if each.doubts]

    if any(side.differs(level) for side in sides):
        worst = errors[np.concatenate([side.off(level) for side in sides])].max()
        lacked = zip(names, _lacked(*sides), strict=True)
        shares = {name: share for name, share in lacked if share > NEGLIGIBLE}
        finding = Finding("densities differ", None, worst)
        if shares and not doubted:
            finding = Finding("lacks mass", details={"shares": shares})
        elif worst == np.inf:
            finding = Finding("other support", names[int(not np.isposinf(values).any())])
        return DensityCheck(Verdict.FAIL, finding, len(values), float(worst), None, resolution)

    equal = np.concatenate([side.equal(level) for side in sides])
    count, error = int(equal.sum()), float(errors[equal].max(initial=0))
    unseen = 1 - min(side.weights @ side.equal(level) for side in sides)
    verdict, finding = Verdict.PASS, Finding("densities equal", None, count, {"unseen": unseen})
    if resolution > COARSEST:
        verdict, finding = Verdict.INCONCLUSIVE, Finding("blurred density", None, resolution)
    elif unseen > NEGLIGIBLE:
        verdict, finding = Verdict.INCONCLUSIVE, Finding("other unreached", None, unseen)
    elif doubted:
        # The priors' draws reach what those of a posterior may have missed, but cannot weigh it.
        far = [prior_points(each.target, _PRIOR_DRAWS, rng) for each in (one, other)]
        far_sides = [there.gaps(far[0]), from_other(far[1])]
        finding = Finding("equal where seen", " or ".join(doubted), count)
        if any(side.off(level).any() for side in far_sides):
            verdict, finding = Verdict.INCONCLUSIVE, replace(finding, kind="unweighed")
    return DensityCheck(verdict, finding, count, error, None, resolution)


def _lacked(first: _Gaps, second: _Gaps) -> tuple[float, float]:
    """The share of each posterior that lies where the other has next to none."""
    huge = 1e12
    ours, theirs = np.clip(first.values, -huge, huge), np.clip(second.values, -huge, huge)

    def imbalance(level: float) -> float:
        """It is 0 at the log ratio of the two evidences (Meng and Wong 1996)."""
        one_way = np.nansum(first.weights * special.expit(level - ours))
        return float(one_way - np.nansum(second.weights * special.expit(theirs - level)))

    level = optimize.bisect(imbalance, -2 * huge, 2 * huge, xtol=1e-3)
    margin = np.log(_LACKING)
    return first.weights @ (ours > level + margin), second.weights @ (theirs < level - margin)


class _Crossing:
    """From the points of one model to those of the other. ``draws`` set the scale of both."""

    def __init__(
        self,
        one: Target,
        other: Target,
        forward: coordinates.Map,
        draws: Array,
        rng: np.random.Generator,
    ) -> None:
        self._one, self._other, self._map, self._rng = one, other, forward, rng
        images, ordinary = forward(draws), abs(draws) < BEYOND_FLOATS
        #: The coordinates that the two models share.
        self._shared = ordinary.any(0) & (np.isclose(images, draws, atol=1e-9) | ~ordinary).all(0)
        scale = coordinates.spread(draws)
        self._scale = np.where(scale > 0, scale, 1)
        self._top = np.nanmax(one.log_density(draws))
        self.most_jacobians = max(_JACOBIAN_ENTRIES // len(scale) ** 2, _FEWEST_JACOBIANS)

    def gaps(self, points: Array) -> _Gaps:
        _, moved = self._without_jacobian(points)
        kept = ~moved | (moved.cumsum() <= self.most_jacobians)
        weights = np.where(moved, max(moved.sum() / self.most_jacobians, 1), 1)[kept] / len(points)
        points = points[kept]
        values, noise, signs = self._with_noise(points, self._scale)
        # Beside an edge or a spike, the steps must be far shorter than the posterior is wide.
        if (rough := ~(np.isinf(values) | (50 * noise < COARSEST))).any():
            closer = self._with_noise(points[rough], self._scale / 1024)
            values[rough], noise[rough], signs[rough] = closer
        heights = self._one.log_density(points)
        allowed = 50 * (noise + np.median(noise[np.isfinite(noise)].tolist() or 0))
        allowed += 64 * EPSILON * abs(heights) + _PRECISION * (1 + abs(self._top - heights))
        sharp = weights * (allowed < COARSEST)
        folds = min(sharp @ (signs > 0), sharp @ (signs < 0)) > NEGLIGIBLE
        return _Gaps(values, allowed, weights, folds)

    def _forward(self, points: Array) -> Array:
        """A shared coordinate keeps the digits that its variable loses beside a bound."""
        return np.where(self._shared & (abs(points) >= BEYOND_FLOATS), points, self._map(points))

    def _with_noise(self, points: Array, scale: Array) -> tuple[Array, Array, Array]:
        """A nudge and other steps leave a real gap as it is, and make its errors afresh."""
        values, signs = self._with_jacobian(points, scale)
        noise = np.zeros(len(points))
        for shorter in (2, 4):
            nudge = (1e-5 * scale + 4 * np.spacing(points)) * self._rng.uniform(-1, 1, points.shape)
            again, _ = self._with_jacobian(points + nudge, scale / shorter)
            noise = np.maximum(noise, abs(again - values))
        return values, noise, signs

    def _with_jacobian(self, points: Array, scale: Array) -> tuple[Array, Array]:
        """The gaps, and the signs of the determinants."""
        (values, moved), signs = self._without_jacobian(points), np.ones(len(points))
        rows, step = np.flatnonzero(moved), self.most_jacobians // _FEWEST_JACOBIANS
        for first in range(0, len(rows), step):
            block = rows[first : first + step]
            slopes = coordinates.jacobian(self._forward, points[block], scale)
            signs[block], volumes = np.linalg.slogdet(np.nan_to_num(slopes))
            sound = np.isfinite(slopes).all((1, 2)) & np.isfinite(volumes)
            values[block] -= np.where(sound, volumes, np.nan)
        return values, signs

    def _without_jacobian(self, points: Array) -> tuple[Array, Array]:
        """The gaps, and where a Jacobian is still to come."""
        images = self._forward(points)
        own, theirs = self._one.log_density(points), self._other.log_density(images)
        theirs[np.isnan(images).any(1) | np.isnan(theirs)] = -np.inf
        # A value that has rounded onto its bound is not outside it.
        theirs[np.isinf(images).any(1)] = np.nan
        values = own - theirs
        moved = (abs(images - points) > 1e-10 * self._scale + 4 * abs(np.spacing(points))).any(1)
        return values, moved & np.isfinite(values)
