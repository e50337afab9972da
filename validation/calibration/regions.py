"""Where in the prior the trouble lies: the one cut of one parameter that best sets it apart."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from conjugate.arrays import Array
from validation.calibration import uniformity
from validation.calibration.ledger import Ledger
from validation.calibration.result import Region

_CUTS = np.r_[0.01, 0.025, np.arange(1, 20) / 20, 0.975, 0.99]
#: The chance of naming a region where the trouble is spread evenly, by Bonferroni's bound.
_FALSE_ALARM = 1e-4
#: The trouble inside must be this many times that outside, or its absence this much rarer.
_CONTRAST = 2


@dataclass(frozen=True, eq=False)
class _Cut:
    label: str
    relation: str
    threshold: float
    #: For each replicate.
    inside: Array
    known: Array


def chain_regions(ledger: Ledger, labels: Sequence[str]) -> list[Region]:
    found: dict[str, Region] = {}
    for trouble in ("raised", "diverged", "slow", "retried"):
        flags = ledger.flags[trouble]
        if trouble == "retried" and "diverged" in found:
            continue
        if cut := _best_cut(ledger.marks["truth"], labels, flags):
            inside, outside = flags[cut.inside].mean(), flags[cut.known & ~cut.inside].mean()
            if inside > _CONTRAST * outside or 1 - outside > _CONTRAST * (1 - inside):
                found[trouble] = _region(trouble, None, cut, inside, outside)
    return list(found.values())


def rank_region(ledger: Ledger, labels: Sequence[str], column: int, quantity: str) -> list[Region]:
    """Cut by the posterior's median: given the truth, even right ranks would not be uniform."""
    ranks, found = ledger.ranks[:, column], []
    outer = abs(ranks - 0.5) > 0.3
    for flags in (ranks < 0.5, ranks > 0.5, outer, ~outer):
        if cut := _best_cut(ledger.marks["medians"], labels, flags):
            inside, outside = _error(ranks[cut.inside]), _error(ranks[cut.known & ~cut.inside])
            if inside > _CONTRAST * outside:
                found.append(_region("miscalibrated", quantity, cut, inside, outside))
    return sorted(found, key=lambda region: region.outside - region.inside)[:1]


def _error(ranks: Array) -> float:
    return float(abs(uniformity.counts_below(ranks) / len(ranks) - uniformity.GRID).max())


def _region(trouble: str, quantity: str | None, cut: _Cut, inside: float, outside: float) -> Region:
    return Region(
        trouble, quantity, cut.label, cut.relation, cut.threshold, float(inside), float(outside)
    )


def _best_cut(values: Array, labels: Sequence[str], flags: Array) -> _Cut | None:
    """By the likelihood ratio of two rates to one. The flags are the more frequent inside."""
    known = np.isfinite(values).all(1)
    if not flags[known].any() or flags[known].all():
        return None
    columns = dict(zip(labels, values.T, strict=True))
    columns |= {f"|{k}|": abs(v) for k, v in columns.items() if v[known].min() < 0 < v[known].max()}
    best, least = None, special.ndtri(_FALSE_ALARM / (8 * len(columns) * len(_CUTS))) ** 2 / 2
    for label, column in columns.items():
        sorted_values = np.sort(column[known])
        for share in _CUTS:
            threshold = _rounded(sorted_values, int(share * len(sorted_values)))
            below = known & (column < threshold)
            gain = _fit(flags[below]) + _fit(flags[known & ~below]) - _fit(flags[known])
            if gain > least:
                least = gain
                if flags[below].mean() > flags[known].mean():
                    best = _Cut(label, "<", threshold, below, known)
                else:
                    best = _Cut(label, "≥", threshold, known & ~below, known)
    return best


def _fit(flags: Array) -> float:
    counts = np.array([flags.sum(), (~flags).sum()])
    return float(special.xlogy(counts, counts / max(len(flags), 1)).sum())


def _rounded(sorted_values: Array, position: int) -> float:
    """The value there, in as few digits as keep it within 1% of the values."""
    slack = max(len(sorted_values) // 100, 1)
    low = sorted_values[max(position - slack, 0)]
    high = sorted_values[min(position + slack, len(sorted_values) - 1)]
    shortened = (float(f"{sorted_values[position]:.{digits}g}") for digits in range(1, 18))
    return next(value for value in shortened if low <= value <= high)
