"""The chance that a trial succeeds: its boundary, summed over the outcomes of its arms."""

from collections.abc import Callable, Mapping

import numpy as np

from conjugate import Family, UndefinedError
from conjugate.arrays import Array
from conjugate.distributions import Distribution
from conjugate.distributions.quadrature import panels
from conjugate.distributions.scales import parts
from validation.trials.arm import Arm
from validation.trials.boundary import Boundary

MOST_OUTCOMES = 1_200_000
_NUMBERS_AT_ONCE = 2_000_000
_ACCURACY = 1e-6
_MOST_PANELS_TO_AN_SD = 1024

#: True values, or a belief about them.
type Truth = Array | Family
#: P(outcome > edge), for some rows of true values and a column for each edge.
type _Tails = Callable[[Array, Array], Array]


@np.errstate(all="ignore")
def chance_of_success(boundary: Boundary, truths: Mapping[str, Truth]) -> Array:
    """True values broadcast against each other, and a belief is averaged over."""
    lead, other = boundary.lead, boundary.other
    of_lead, of_other = truths[lead.name], truths[other.name] if other else 0.0
    values = [0.0 if isinstance(truth, Family) else truth for truth in (of_lead, of_other)]
    leads, others = np.broadcast_arrays(*values)
    shape, leads, others = leads.shape, leads.ravel(), others.ravel()
    if not isinstance(of_lead, Family):
        of_lead = None
    if not isinstance(of_other, Family):
        of_other = None

    def at_fineness(wanted: Array, fineness: int) -> Array:
        """A few of the lead arm's values at a time, as each may need a table of its counts."""
        chances, order = np.empty(len(wanted)), np.argsort(leads[wanted])
        widest = np.max(lead.sampling(leads).std()) if lead.discrete else 0
        rank = np.cumsum(np.diff(leads[wanted][order], prepend=np.nan) != 0)
        batch = rank // max(1, _NUMBERS_AT_ONCE // int(16 * widest + 50))
        for places in np.split(order, np.flatnonzero(np.diff(batch)) + 1):
            rows = wanted[places]
            pair = (of_lead, leads[rows]), (of_other, others[rows])
            chances[places] = _summed(boundary, *pair, fineness)
        return chances

    chances, unsettled, fineness = np.full(len(leads), np.inf), np.arange(len(leads)), 1
    is_integral = other is not None and other.size and not other.discrete
    while len(unsettled) and fineness <= _MOST_PANELS_TO_AN_SD:
        coarser = chances[unsettled]
        chances[unsettled] = at_fineness(unsettled, fineness)
        if not is_integral:
            break
        unsettled, fineness = unsettled[abs(chances[unsettled] - coarser) > _ACCURACY], 2 * fineness
    return chances.clip(0, 1).reshape(shape)[()]


def _summed(
    boundary: Boundary,
    of_lead: tuple[Family | None, Array],
    of_other: tuple[Family | None, Array],
    fineness: int,
) -> Array:
    """Each arm comes with a belief or else None, and its true values."""
    lead_values, lead_rows = np.unique(of_lead[1], return_inverse=True)
    other_values, other_rows = np.unique(of_other[1], return_inverse=True)
    tails = _tails(boundary.lead, of_lead[0], lead_values, tabulate=boundary.other is not None)
    groups = np.split(np.argsort(other_rows), np.cumsum(np.bincount(other_rows))[:-1])
    chances, waiting, count = np.empty(len(lead_rows)), [], 0
    for index, rows in enumerate(groups):
        outcomes, weights = _outcomes(boundary, of_other[0], other_values[index], fineness)
        waiting.append((rows, outcomes, weights))
        count += len(outcomes)
        if count < _NUMBERS_AT_ONCE and index + 1 < len(groups):
            continue
        # The boundary is far cheaper to find for many outcomes at once.
        boundary.region(np.unique(np.concatenate([each[1] for each in waiting])))
        for rows, outcomes, weights in waiting:
            low, high = boundary.region(outcomes)
            before = np.minimum(low - boundary.lead.discrete, high)
            for part in np.array_split(rows, 1 + len(rows) * len(low) // _NUMBERS_AT_ONCE):
                inside = tails(lead_rows[part], before)
                if np.any(high < boundary.lead.outcome_range[1]):
                    inside = inside - tails(lead_rows[part], high)
                chances[part] = inside @ weights
        waiting, count = [], 0
    return chances


def _tails(arm: Arm, belief: Family | None, values: Array, *, tabulate: bool) -> _Tails:
    if belief and not (tabulate and arm.discrete):
        predicted = arm.predicted(belief)
        return lambda rows, edges: predicted.sf(edges[None, :])
    if not (tabulate and arm.discrete):
        return lambda rows, edges: arm.sampling(values[rows, None]).sf(edges)
    counts, masses = _counts(arm, belief, values[:, None])
    counts, masses = np.atleast_2d(counts, masses)
    from_here_up = np.pad(masses[:, ::-1].cumsum(1)[:, ::-1], [(0, 0), (0, 1)])

    def looked_up(rows: Array, edges: Array) -> Array:
        columns = np.clip(edges + 1 - counts[rows, :1], 0, masses.shape[1])
        return from_here_up[rows[:, None], columns.astype(int)]

    return looked_up


def _counts(arm: Arm, belief: Family | None, truth: Array) -> tuple[Array, Array]:
    """Every count that matters, along the last axis, and its probability."""
    top = arm.outcome_range[1]
    if belief:
        outcome = arm.predicted(belief)
        low, high = (0, top) if np.isfinite(top) else (outcome.ppf(1e-10), outcome.isf(1e-10))
    else:
        outcome = arm.sampling(truth)
        reach = 8 * outcome.std() + 20
        low = np.maximum(np.floor(outcome.mean() - reach), 0)
        high = np.minimum(np.ceil(outcome.mean() + reach), top)
    if (length := np.max(high - low) + 1) > MOST_OUTCOMES:
        raise UndefinedError(
            f"arm {arm.name!r} could have {length:,.0f} different outcomes, and the limit is "
            f"{MOST_OUTCOMES:,}" + ("; state a narrower belief" if belief else "")
        )
    counts = low + np.arange(length)
    return counts, outcome.pdf(counts)


def _outcomes(
    boundary: Boundary, belief: Family | None, truth: float, fineness: int
) -> tuple[Array, Array]:
    """The other arm's outcomes and their probabilities."""
    arm = boundary.other
    if arm is None or not arm.size:
        return np.zeros(1), np.ones(1)
    if arm.discrete:
        counts, masses = _counts(arm, belief, truth)
        return counts[masses > 1e-20], masses[masses > 1e-20]
    outcome = arm.predicted(belief) if belief else arm.sampling(truth)
    cuts = np.concatenate([_lattice(part, fineness) for _, part in parts(outcome)])
    limits = np.sort(boundary.other_limits).clip(cuts.min(), cuts.max())
    means, widths = panels(np.union1d(cuts, limits), 5)
    return means, widths * outcome.pdf(means)


def _lattice(outcome: Distribution, fineness: int) -> Array:
    """Multiples of a power of two, so that nearby true values share their nodes."""
    step = 2 ** np.floor(np.log2(1.5 * outcome.std() / fineness))
    low, high = outcome.ppf(1e-11) / step, outcome.isf(1e-11) / step
    return step * np.arange(np.floor(low), np.ceil(high) + 1)
