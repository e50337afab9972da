"""The tables of a posterior, its groups and their differences."""

from validation.core.summaries import Posteriors
from validation.text.amounts import SUMMARY_HEADER, amount, chance, moments, summary_cells
from validation.text.blocks import TextTable


def tables(result: Posteriors) -> list[TextTable]:
    rows = [[result.named(label), *summary_cells(each)] for label, each in result.posterior.items()]
    caption = "Posterior of all rows together" if result.groups else "Posterior"
    tables = [TextTable(["parameter", *SUMMARY_HEADER], rows, caption)]
    if result.groups:
        rows = [
            [name, f"{group.n:.15g}", result.named(label), *summary_cells(each)]
            for name, group in result.groups.items()
            for label, each in group.posterior.items()
        ]
        caption = "Each group, under its own copy of the prior"
        tables.append(TextTable(["group", "n", "parameter", *SUMMARY_HEADER], rows, caption))
    if result.differences:
        header = ["difference", "parameter", *SUMMARY_HEADER[:3], "P(difference > 0)"]
        rows = [
            [
                f"{d.first} − {d.second}",
                result.named(d.label),
                *moments(d.mean, d.sd, d.interval),
                chance(d.probability_above_zero),
            ]
            for d in result.differences
        ]
        tables.append(TextTable(header, rows, "Differences between groups"))
    return tables


def calls(result: Posteriors) -> str:
    """The posteriors, to paste back as priors."""
    each = (f"{name}: {group.posterior_call}" for name, group in result.groups.items())
    return "\n".join([result.posterior_call, *each])


def describe(result: Posteriors) -> str:
    opening = f"Posterior after {amount(result.n, result.unit)}:\n{calls(result)}"
    return "\n\n".join([opening, *map(str, tables(result))])
