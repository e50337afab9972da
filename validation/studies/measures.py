"""Merge each point's moments, and turn them into rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from validation.studies.estimates import EXACT, FREQUENTIST, MEAN
from validation.studies.moments import RunningMoments
from validation.studies.row import Row

#: Source, parameter, method and what was recorded.
type Key = tuple[str, str, str, str]

_MEASURES = {
    "error": {
        "bias": RunningMoments.average,
        "variance": RunningMoments.variance,
        "mse": RunningMoments.mean_square,
    },
    "coverage": {"coverage": RunningMoments.proportion},
    "acceptance": {"acceptance": RunningMoments.proportion},
    "width": {"width": RunningMoments.average},
    "difference": {
        "difference": RunningMoments.average,
        "squared difference": RunningMoments.mean_square,
    },
}
_COMPARED = (MEAN, FREQUENTIST)
_NONE = (float("nan"), float("nan"))


class Totals:
    """The blocks' records, merged point by point."""

    def __init__(self, points: int) -> None:
        self.moments = [defaultdict[Key, RunningMoments](RunningMoments) for _ in range(points)]
        self.divergent = 0
        self.errors = Counter[str]()

    @np.errstate(all="ignore")
    def add(self, position: int, record: Mapping[str, Any]) -> None:
        for key, moments in record["moments"]:
            self.moments[position][tuple(key)] += RunningMoments(*moments)
        self.divergent += record["divergent"]
        self.errors.update(record["errors"])


def rows(
    prior: str,
    truth: dict[str, float],
    n: int,
    totals: Mapping[Key, RunningMoments],
    exact: Mapping[tuple[str, str, str], float],
) -> Iterator[Row]:
    for (source, label, method, recorded), moments in totals.items():
        enough, dominated = moments.count > 1, _dominated(recorded, moments)
        found = {
            name: measure(moments) if enough else _NONE
            for name, measure in _MEASURES.get(recorded, {}).items()
        }
        if recorded == "extra loss":
            ours, usual = (totals[source, label, each, "loss"] for each in _COMPARED)
            found["mse ratio"] = _ratio(ours, usual, moments) if enough and usual.mean else _NONE
            dominated = any(
                _dominated("error", totals[source, label, k, "error"]) for k in _COMPARED
            )
        for name, (estimate, mcse) in found.items():
            yield Row(
                prior=prior,
                truth=truth,
                n=n,
                source=source,
                parameter=label,
                method=method,
                measure=name,
                estimate=estimate,
                mcse=mcse,
                closed_form=exact.get((label, method, name))
                if enough and source == EXACT
                else None,
                replicates=moments.count,
                dominated=dominated,
            )


def _dominated(recorded: str, moments: RunningMoments) -> bool:
    # An estimate that never moved owes all its spread to data too rare to have turned up.
    unseen = recorded == "error" and moments.constant
    return unseen or (recorded not in ("coverage", "acceptance") and moments.dominated)


def _ratio(
    top: RunningMoments, bottom: RunningMoments, difference: RunningMoments
) -> tuple[float, float]:
    """Of two paired means, by the delta method."""
    ratio = top.mean / bottom.mean
    spread = (1 - ratio) * (top.m2 - ratio * bottom.m2) + ratio * difference.m2
    return ratio, top.standard_error(spread) / bottom.mean
