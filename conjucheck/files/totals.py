"""Rows that are labelled as a total or a mean, and equal it."""

import numpy as np

from conjucheck.files.cells import Column, FileTable, Floats, Integers, Mask, is_empty, matches

_LABEL = (
    r"(?:\S+ )?(?:sub-?)?total(?:s|e|es|t)?(?: \S+)?:?|(?:"
    r"sum|summe|gesamt\S*|insgesamt|totaal|somme|suma|soma|summa|razem|итого|всего|合計|合计|Σ|"
    r"overall|mean|average|avg|mittelwert|durchschnitt|moyenne|promedio|gemiddelde|平均"
    r")[.:]?(?: ?\(.*\))?"
)


def find_totals(table: FileTable, numbers: dict[Column, Floats]) -> Mask:
    """Which rows to leave out, given the columns that were asked for."""
    labelled = np.zeros(len(table.rows), np.bool_)
    for column in table.columns:
        if column not in numbers and (column.stored is None or np.isnan(column.stored).any()):
            labelled |= matches(column.text, _LABEL)
    values = np.column_stack(list(numbers.values()))
    empty = np.isnan(values).all(axis=1)
    indices, data = np.flatnonzero(labelled & ~empty), np.flatnonzero(~labelled & ~empty)
    source, rows = table.source, table.rows
    if not len(indices) or not len(data):
        # A last row that lacks the name or id which all others have may be an unlabelled total.
        blank = is_empty(table.columns[0].text[-1000:])
        unnamed = blank[-1] and not blank[:-1].any() and not empty[-1] and len(data) > 2
        if unnamed and _are_summaries(values[-1:], values[:-1], data[-1:]):
            raise table.error(
                -1,
                "has no label, and equals the sum or mean of the rows above. Give it a label, "
                f"or leave it out with {source.prefix}skip {rows[-1]}-{rows[-1]}.",
            )
        return labelled & empty
    last = indices[-1]
    fits = _are_summaries(values[indices], values[data], np.searchsorted(data, indices))
    where = f"{source.unit.capitalize()} {rows[last]} is labelled as a total or mean"
    if not fits and indices[0] < data[-1]:  # "total" and "average" also name real groups
        source.notes.append(f"{where}, but does not equal one, and was kept as data.")
        return labelled & empty
    if not fits or data[0] < last < data[-1]:
        doubt = "more rows follow it, which may be summaries too" if fits else "does not equal one"
        raise table.error(
            last,
            f"is labelled as a total or mean, but {doubt}. Change its label if it is data, or "
            f"leave the summaries out, as with {source.prefix}skip {rows[last]}-{rows[-1]}.",
        )
    more = f", with {len(indices) - 1} more like it" if len(indices) > 1 else ""
    source.notes.append(f"{where}, equals it, and was left out{more}.")
    return labelled


def _are_summaries(summaries: Floats, data: Floats, ends: Integers) -> bool:
    """Whether each is the sum or mean of all the data, or of its block, which stops at its end."""
    whole = [np.nansum(data, axis=0), np.nanmean(data, axis=0)]
    for summary, block in zip(summaries, np.split(data, ends), strict=False):
        part = [np.nansum(block, axis=0), np.nanmean(block, axis=0)] if len(block) > 1 else []
        if not all(map(_is_rounded, summary, np.transpose(whole + part))):
            return False
    return True


def _is_rounded(shown: float, exact: Floats) -> bool:
    """Whether ``shown`` is empty, or one of ``exact`` to the decimals it has and within 5%."""
    decimals = len(np.format_float_positional(shown).partition(".")[2])
    slack = min(0.51 * 10.0**-decimals, 0.05 * abs(shown)) + 1e-9 * abs(shown)
    return bool(np.isnan(shown) or (abs(exact - shown) <= slack).any())
