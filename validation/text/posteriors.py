"""The tables of a posterior, its groups and their differences."""

from collections.abc import Mapping

from validation.core.summaries import MarginalSummary, Posteriors
from validation.text.amounts import (
    chance,
    data_amount,
    figure,
    moments,
    percentage,
    span,
    summary_cells,
    summary_header,
)
from validation.text.blocks import TextTable
from validation.text.wording import number

_MOST_ROWS = 25


def labels_shown(summaries: Mapping[str, MarginalSummary], about: str | None) -> list[str]:
    """All; or, of very many in a report ``about`` one, that and the first of each variable."""
    if about is None or len(summaries) <= _MOST_ROWS:
        return list(summaries)
    seen: dict[str, int] = {}
    places = {}
    for label in summaries:
        variable = label.partition("[")[0]
        seen[variable] = seen.get(variable, 0) + 1
        places[label] = 0 if label == about else seen[variable]
    kept = set(sorted(places, key=lambda label: places[label])[:_MOST_ROWS])
    return [label for label in summaries if label in kept]


def tables(
    result: Posteriors, about: str | None = None, *, pooled: bool, sampled: bool = False
) -> list[TextTable]:
    """``pooled`` says that the groups share one prior, and the first table is of all their rows."""
    header, labels = summary_header(result.level), labels_shown(result.posterior, about)
    rows = [[result.named(k), *summary_cells(result.posterior[k], sampled)] for k in labels]
    caption = "Posterior of all rows together" if pooled else "Posterior"
    if len(rows) < len(result.posterior):
        caption += f": {len(rows)} of {len(result.posterior):,}, and the JSON has all"
    found = [TextTable(["parameter", *header], rows, caption)]
    if pooled:
        rows = [
            [name, f"{group.n:.15g}", result.named(label), *summary_cells(group.posterior[label])]
            for name, group in result.groups.items()
            for label in labels
        ]
        caption = "Each group, under its own copy of the prior"
        found.append(TextTable(["group", "n", "parameter", *header], rows, caption))
    if result.differences:
        rows = [
            [
                f"{d.first} − {d.second}",
                result.named(d.label),
                *moments(d.mean, d.sd, d.interval),
                chance(d.probability_above_zero),
            ]
            for d in result.differences
        ]
        columns = ["difference", "parameter", *header[:3], "P(difference > 0)"]
        found.append(TextTable(columns, rows, "Differences between groups"))
    if result.probability_best:
        rows = [
            [name, chance(probability), number(result.expected_loss.get(name))]
            for name, probability in result.probability_best.items()
        ]
        caption = "Which is highest, and how far below the highest each is expected to be"
        found.append(TextTable(["group", "P(highest)", "expected loss"], rows, caption))
    return found


def calls(result: Posteriors) -> str:
    """The posteriors, to paste back as priors."""
    each = [f"{name}: {group.posterior_call}" for name, group in result.groups.items()]
    return "\n".join([result.posterior_call, *each]).strip()


def title(result: Posteriors) -> str:
    label, after = next(iter(result.posterior.items()))
    source = f" for {result.outcome}" if result.outcome else ""
    subject = result.named(label) + source
    if result.groups:
        return f"Posterior of {subject} in {len(result.groups)} groups"
    if len(result.posterior) > 2:
        return f"Posterior of {len(result.posterior)} parameters{source}"
    return f"Posterior of {subject}: {percentage(result.level)} interval {span(after.interval)}"


def opening(result: Posteriors) -> list[str]:
    """The first parameter's median and interval, in each group if there are few."""
    label = next(iter(result.posterior))

    def sentence(start: str, n: float, after: MarginalSummary) -> str:
        median = figure(after.median, (after.interval[1] - after.interval[0]) / 4)
        size = data_amount(n, result.unit, result.outcome)
        return (
            f"{start} {size}, the posterior median of {result.named(label)} "
            f"is {median} ({percentage(result.level)} credible interval {span(after.interval)})."
        )

    few = result.groups if len(result.groups) <= 6 else {}
    lines = [sentence(f"In {name}, after", g.n, g.posterior[label]) for name, g in few.items()]
    start = "With all groups pooled, after" if result.groups else "After"
    return [*lines, sentence(start, result.n, result.posterior[label])]


def describe(result: Posteriors) -> str:
    first = f"Posterior after {data_amount(result.n, result.unit, None)}:\n{calls(result)}"
    return "\n\n".join([first, *map(str, tables(result, pooled=bool(result.groups)))])
