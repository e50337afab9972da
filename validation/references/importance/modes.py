"""Search for every mode, from the model's own start and from the prior's draws."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from conjugate.arrays import Array
from mcmc_models.compiler.program import Target
from mcmc_models.prior_draws import prior_points
from validation.core.findings import Finding
from validation.references.importance.climbing import Peak, climb, summit
from validation.references.importance.landscape import Landscape, Section
from validation.references.importance.pilot import Pilot
from validation.references.importance.propriety import may_be_improper, unbounded_variables

MOST_DIMENSIONS, MOST_MODES = 150, 32
_PRIOR_DRAWS, _STARTS, _ROUNDS = 1024, 16, 12
_MOST_MOVED = 30
#: A mode this many nats of mass below the largest cannot move a result.
_NEGLIGIBLE = 20
#: One within this many counts as a mode of the posterior.
_WEIGHTY = 8


@dataclass(frozen=True, eq=False)
class Modes:
    landscape: Landscape
    #: Rows drawn from the prior.
    prior: Array
    #: Largest first.
    peaks: list[Peak]
    #: False if new modes were still turning up when the search ended.
    complete: bool

    @property
    def weighty(self) -> list[Peak]:
        return _within(self.peaks, _WEIGHTY)

    @property
    def points(self) -> Array:
        """Each peak as the sampler's point."""
        return self.landscape.to_sampler(np.array([peak.row for peak in self.peaks]))[0]


@np.errstate(all="ignore")
def find_modes(
    target: Target, rng: np.random.Generator, known: Array | None = None
) -> Modes | Finding:
    """Or why the posterior has none. ``known`` holds further points to climb from."""
    size = target.program.dimension
    if size > MOST_DIMENSIONS:
        return Finding("dimensions", None, size, {"most": MOST_DIMENSIONS})
    landscape, drawn = Landscape(target), prior_points(target, _PRIOR_DRAWS, rng)
    # On its very bound a censored prior gives a probability, which would pass for a density.
    drawn *= 1 + 1e-14 * rng.choice([-1, 1], drawn.shape)
    known = drawn[:0] if known is None else known
    near_start = target.start + rng.uniform(-1, 1, (16, size))
    first = _first_peak(landscape, np.vstack([target.start, near_start, known, drawn[:64]]))
    if not np.isfinite(first.height):
        return Finding("no density")
    prior, known = np.split(landscape.from_sampler(np.vstack([drawn, known])), [len(drawn)])
    found = _search(landscape, [first], prior, known, rng)
    if not found.peaks[0].rounded or _unbounded(found):
        found = _with_bulk(found, Pilot.sampled(landscape, rng))
        if names := _unbounded(found):
            return Finding("improper", " and ".join(names))
    return found


@np.errstate(all="ignore")
def misses_a_mode(
    modes: Modes,
    changed: Target,
    rng: np.random.Generator,
    is_reached: Callable[[Peak], bool] = lambda peak: True,
) -> bool:
    """Whether a changed density has weight at a mode that these do not lead to, or draws reach."""
    landscape = Landscape(changed, like=modes.landscape)
    ends, heights = climb(landscape, np.array([p.row for p in modes.peaks]), modes.peaks[0].frame)
    moved = zip(modes.peaks, ends, heights, strict=True)
    own = [replace(peak, row=row, height=height) for peak, row, height in moved]
    prior = landscape.from_sampler(prior_points(changed, 8 * _STARTS, rng))
    peaks = _search(landscape, own, prior, prior[:0], rng, rounds=1).peaks
    # Even a light mode moves a probability by more than its error.
    weighty = [p for p in _within(peaks, 1.5 * _WEIGHTY) if p.rounded or p is peaks[0]]
    return not all(peak in own and is_reached(peak) for peak in weighty)


@np.errstate(all="ignore")
def far_modes(target: Target, draws: Array, rng: np.random.Generator) -> Array:
    """Points at other modes of a model too large to search whole, given a chain's draws.

    Only its smallest variables move, from as far out as a whole search would start.
    """
    landscape, sizes = Landscape(target), list(target.program.sizes.values())
    free = np.argsort(np.repeat(sizes, sizes), kind="stable")[:_MOST_MOVED]
    rows = landscape.from_sampler(draws)
    section, frame = Section(landscape, rows[-1], free), np.diag(rows[:, free].std(0) + 1e-12)
    here = Peak(rows[-1, free], np.inf, frame)
    starts = [here.row, *(_scattered(here, rng) for _ in range(3))]
    ends, heights = climb(section, np.vstack(starts), frame)
    here = Peak(ends[0], np.inf, 5 * frame)
    others = ~here.holds(ends, heights) & (heights > heights[0] - _NEGLIGIBLE)
    highest = ends[np.argsort(-np.where(others, heights, -np.inf))[: min(others.sum(), 1)]]
    return landscape.to_sampler(section.whole(highest))[0] if len(highest) else draws[:0]


def _unbounded(modes: Modes) -> list[str]:
    peaks = modes.peaks if may_be_improper(modes.landscape.target) else []
    return next(filter(None, (unbounded_variables(modes.landscape, peak) for peak in peaks)), [])


def _first_peak(landscape: Landscape, points: Array) -> Peak:
    """Climb from the highest of the sampler's points, and settle the coordinates there."""
    rows = landscape.from_sampler(points)
    row = rows[landscape.log_density(rows).argmax()]
    peak = summit(landscape, row, _small_frame(row))
    if landscape.hierarchy.present or landscape.angles.size:
        point = landscape.to_sampler(peak.row[None])[0]
        landscape.recentre(point[0])
        row = landscape.from_sampler(point)[0]
        peak = summit(landscape, row, _small_frame(row))
    return peak


def _search(
    landscape: Landscape,
    peaks: list[Peak],
    prior: Array,
    known: Array,
    rng: np.random.Generator,
    rounds: int = _ROUNDS,
) -> Modes:
    """Add to these peaks, and go on while some mode was reached just once."""
    heights = landscape.log_density(prior)
    best_first = prior[np.argsort(-heights)[: np.isfinite(heights).sum()]]
    visits = dict.fromkeys(peaks, 0)
    for round_ in range(rounds):
        starts = [
            best_first[round_ * _STARTS : (round_ + 1) * _STARTS],
            prior[rng.integers(len(prior), size=_STARTS)],
            _scattered(_largest_first(visits)[0], rng),
            *([] if round_ else [known, _mirrored(_largest_first(visits)[0])]),
        ]
        peaks = _largest_first(visits)
        ends, end_heights = climb(landscape, np.vstack(starts), peaks[0].frame, peaks[:3])
        _assign(landscape, ends, end_heights, visits)
        peaks = _largest_first(visits)
        # One mode reached just once suggests others not reached at all (Good and Turing).
        weighty = _within(peaks, _WEIGHTY)
        # Climbs that end along an edge stop at many places, which are all one mode.
        weighty = [peak for peak in weighty if peak.rounded or peak is peaks[0]]
        complete = len(weighty) <= 1 or min(visits[peak] for peak in weighty) > 2
        if complete or len(peaks) > MOST_MODES:
            break
    complete = complete or (len(weighty) <= 3 and len(peaks) <= MOST_MODES)
    return Modes(landscape, prior, peaks[:MOST_MODES], complete and len(weighty) <= MOST_MODES)


def _with_bulk(modes: Modes, sampled: Pilot) -> Modes:
    """Where every climb ran down a funnel's neck, put the bulk that a sampler found first."""
    size = sampled.rows.shape[1]
    if len(sampled.rows) < 10 * size:
        return modes
    centre = sampled.rows.mean(0)
    frame = np.linalg.qr((sampled.rows - centre) / np.sqrt(len(sampled.rows)), mode="r").T
    bulk = Peak(centre, sampled.heights.mean() + size / 2, frame)
    if not bulk.log_mass > modes.peaks[0].log_mass + _WEIGHTY:
        return modes
    others = [p for p in modes.peaks if p.rounded and p.log_mass > bulk.log_mass - _NEGLIGIBLE]
    return replace(modes, peaks=[bulk, *others], complete=True)


def _small_frame(row: Array) -> Array:
    return np.diag(1e-3 * (abs(row) + 1e-3))


def _scattered(peak: Peak, rng: np.random.Generator) -> Array:
    """Starts from 3 to 1,000 sds away, in opposite pairs: a flat prior has no draws to offer."""
    offsets = rng.standard_normal((_STARTS // 2, len(peak.row))) @ peak.frame.T
    offsets *= np.geomspace(3, 1000, _STARTS // 2)[:, None]
    return np.vstack([peak.row + offsets, peak.row - offsets])


def _mirrored(peak: Peak) -> Array:
    """With one coordinate's sign changed, or all: a square or a product hides a sign."""
    signs = 1 - 2 * np.vstack([np.eye(len(peak.row))[:_MOST_MOVED], np.ones(len(peak.row))])
    return signs * peak.row


def _largest_first(visits: dict[Peak, int]) -> list[Peak]:
    return _within(sorted(visits, key=lambda peak: -peak.log_mass), _NEGLIGIBLE)


def _within(peaks: list[Peak], nats: float) -> list[Peak]:
    """Of the first one's mass."""
    return [peak for peak in peaks if peak.log_mass >= peaks[0].log_mass - nats]


def _assign(landscape: Landscape, ends: Array, heights: Array, visits: dict[Peak, int]) -> None:
    """Count each end as a visit to a known peak, or to a new one."""
    top = max(heights.max(), *(peak.height for peak in visits))
    # A lower mode can make up for its height by its width, in every dimension.
    high_enough = heights > top - 2 * _NEGLIGIBLE - 5 * landscape.dimension
    order = np.argsort(-heights)[: high_enough.sum()]
    ends, heights = ends[order], heights[order]
    for peak in visits:
        near = peak.holds(ends, heights)
        visits[peak] += int(near.sum())
        ends, heights = ends[~near], heights[~near]
    while len(ends):
        found = summit(landscape, ends[0], _small_frame(ends[0]))
        peak = next((each for each in visits if _are_one(each, found)), found)
        near = peak.holds(ends, heights)
        near[0] = True
        visits[peak] = visits.get(peak, 0) + int(near.sum())
        ends, heights = ends[~near], heights[~near]


def _are_one(one: Peak, other: Peak) -> bool:
    pairs = ((one, other), (other, one))
    return all(first.holds(second.row[None], -np.inf)[0] for first, second in pairs)
