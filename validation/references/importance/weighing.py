"""From modes to weighted points: shape, draw until precise, and say what to distrust."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from validation.core.findings import Finding
from validation.references.importance.adaptation import Adaptation
from validation.references.importance.landscape import Landscape
from validation.references.importance.modes import Modes
from validation.references.importance.necks import mass_beyond
from validation.references.importance.points import FIRST_COUNT, Points
from validation.references.importance.proposal import Proposal
from validation.references.importance.propriety import may_be_improper
from validation.references.weighted import Weighted

_MOST_POINTS, _MOST_NUMBERS = 2**21, 2**25
_RESHAPINGS = 3
#: A weight this many times the mean one shows a corner that the proposal has missed.
_HEAVY = 40
#: With no weight beyond this, the proposal has the posterior's shape.
_EVEN = 5
#: The share of the posterior that rough checks may find beyond the points, without alarm.
_MOST_MISSED = 0.005
#: Fewer effective points cannot show their own error.
_FEWEST_EFFECTIVE = 2000
#: A log or a logit beyond this may round its variable onto a bound, as this share of the mass may.
_ROUNDS_AWAY, _MOST_ROUNDED = 25, 1e-4


@dataclass(frozen=True)
class Weighing:
    #: None where there is nothing to weigh.
    points: Points | None
    #: Why the result cannot be relied on; none if it can.
    doubts: list[Finding]
    modes: int = 0
    error: float = np.nan


@np.errstate(all="ignore")
def weigh(
    modes: Modes,
    error_of: Callable[[Points], float],
    precision: float,
    rng: np.random.Generator,
    count: int = FIRST_COUNT,
) -> Weighing:
    """Draw until ``error_of`` the points is within ``precision``, or memory says stop.

    Each scramble starts with ``count`` points, a power of two.
    """
    landscape = modes.landscape
    adaptation = Adaptation(landscape, modes.peaks, modes.prior, rng)
    points = _shaped(partial(Points, landscape, rng=rng, count=count), adaptation)
    doubts_of = partial(_doubts, adaptation=adaptation, landscape=landscape)
    error, doubts = _refine(points, error_of, precision, doubts_of)
    doubts = doubts or _beyond_floats(landscape, points) or _necks(landscape, points)
    # A few points stop short even of an ordinary tail.
    while doubts and doubts[0].kind == "neck" and points.weights.shape[1] < FIRST_COUNT:
        points.double()
        doubts = doubts_of(points) or _necks(landscape, points)
    if not modes.complete:
        doubts.append(Finding("too many modes", None, len(modes.weighty)))
    return Weighing(points, doubts, len(modes.weighty), error)


def _beyond_floats(landscape: Landscape, points: Points) -> list[Finding]:
    """Close to its bound a variable rounds onto it, and a group rounds onto its mean."""
    at = points.points[:, :FIRST_COUNT].reshape(-1, landscape.dimension)
    rows, weights = landscape.from_sampler(at), points.weights[:, :FIRST_COUNT].ravel()
    for coordinate in landscape.transformed:
        order = np.argsort(rows[:, coordinate])
        levels = np.array([_MOST_ROUNDED, 0.16, 0.84, 1 - _MOST_ROUNDED]) * weights.sum()
        low, lower, upper, high = rows[order[np.searchsorted(weights[order].cumsum(), levels)]]
        further = np.array([low, high])
        further[:, coordinate] += np.array([-0.5, 0.5]) * (upper - lower)[coordinate]
        beyond, log_jacobian = landscape.to_sampler(further)
        heights = landscape.target.log_density(beyond)
        # Nearer in, a density of -inf or nan is an edge of the support.
        is_lost = ~np.isfinite(heights) & (abs(further[:, coordinate]) > _ROUNDS_AWAY)
        if (is_lost | np.isposinf(heights) | np.isinf(log_jacobian)).any():
            return [Finding("beyond floats", landscape.owner(coordinate))]
    return []


def _necks(landscape: Landscape, points: Points) -> list[Finding]:
    if points.heaviest < _EVEN or landscape.dimension == 1:
        return []
    for coordinate in np.setdiff1d(landscape.leading(), landscape.angles):
        share = mass_beyond(landscape, points, coordinate)
        if share > _MOST_MISSED:
            return [Finding("neck", landscape.owner(coordinate), min(share, 1))]
    return []


def _shaped(draw: Callable[[Proposal], Points], adaptation: Adaptation) -> Points:
    """The first points of a proposal, reshaped by them if they show heavy weights."""
    best = latest = draw(adaptation.run())
    if best.heaviest < _HEAVY:
        return best
    for _ in range(_RESHAPINGS):
        latest = draw(adaptation.reshaped(latest.as_pilot()))
        # A good proposal that has stopped improving gains little from another try.
        settled = 0.4 * best.weights.size < latest.effective < 1.1 * best.effective
        best = max(best, latest, key=lambda points: points.effective)
        if best.heaviest < _HEAVY or settled:
            break
    # These were chosen for looking even, so their error would flatter. Fresh ones will not.
    return draw(best.proposal)


def _refine(
    points: Points,
    error_of: Callable[[Points], float],
    precision: float,
    doubts_of: Callable[[Points], list[Finding]],
) -> tuple[float, list[Finding]]:
    while True:
        error, doubts = error_of(points), doubts_of(points)
        count = points.weights.size
        # More points may reach what these have missed. They do not cure heavy weights.
        curable = all(doubt.kind in ("few points", "missed mass") for doubt in doubts)
        needed = np.inf if doubts else count * (error / precision) ** 2
        # The last doublings take most of the time, and are not spent where they would fall short.
        hopeless = count >= _MOST_POINTS // 4 and needed > 4 * _MOST_POINTS
        if not (needed > count and curable and _has_room(points)) or hopeless:
            return error, doubts
        points.double()
        if needed > 16 * count and _has_room(points):
            points.double()


def _has_room(points: Points) -> bool:
    return bool(2 * points.weights.size <= _MOST_POINTS and 2 * points.points.size <= _MOST_NUMBERS)


def _doubts(points: Points, adaptation: Adaptation, landscape: Landscape) -> list[Finding]:
    if points.heaviest < _EVEN:
        return []
    for coordinate in range(landscape.dimension if may_be_improper(landscape.target) else 0):
        values = points.points[:, :2048, coordinate]
        weights = points.weights[:, :2048] / points.weights[:, :2048].sum()
        if np.ptp(values) > 1e3 * np.ptp(np.quantile(values, [0.25, 0.75])):
            marginal = Weighted(values, weights)
            if not np.isfinite(marginal.mean()) and marginal.tail_index < 0.5:
                return [Finding("improper", landscape.owner(coordinate))]
    # A heavy tail of weights matters only once one of them is large (Ionides 2008).
    if points.heaviest > np.sqrt(points.weights.size) and not (k := points.pareto_k()) < 0.7:
        return [Finding("heavy weights", None, k)]
    if not points.effective >= _FEWEST_EFFECTIVE:
        return [Finding("few points", None, points.effective)]
    if (
        points.heaviest > _HEAVY
        and (missed := points.outweighed_by(adaptation.sampled)) > _MOST_MISSED
    ):
        return [Finding("missed mass", None, missed)]
    return []
