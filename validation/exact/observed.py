"""One data set, given as observations or as a summary, and its split into groups."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from conjugate import Family, InputError
from conjugate.arrays import Array
from conjugate.checks import call
from conjugate.families.estimates import OF_A_RATIO
from conjugate.family import Statistics
from validation.exact.marginals import require_single

_MOST_GROUPS = 50


@dataclass(frozen=True, eq=False)
class Observed:
    statistics: Statistics
    #: The checked arguments of ``update``; empty for a summary.
    data: Mapping[str, Array]
    #: Whether a summary showed the parameter to be the log of a ratio.
    of_a_ratio: bool = False

    @property
    def n(self) -> float:
        n = float(self.statistics.n)
        return int(n) if n.is_integer() else n


def observe(
    prior: Family, y: Array, summary: Mapping[str, Any] | None, design: Mapping[str, Any]
) -> Observed:
    require_single("prior", prior)
    if (y is None) == (summary is None):
        raise InputError("give either the observations or a summary of them")
    if summary is None:
        data = call(prior.observe, (prior.pool(y),), dict(design))
        observed = Observed(prior.statistics(data), data)
    elif design:
        raise InputError(f"a summary has no rows for {', '.join(design)} to describe")
    else:
        statistics = call(prior.summary_statistics, (), dict(summary))
        observed = Observed(statistics, {}, any(key in summary for key in OF_A_RATIO))
    require_single("the posterior", prior.absorb(observed.statistics))
    return observed


def observe_groups(
    prior: Family, y: Array, by: Array, design: Mapping[str, Any]
) -> dict[str, Observed]:
    """One data set for each label in ``by``, in order of first appearance."""
    if by is None:
        return {}
    if y is None:
        raise InputError("a summary cannot be split into groups; give the observations")
    labels = np.asarray(by).astype(np.dtypes.StringDType())
    if labels.shape != np.shape(y)[:1]:
        raise InputError(f"by needs one label for each row of y; its shape is {labels.shape}")
    names = list(dict.fromkeys(labels.tolist()))
    if np.asarray(by).dtype.kind in "fO" and (gaps := {"nan", "None", "<NA>", "NaT"} & set(names)):
        raise InputError(f"by has no label for row {np.argmax(labels == gaps.pop())}; drop it")
    if len(names) > _MOST_GROUPS:
        raise InputError(f"by makes {len(names):,} groups, and the limit is {_MOST_GROUPS}")
    groups = {}
    for name in names:
        rows = labels == name
        own = {k: np.asarray(v)[rows] if np.size(v) > 1 else v for k, v in design.items()}
        try:
            groups[name] = observe(prior, np.asarray(y)[rows], None, own)
        except InputError as error:
            raise InputError(f"in group {name!r}: {error}") from None
    return groups


def outcome_name(y: object) -> str | None:
    """That of a pandas column."""
    name = getattr(y, "name", None)
    return name if isinstance(name, str) else None
