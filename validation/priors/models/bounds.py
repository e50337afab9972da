"""Find a prior's bound that cuts off the data, which no power of that prior can show.

The posterior then reaches the bound, and the likelihood goes on rising beyond it. The other
variables follow as they do in the posterior, and scales may shrink. Averaged over draws, the rise
in the log likelihood cannot exceed that in the log marginal likelihood (Jensen), so it raises no
false alarm.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from conjugate.arrays import Array
from mcmc_models.priors.prior import Role
from mcmc_models.priors.terms import Rows
from validation.core.prior_answers import CutOff
from validation.priors.models.inquiry import Inquiry

#: In nats. A normal likelihood rises by this much to a peak 2 sds beyond the bound.
_RISE = 2.0
_DRAWS, _MOST_EDGES = 64, 40
#: In posterior sds.
_DISTANCES = 2.0 ** np.arange(-1, 13, 0.5)
_SHRINKAGES = 2.0 ** -np.arange(1, 11)


@dataclass(frozen=True, eq=False)
class _Edge:
    """One end of the posterior of an entry, or of the difference of two."""

    label: str
    #: The variables whose own densities may end there.
    names: tuple[str, ...]
    values: Array
    side: int
    #: Of an entry, which can be moved alone.
    index: int | None = None

    @property
    def end(self) -> float:
        return float(self.side * np.max(self.side * self.values))

    @property
    def gap(self) -> float:
        """From the mean, in sds. The smaller it is, the more the posterior piles up there."""
        return float(abs(self.end - self.values.mean()) / self.values.std())


def cut_offs(inquiry: Inquiry) -> tuple[CutOff, ...]:
    """The worst first."""
    # With no bound in the way, the furthest of thousands of draws lies further out than this.
    edges = sorted((each for each in _edges(inquiry) if each.gap < 3), key=lambda each: each.gap)
    found = [_beyond(inquiry, edge) for edge in edges[:_MOST_EDGES]]
    return tuple(sorted(filter(None, found), key=lambda each: -each.log_ratio))


def _edges(inquiry: Inquiry) -> Iterator[_Edge]:
    tied = []
    for name, prior in inquiry.model.priors.items():
        if prior.role in (Role.POTENTIAL, Role.PREDICTION):
            continue
        columns = inquiry.columns(name).reshape(prior.size, -1)
        for index, (entry, column) in enumerate(zip(inquiry.entries[name], columns, strict=True)):
            yield from (_Edge(entry.label, (name,), column, side, index) for side in (-1, 1))
            tied += [(entry.label, name, column)] * prior.reshaped
    # An ordering or a Potential may bound a difference, and neither of its entries.
    for (one, first, x), (other, second, y) in combinations(tied[:_MOST_EDGES], 2):
        yield from (_Edge(f"{other} - {one}", (first, second), y - x, side) for side in (-1, 1))


def _beyond(inquiry: Inquiry, edge: _Edge) -> CutOff | None:
    model, pool, own = inquiry.model, inquiry.pool, edge.values
    terms, drawn = model.terms, {key: pool.values(pool.even, key) for key in model.program.sizes}
    chosen = np.linspace(0, own.size - 1, _DRAWS).astype(int)
    walls = {*edge.names, *(key for key, p in model.priors.items() if p.role is Role.POTENTIAL)}
    unit = own.std() if (own % 1).any() else 2.0

    def moved(places: Array, follow: bool, draws: Array = chosen) -> Rows:
        """These draws, at each place in turn."""
        rows = {}
        for key, values in drawn.items():
            slope = np.tensordot(own - own.mean(), values, 1) / (own.size * own.var())
            # So far out, a slope that is only noise would carry its variable off.
            slope = slope * (abs(slope) * own.std() * own.size**0.5 > 5 * values.std(0))
            steps = (places[:, None] - own[draws]) * (follow and values.dtype.kind == "f")
            rows[key] = (values[draws] + np.multiply.outer(steps, slope)).reshape(-1, *slope.shape)
        if edge.index is not None:
            entries = rows[edge.names[0]].reshape(len(places), len(draws), -1)
            entries[..., edge.index] = places[:, None]
        return rows

    def log_likelihood(rows: Rows) -> Array:
        return terms.total(rows, walls).reshape(-1, _DRAWS).mean(1)

    places = edge.end + edge.side * unit * _DISTANCES
    first = moved(places[:1], edge.index is None, chosen[:4])
    is_allowed = np.isfinite(terms.total(first, set(terms.names) - walls))
    is_allowed &= np.isfinite(terms.target.unconstrain(first)).all(1)
    if is_allowed.any() or np.isinf(terms.total(first, walls)).all():
        return None
    ways = [True] if edge.index is None else [False, True]
    heights = np.array([log_likelihood(moved(places, follow)) for follow in ways])
    way, place = np.unravel_index(heights.argmax(), heights.shape)
    best, rows = heights.max(), moved(places[place, None], ways[way])
    # A scale grows to absorb a misfit, and beyond the bound it need not.
    for key in (
        key for key, v in drawn.items() if v.ndim == 1 and v.min() > 0 and key not in walls
    ):
        shrunk = {k: np.concatenate([v] * len(_SHRINKAGES)) for k, v in rows.items()}
        shrunk[key] = shrunk[key] * np.repeat(_SHRINKAGES, _DRAWS)
        best = max(best, (log_likelihood(shrunk) + np.log(_SHRINKAGES)).max())
    rise = best - log_likelihood({key: values[chosen] for key, values in drawn.items()})[0]
    return CutOff(edge.label, edge.end, float(places[place]), float(rise)) if rise > _RISE else None
