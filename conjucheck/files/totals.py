"""Rows that summarise the others: left out where that is certain, and never kept in silence."""

import numpy as np

from conjucheck.files.cells import Cells, Floats, Mask, Table, is_empty, matches
from conjucheck.files.numerals import SAMPLE_ROWS, is_value
from conjucheck.files.text import quoted

_SUMMARY_LABEL = (
    r"(?:\S+ )?(?:sub-?)?total(?:s|e|es|t)?(?: \S+)?:?|(?:"
    r"sum|summe|gesamt\S*|insgesamt|totaal|somme|suma|soma|summa|razem|итого|всего|合計|合计|Σ|"
    r"all|overall|mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|平均|"
    r"median|sd|stdev|std\.? ?dev|standard deviation|variance"
    r")[.:]?(?: ?\(.*\))?"
)
_MOST_SUMMARY_ROWS = 1000
# Below this, whole numbers add up to the last one by chance too often to refuse the file.
_UNLIKELY_SUM = 30


def find_totals(table: Table, numbers: dict[int, Floats]) -> tuple[Mask, list[str]]:
    """Which rows to leave out, given the parsed columns by index, and notes for the user."""
    others = [cells for index, cells in enumerate(table.columns) if index not in numbers]
    columns = list(numbers.values())
    totals, notes = np.zeros(len(table.rows), np.bool_), []
    for cells in others:
        labelled = matches(cells, _SUMMARY_LABEL) & ~totals
        if not labelled.any():
            continue
        first = int(labelled.argmax())
        where = f"{table.place(first).capitalize()} ({quoted(cells[first].as_py())})"
        if _are_summaries(table, cells, labelled, columns, totals):
            totals |= labelled
            more = f", with {labelled.sum() - 1} more like it" if labelled.sum() > 1 else ""
            notes.append(f"{where} summarises other rows and was left out{more}.")
        else:
            notes.append(f"{where} is labelled like a summary, but was kept as data.")
    if not totals.any():
        totals[-1], more_notes = _judge_last_row(table, others, columns)
        notes += more_notes
    return totals, notes


def _are_summaries(
    table: Table, cells: Cells, labelled: Mask, columns: list[Floats], known: Mask
) -> bool:
    """Whether the labelled rows are summaries: "total" and "average" also name real groups."""
    indices = np.flatnonzero(labelled).tolist()
    if len(indices) > _MOST_SUMMARY_ROWS or labelled.all():
        return False
    data = ~(labelled | known)
    wholes = [_sum_and_mean(column[data]) for column in columns]
    confirmed, doubtful = [], []
    for start, index in zip([0, *indices], indices, strict=False):
        parts = [_sum_and_mean(column[start:index][data[start:index]]) for column in columns]
        agree = [
            any(_shown_as(exact, column[index]) for exact in (*whole, *part))
            for column, whole, part in zip(columns, wholes, parts, strict=True)
            if not np.isnan(column[index])
        ]
        if any(agree):
            confirmed.append(index)
        elif agree:
            doubtful.append(index)
    if doubtful and len({cells[index].as_py() for index in indices}) < len(indices):
        return False
    valued = data & ~np.isnan(columns).all(axis=0)
    if confirmed and valued[: confirmed[-1]].any() and valued[confirmed[-1] :].any():
        index, doubt = confirmed[-1], "more rows follow it, which may be summaries too"
    elif not doubtful or (confirmed and not valued[doubtful[0] :].any()):  # SD below a mean
        return True
    elif valued[doubtful[0] :].any():
        return False
    else:
        index, doubt = doubtful[0], "is not the sum or mean of the other rows"
    raise table.error(
        index,
        f"{quoted(cells[index].as_py())} looks like a summary, but {doubt}. "
        "Delete the summary rows, or change this label if it is data.",
    )


def _judge_last_row(
    table: Table, others: list[Cells], columns: list[Floats]
) -> tuple[bool, list[str]]:
    columns = [column for column in columns if not np.isnan(column[-1])]
    # With fewer than two non-zero values above it, a "sum" is just a repeated value.
    if not columns or any(np.count_nonzero(np.nan_to_num(c[:-1])) < 2 for c in columns):
        return False, []
    last = np.array([column[-1] for column in columns])
    sums, means = np.transpose([_sum_and_mean(column[:-1]) for column in columns])
    whole = all((np.nan_to_num(column[-SAMPLE_ROWS:]) % 1 == 0).all() for column in columns)
    is_sum = np.allclose(last, sums, rtol=1e-9, atol=0) and bool(last.any())
    is_mean = all(
        _shown_as(mean, value) and value not in column[:-1]
        for mean, value, column in zip(means, last, columns, strict=True)
    )
    if not (is_sum or is_mean):
        return False, []
    index = len(table.rows) - 1
    claim = f"equals the {'sum' if is_sum else 'mean'} of the rows above"
    where = table.place(index).capitalize()
    has_label = not all(is_value(cells[-1].as_py()) for cells in others)
    # A value near the mean is common, so only a gap in the leading column marks it as one.
    gaps = (is_empty(cells[-SAMPLE_ROWS:]) for cells in (others if is_sum else table.columns[:1]))
    if not has_label and any(gap[-1] and not gap[:-1].any() for gap in gaps):
        return True, [f"{where} has no label and {claim}, so it was left out."]
    if is_sum and index >= 3 and not has_label and (not whole or last.max() >= _UNLIKELY_SUM):
        raise table.error(
            index, f"the last row {claim}. Delete it if it is a total, or move it up if it is data."
        )
    if is_sum and whole and index < 3 and last.max() < _UNLIKELY_SUM:  # 1, 2, 3
        return False, []
    if not is_sum and (has_label or whole):
        return False, []
    return False, [f"{where} {claim}. It was kept as data; delete it if it is a summary."]


def _sum_and_mean(values: Floats) -> tuple[float, float]:
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return np.nan, np.nan
    with np.errstate(over="ignore", invalid="ignore"):
        total = float(values.sum())
    return total, total / len(values)


def _shown_as(exact: float, shown: float) -> bool:
    """Whether ``shown`` is ``exact`` rounded to the decimals it has, and within 5% of it."""
    decimals = len(np.format_float_positional(shown).partition(".")[2])
    slack = min(0.51 * 10.0**-decimals, 0.05 * abs(shown))
    return bool(abs(exact - shown) <= slack + 1e-9 * abs(shown))
