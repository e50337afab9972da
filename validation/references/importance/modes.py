"""Search for every mode, from the model's own start and from the prior's draws."""

from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array
from validation.references.importance.climbing import Peak, climb, summit
from validation.references.importance.landscape import Landscape
from validation.references.importance.pilot import Pilot

MOST_MODES = 32
_STARTS, _ROUNDS = 16, 12
#: A mode this many nats of mass below the largest cannot move a result.
_NEGLIGIBLE = 20
#: One within this many counts as a mode of the posterior.
_WEIGHTY = 8


@dataclass(frozen=True)
class Search:
    #: Largest first.
    peaks: list[Peak]
    #: False if new modes were still turning up when the search ended.
    complete: bool

    @property
    def modes(self) -> int:
        return sum(peak.log_mass > self.peaks[0].log_mass - _WEIGHTY for peak in self.peaks)


def first_peak(landscape: Landscape, points: Array) -> Peak:
    """Climb from the highest of the sampler's points, and centre the hierarchies there."""
    rows = landscape.hierarchy.from_sampler(points)
    row = rows[landscape.log_density(rows).argmax()]
    peak = summit(landscape, row, _small_frame(row))
    if landscape.hierarchy.present:
        point = landscape.hierarchy.to_sampler(peak.row[None])[0]
        landscape.recentre(peak.row)
        row = landscape.hierarchy.from_sampler(point)[0]
        peak = summit(landscape, row, _small_frame(row))
    return peak


def find_modes(landscape: Landscape, first: Peak, prior: Array, rng: np.random.Generator) -> Search:
    """``prior`` holds rows drawn from the prior. Go on while some mode was reached just once."""
    heights = landscape.log_density(prior)
    best_first = prior[np.argsort(-heights)[: np.isfinite(heights).sum()]]
    visits = {first: 0}
    for round_ in range(_ROUNDS):
        starts = [
            best_first[round_ * _STARTS : (round_ + 1) * _STARTS],
            prior[rng.integers(len(prior), size=_STARTS)],
            _scattered(_largest_first(visits)[0], rng),
        ]
        ends, end_heights = climb(landscape, np.vstack(starts), _largest_first(visits)[0].frame)
        _assign(landscape, ends, end_heights, visits)
        peaks = _largest_first(visits)
        # One mode reached just once suggests others not reached at all (Good and Turing).
        weighty = [peak for peak in peaks if peak.log_mass > peaks[0].log_mass - _WEIGHTY]
        complete = len(weighty) == 1 or min(visits[peak] for peak in weighty) > 2
        if complete or len(peaks) > MOST_MODES:
            break
    complete = complete or (len(weighty) <= 3 and len(peaks) <= MOST_MODES)
    return Search(peaks[:MOST_MODES], complete and len(weighty) <= MOST_MODES)


def with_bulk(search: Search, sampled: Pilot) -> Search:
    """Where every climb ran down a funnel's neck, put the bulk that a sampler found first."""
    size = sampled.rows.shape[1]
    if len(sampled.rows) < 10 * size:
        return search
    centre = sampled.rows.mean(0)
    frame = np.linalg.qr((sampled.rows - centre) / np.sqrt(len(sampled.rows)), mode="r").T
    bulk = Peak(centre, sampled.heights.mean() + size / 2, frame)
    if not bulk.log_mass > search.peaks[0].log_mass + _WEIGHTY:
        return search
    others = [p for p in search.peaks if p.rounded and p.log_mass > bulk.log_mass - _NEGLIGIBLE]
    return Search([bulk, *others], complete=True)


def _small_frame(row: Array) -> Array:
    return np.diag(1e-3 * (abs(row) + 1e-3))


def _scattered(peak: Peak, rng: np.random.Generator) -> Array:
    """Starts from 3 to 1,000 sds away, in opposite pairs: a flat prior has no draws to offer."""
    offsets = rng.standard_normal((_STARTS // 2, len(peak.row))) @ peak.frame.T
    offsets *= np.geomspace(3, 1000, _STARTS // 2)[:, None]
    return np.vstack([peak.row + offsets, peak.row - offsets])


def _largest_first(visits: dict[Peak, int]) -> list[Peak]:
    ordered = sorted(visits, key=lambda peak: -peak.log_mass)
    return [peak for peak in ordered if peak.log_mass >= ordered[0].log_mass - _NEGLIGIBLE]


def _assign(landscape: Landscape, ends: Array, heights: Array, visits: dict[Peak, int]) -> None:
    """Count each end as a visit to a known peak, or to a new one."""
    top = max(heights.max(), *(peak.height for peak in visits))
    # A lower mode can make up for its height by its width, in every dimension.
    high_enough = heights > top - 2 * _NEGLIGIBLE - 5 * landscape.dimension
    ends = ends[high_enough][np.argsort(-heights[high_enough])]
    for peak in visits:
        near = peak.holds(ends)
        visits[peak] += int(near.sum())
        ends = ends[~near]
    while len(ends):
        found = summit(landscape, ends[0], _small_frame(ends[0]))
        known = (p for p in visits if p.holds(found.row[None]) and found.holds(p.row[None]))
        peak = next(known, found)
        near = peak.holds(ends)
        near[0] = True
        visits[peak] = visits.get(peak, 0) + int(near.sum())
        ends = ends[~near]
