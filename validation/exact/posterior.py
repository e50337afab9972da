"""The exact posterior as a result: its marginals, its groups and their differences."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from conjugate import Family
from conjugate.arrays import Array
from validation.core.results import Result
from validation.core.summaries import Difference, Group, Posteriors
from validation.exact.curves import bulk_curve, learning_curves
from validation.exact.marginals import marginals, one_probability
from validation.exact.observed import Observed, observe, observe_groups, outcome_name
from validation.text import posteriors

_MOST_DRAWN = 12
_MOST_PAIRED_GROUPS = 6


@dataclass(frozen=True, repr=False)
class PosteriorSummary(Result, Posteriors):
    """The result of ``conjucheck posterior``."""

    def describe(self) -> str:
        return posteriors.describe(self)


def summarise_posterior(
    prior: Family,
    y: Array = None,
    *,
    summary: Mapping[str, Any] | None = None,
    by: Array = None,
    names: Mapping[str, str] | None = None,
    level: float = 0.95,
    outcome: str | None = None,
    **design: Array,
) -> PosteriorSummary:
    """``by`` has a group's label for each row, and ``design`` is as for ``prior.update``."""
    observed, groups = observe(prior, y, summary, design), observe_groups(prior, y, by, design)
    compared = list(prior.parameters[0].entries)
    level = one_probability("level", level)
    found = posteriors_of(prior, observed, groups, names or {}, compared, level)
    return PosteriorSummary(**vars(replace(found, outcome=outcome or outcome_name(y))))


def posteriors_of(
    prior: Family,
    observed: Observed,
    groups: Mapping[str, Observed],
    names: Mapping[str, str],
    compared: list[str],
    level: float,
) -> Posteriors:
    """``compared`` lists the labels whose differences between groups are wanted."""
    posterior = prior.absorb(observed.statistics)
    each = {name: prior.absorb(group.statistics) for name, group in groups.items()}
    with np.errstate(all="ignore"):
        estimates = prior.by_label(prior.estimate(observed.statistics)) if observed.n else {}
    pairs = list(combinations(each, 2))
    if len(each) > _MOST_PAIRED_GROUPS:
        pairs = pairs[: len(each) - 1]
    return Posteriors(
        n=observed.n,
        unit=prior.unit,
        level=level,
        prior_call=repr(prior),
        posterior_call=repr(posterior),
        posterior=marginals(posterior, level),
        names=dict(names),
        groups={
            name: Group(
                groups[name].n,
                repr(own),
                marginals(own, level),
                {label: bulk_curve(own, label) for label in compared[:_MOST_DRAWN]},
            )
            for name, own in each.items()
        },
        differences=tuple(
            _difference(each, label, b, a, level) for label in compared for a, b in pairs
        ),
        curves={
            label: learning_curves(prior, posterior, label, estimates.get(label))
            for label in posterior.labels[:_MOST_DRAWN]
        },
    )


def _difference(
    each: Mapping[str, Family], label: str, first: str, second: str, level: float
) -> Difference:
    gap = each[first].minus(each[second], label)
    low, high = map(float, gap.interval(level))
    return Difference(
        label, first, second, float(gap.mean()), float(gap.std()), (low, high), float(gap.sf(0.0))
    )
