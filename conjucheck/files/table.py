"""The columns of a user's data file, as numbers and labels."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from conjucheck.files.cells import Floats, Labels, Mask, Table, distinct
from conjucheck.files.header import find_column, name_key, only_number_column
from conjucheck.files.load import load_table
from conjucheck.files.numerals import parse_numbers
from conjucheck.files.source import display_name, read_bytes
from conjucheck.files.text import listed, quoted
from conjucheck.files.totals import find_totals
from conjugate.errors import InputError


@dataclass(frozen=True)
class Columns:
    numbers: list[Floats]
    labels: list[Labels]
    names: list[str]  # as the file spells them, number columns first
    rows: NDArray[np.int64]  # each kept row's line or sheet row, from 1
    unit: str  # what the user counts: "line" or "row"
    skipped: int  # rows left out for an empty or NA cell
    notes: tuple[str, ...]  # safe to print


def read_columns(
    source: str,
    numeric: Sequence[str | None],
    labels: Sequence[str] = (),
    *,
    sheet: str | None = None,
    decimal: str | None = None,
) -> Columns:
    """Read the named columns of a file, or of standard input if ``source`` is "-".

    ``None`` in ``numeric`` stands for the only number column that is not asked for by name.
    """
    wanted = [name for name in (*numeric, *labels) if name is not None]
    table = load_table(display_name(source), read_bytes(source), wanted, sheet, decimal)
    named = {name: find_column(table, name) for name in wanted}
    number_columns = [
        only_number_column(table, list(named.values())) if name is None else named[name]
        for name in numeric
    ]
    label_columns = [named[name] for name in labels]
    names = [table.header[index] for index in (*number_columns, *label_columns)]

    notes, numbers, groups = list(table.notes), {}, []
    complete = np.ones(len(table.rows), np.bool_)
    for index in number_columns:
        numbers[index], more_notes = parse_numbers(table, index, decimal)
        complete &= ~np.isnan(numbers[index])
        notes += more_notes
    totals, more_notes = find_totals(table, numbers)
    notes += more_notes
    for index in label_columns:
        values, present, more_notes = _parse_labels(table, index)
        groups.append(values)
        complete &= present
        notes += more_notes

    keep = complete & ~totals
    if not keep.any():
        raise InputError(
            f"{table.name}: every row is empty or NA in {listed(names)}. Check the column names."
        )
    kept = slice(None) if keep.all() else keep
    return Columns(
        numbers=[numbers[index][kept] for index in number_columns],
        labels=[values[kept] for values in groups],
        names=names,
        rows=table.rows[kept],
        unit=table.unit,
        skipped=int((~complete & ~totals).sum()),
        notes=tuple(notes),
    )


def _parse_labels(table: Table, column: int) -> tuple[Labels, Mask, list[str]]:
    """Labels stay as typed ("01" is not "1"); only an empty cell and R's NA are missing."""
    texts, codes = distinct(table.columns[column])
    # Labels that look the same are the same: accents may be stored apart, and lines may wrap.
    texts = [" ".join(unicodedata.normalize("NFC", text).split()) for text in texts]
    name, notes = quoted(table.header[column]), []
    if "NA" in texts:
        notes.append(f"In column {name}, 'NA' was read as missing. If it is a group, rename it.")
    spellings: dict[str, str] = {}
    for text in texts:
        if (other := spellings.setdefault(name_key(text).rstrip("."), text)) != text:
            notes.append(f"In column {name}, {listed([other, text])} count as different labels.")
            break
    present = np.array([text not in ("", "NA") for text in texts])
    return np.array(texts, np.dtypes.StringDType())[codes], present[codes], notes
