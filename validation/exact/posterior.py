"""The exact posterior as a result: its marginals, its groups and their differences."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from conjugate import Family, InputError
from conjugate.arrays import Array
from conjugate.distributions import contrast
from conjugate.distributions.best import Best, best_of
from conjugate.distributions.scales import Scale
from validation.core.results import Result
from validation.core.summaries import Difference, Group, MarginalSummary, Posteriors
from validation.exact.curves import bulk_curve, learning_curves
from validation.exact.marginals import marginals, one_probability, summarise
from validation.exact.observed import Observed, observe, observe_groups, outcome_name
from validation.text import posteriors

_MOST_DRAWN = 12
_MOST_PAIRED_GROUPS = 6


@dataclass(frozen=True, repr=False)
class PosteriorSummary(Result, Posteriors):
    """The result of ``conjucheck posterior``."""

    #: The posterior as PyMC or Stan code, if that was asked for.
    code: str | None = None

    def describe(self) -> str:
        return "\n\n".join(filter(None, [posteriors.describe(self), self.code])).rstrip()


def summarise_posterior(
    prior: Family,
    y: Array = None,
    *,
    summary: Mapping[str, Any] | None = None,
    by: Array = None,
    names: Mapping[str, str] | None = None,
    level: float = 0.95,
    outcome: str | None = None,
    ratio: bool = False,
    code: str | None = None,
    **design: Array,
) -> PosteriorSummary:
    """``by`` has a group's label for each row, and ``design`` is as for ``prior.update``."""
    observed, groups = observe(prior, y, summary, design), observe_groups(prior, y, by, design)
    observed = replace(observed, of_a_ratio=ratio or observed.of_a_ratio)
    compared = list(prior.parameters[0].entries)
    level = one_probability("level", level)
    found = posteriors_of(prior, observed, groups, names or {}, compared, level)
    if code and groups:
        raise InputError("code is written for one posterior; leave out the groups")
    written = prior.absorb(observed.statistics).to_code(code) if code else None
    return PosteriorSummary(
        **vars(replace(found, outcome=outcome or outcome_name(y))), code=written
    )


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
    best = Best(np.zeros(0), np.zeros(0))
    if len(each) > 1:
        best = best_of([own.marginal(compared[0]) for own in each.values()])

    def summaries(family: Family) -> dict[str, MarginalSummary]:
        found, label = marginals(family, level), family.labels[0]
        if observed.of_a_ratio:
            found[f"exp({label})"] = summarise(
                contrast.ratio(family.marginal(label), None, Scale.OWN), level
            )
        return found

    return Posteriors(
        n=observed.n,
        unit=prior.unit,
        level=level,
        prior_call=repr(prior),
        posterior_call=repr(posterior),
        posterior=summaries(posterior),
        names=dict(names),
        log_ratios=(prior.labels[0],) if observed.of_a_ratio else (),
        groups={
            name: Group(
                groups[name].n,
                repr(own),
                summaries(own),
                {label: bulk_curve(own, label) for label in compared[:_MOST_DRAWN]},
            )
            for name, own in each.items()
        },
        differences=tuple(
            _difference(each, label, b, a, level) for label in compared for a, b in pairs
        ),
        probability_best=dict(zip(each, best.probability.tolist(), strict=False)),
        expected_loss=dict(zip(each, best.expected_loss.tolist(), strict=False)),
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
