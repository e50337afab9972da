"""Find a prior's bound that cuts off the data, which no power of that prior can show.

The posterior then piles up against the bound, and the likelihood goes on rising beyond it. The
other variables follow as they do in the posterior. Averaged over draws, the rise in the log
likelihood cannot exceed that in the log marginal likelihood (Jensen), so it raises no false alarm.
"""

from collections.abc import Iterator

import numpy as np

from conjugate.arrays import Array
from mcmc_models.priors.prior import Role
from validation.core.prior_answers import CutOff
from validation.priors.models.inquiry import Inquiry

#: A normal posterior with its mode on the bound has a skewness of 1.
_PILED = 0.9
#: In nats. A normal likelihood rises by this much to a peak 2 sds beyond the bound.
_RISE = 2.0
_DRAWS, _MOST_ENTRIES = 100, 20
_DISTANCES = 2.0 ** np.arange(0, 13, 0.5)


def cut_offs(inquiry: Inquiry) -> tuple[CutOff, ...]:
    """The worst first."""
    piled = sorted(_piled(inquiry), key=lambda each: -abs(each[0]))[:_MOST_ENTRIES]
    found = [_beyond(inquiry, name, index, -np.sign(skew)) for skew, name, index in piled]
    return tuple(sorted(filter(None, found), key=lambda each: -each.log_ratio))


def _piled(inquiry: Inquiry) -> Iterator[tuple[float, str, int]]:
    for name, prior in inquiry.model.priors.items():
        if prior.role in (Role.PRIOR, Role.FLAT):
            for index, column in enumerate(inquiry.columns(name)):
                skew = np.mean((column - column.mean()) ** 3) / column.std() ** 3
                if abs(skew) > _PILED:
                    yield float(skew), name, index


def _beyond(inquiry: Inquiry, name: str, index: int, side: float) -> CutOff | None:
    model, pool = inquiry.model, inquiry.pool
    own = inquiry.columns(name)[index].ravel()
    chosen = np.linspace(0, own.size - 1, _DRAWS).astype(int)
    edge = side * np.max(side * own)
    places = edge + side * own.std() * _DISTANCES
    walls = [name, *(key for key, prior in model.priors.items() if prior.role is Role.POTENTIAL)]

    def moved(values: Array, follow: bool) -> dict[str, Array]:
        """The chosen draws, with the entry at each row of values in turn."""
        rows = {}
        for key in model.program.sizes:
            drawn = pool.values(pool.even, key)
            is_moved = follow and drawn.dtype.kind == "f"
            slope = is_moved * np.tensordot(own - own.mean(), drawn, 1) / (own.size * own.var())
            shifted = drawn[chosen] + np.multiply.outer(values - own[chosen], slope)
            rows[key] = shifted.reshape(values.size, *drawn.shape[1:])
        rows[name].reshape(values.size, -1)[:, index] = values.ravel()
        return rows

    here = model.terms.total(moved(own[chosen], False), walls).mean()
    best, at = _RISE, None
    for follow in (False, True):
        rows = moved(np.repeat(places[:, None], _DRAWS, axis=1), follow)
        rises = model.terms.total(rows, walls).reshape(-1, _DRAWS).mean(1) - here
        allowed = np.isfinite(model.terms.total(rows, set(model.terms.names) - {*walls}))
        allowed &= np.isfinite(model.terms.target.unconstrain(rows)).all(1)
        rises[allowed.reshape(-1, _DRAWS).mean(1) > 0.5] = -np.inf
        if rises.max() > best:
            best, at = rises.max(), places[rises.argmax()]
    if at is None:
        return None
    return CutOff(inquiry.entries[name][index].label, float(edge), float(at), float(best))
