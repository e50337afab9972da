"""The exact posterior as a result: its marginals, its groups and their differences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from conjugate import Family
from conjugate.arrays import Array
from validation.core.results import FIGURE, Result
from validation.exact.curves import Curve, bulk_curve, learning_curves
from validation.exact.marginals import (
    SUMMARY_HEADER,
    Interval,
    MarginalSummary,
    marginals,
)
from validation.exact.observed import Observed, observe, observe_groups
from validation.text import wording

_MOST_DRAWN = 12
_MOST_PAIRED_GROUPS = 6


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str

    def __str__(self) -> str:
        return f"{self.caption}\n{wording.table(self.header, self.rows)}"


def chance(probability: float, cut: float = 0.0) -> str:
    """A probability that rounds neither to certainty, nor onto or across a decision's ``cut``."""
    if probability < 1e-12:
        return "below 1e-12"
    if probability > 0.9999 >= cut:
        return "above 0.9999"
    if probability > 1 - 1e-12:
        return "above 0.999999999999"
    for digits in range(4, 18):
        shown = float(text := f"{probability:#.{digits}g}")
        if shown < 1 and (shown >= cut) == (probability >= cut):
            break
    return text


@dataclass(frozen=True)
class Group:
    n: float
    posterior_call: str
    posterior: dict[str, MarginalSummary]
    curves: dict[str, Curve] = field(metadata=FIGURE, compare=False)


@dataclass(frozen=True)
class Difference:
    """Of one parameter: the first group's minus the second's."""

    label: str
    first: str
    second: str
    mean: float
    sd: float
    interval: Interval
    probability_above_zero: float


@dataclass(frozen=True, repr=False)
class PosteriorSummary(Result):
    n: float
    #: What ``n`` counts.
    unit: str
    prior_call: str
    #: Of all rows together, also where there are groups.
    posterior_call: str
    posterior: dict[str, MarginalSummary]
    #: The column behind each label that has one.
    names: dict[str, str]
    groups: dict[str, Group]
    differences: tuple[Difference, ...]
    curves: dict[str, dict[str, Curve]] = field(metadata=FIGURE, compare=False)

    def named(self, label: str) -> str:
        return f"{label} ({self.names[label]})" if label in self.names else label

    def amount(self, n: float) -> str:
        """``n`` with its unit."""
        size = f"{n:,.0f}" if float(n).is_integer() else wording.number(n, digits=3)
        return f"{size} {_singular(self.unit) if n == 1 else self.unit}"

    def tables(self) -> list[Table]:
        rows = [[self.named(label), *each.cells()] for label, each in self.posterior.items()]
        caption = "Posterior of all rows together" if self.groups else "Posterior"
        tables = [Table(["parameter", *SUMMARY_HEADER], rows, caption)]
        if self.groups:
            rows = [
                [name, f"{group.n:.15g}", self.named(label), *each.cells()]
                for name, group in self.groups.items()
                for label, each in group.posterior.items()
            ]
            caption = "Each group, under its own copy of the prior"
            tables.append(Table(["group", "n", "parameter", *SUMMARY_HEADER], rows, caption))
        if self.differences:
            header = ["difference", "parameter", *SUMMARY_HEADER[:3], "P(difference > 0)"]
            rows = [
                [
                    f"{d.first} − {d.second}",
                    self.named(d.label),
                    *moments(d.mean, d.sd, d.interval),
                    chance(d.probability_above_zero),
                ]
                for d in self.differences
            ]
            tables.append(Table(header, rows, "Differences between groups"))
        return tables

    def calls(self) -> str:
        """The posteriors, to paste back as priors."""
        each = (f"{name}: {group.posterior_call}" for name, group in self.groups.items())
        return "\n".join([self.posterior_call, *each])

    def describe(self) -> str:
        opening = f"Posterior after {self.amount(self.n)}:\n{self.calls()}"
        return "\n\n".join([opening, *map(str, self.tables())])


def _singular(unit: str) -> str:
    noun, space, rest = unit.partition(" ")
    return noun.removesuffix("s") + space + rest


def moments(mean: float, sd: float, interval: Interval) -> list[str]:
    """The cells for a mean, an sd and an interval."""
    return [
        wording.number(mean, (interval[1] - interval[0]) / 4),
        wording.number(sd),
        wording.interval(interval),
    ]


def summarise_posterior(
    prior: Family,
    y: Array = None,
    *,
    summary: Mapping[str, Any] | None = None,
    by: Array = None,
    names: Mapping[str, str] | None = None,
    **design: Array,
) -> PosteriorSummary:
    """``by`` has a group's label for each row, and ``design`` is as for ``prior.update``."""
    observed, groups = observe(prior, y, summary, design), observe_groups(prior, y, by, design)
    return conclude(prior, observed, groups, names or {}, list(prior.parameters[0].entries))


def conclude(
    prior: Family,
    observed: Observed,
    groups: Mapping[str, Observed],
    names: Mapping[str, str],
    compared: list[str],
) -> PosteriorSummary:
    """``compared`` lists the labels whose differences between groups are wanted."""
    posterior = prior.absorb(observed.statistics)
    each = {name: prior.absorb(group.statistics) for name, group in groups.items()}
    with np.errstate(all="ignore"):
        estimates = prior.by_label(prior.estimate(observed.statistics)) if observed.n else {}
    pairs = list(combinations(each, 2))
    if len(each) > _MOST_PAIRED_GROUPS:
        pairs = pairs[: len(each) - 1]
    return PosteriorSummary(
        n=observed.n,
        unit=prior.unit,
        prior_call=repr(prior),
        posterior_call=repr(posterior),
        posterior=marginals(posterior),
        names=dict(names),
        groups={
            name: Group(
                groups[name].n,
                repr(own),
                marginals(own),
                {label: bulk_curve(own, label) for label in compared[:_MOST_DRAWN]},
            )
            for name, own in each.items()
        },
        differences=tuple(_difference(each, label, b, a) for label in compared for a, b in pairs),
        curves={
            label: learning_curves(prior, posterior, label, estimates.get(label))
            for label in posterior.labels[:_MOST_DRAWN]
        },
    )


def _difference(
    posteriors: Mapping[str, Family], label: str, first: str, second: str
) -> Difference:
    gap = posteriors[first].minus(posteriors[second], label)
    low, high = map(float, gap.interval())
    return Difference(
        label, first, second, float(gap.mean()), float(gap.std()), (low, high), float(gap.sf(0.0))
    )
