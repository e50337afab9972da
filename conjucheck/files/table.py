"""The columns of a user's data file, as numbers and labels."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conjucheck.files.cells import Column, FileTable, Floats, Integers, distinct
from conjucheck.files.delimited import read_text
from conjucheck.files.header import find_column, name_key, only_number_column
from conjucheck.files.numerals import parse_numbers
from conjucheck.files.source import UserFile
from conjucheck.files.text import listed, quoted
from conjucheck.files.totals import find_totals

WORKBOOK, PARQUET = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"), b"PAR1\x15"


@dataclass(frozen=True)
class Selection:
    numbers: list[Floats]
    labels: list[NDArray[Any]]  # of StringDType
    names: list[str]  # as the file spells them, number columns first
    rows: Integers  # each kept row's line or sheet row, from 1
    skipped: int  # rows left out for an empty or NA cell


def load_table(source: UserFile, data: bytes, wanted: Sequence[str]) -> FileTable:
    """By what the file holds, and not by its extension."""
    if data.startswith(WORKBOOK):
        from conjucheck.files.workbook import read_sheet

        return read_sheet(source, data, wanted)
    if source.sheet is not None:
        raise source.error("is not a workbook, so it has no sheets. Leave out --sheet.")
    if data.startswith(PARQUET):
        from conjucheck.files.parquet import read_parquet

        return read_parquet(source, data)
    return read_text(source, source.as_utf8(data), wanted)


def read_columns(
    source: UserFile, numeric: Sequence[str | None], labels: Sequence[str]
) -> Selection:
    """``None`` in ``numeric`` stands for the only number column that is not asked for by name."""
    wanted = [name for name in (*numeric, *labels) if name is not None]
    table = load_table(source, source.read(), wanted)
    if not len(table.rows):
        raise source.error("has no data below its header. Add rows of numbers.")
    named = {name: find_column(table, name) for name in wanted}
    columns = [
        only_number_column(table, named.values()) if name is None else named[name]
        for name in numeric
    ]
    names = [column.name for column in columns] + [named[name].name for name in labels]
    numbers = {column: parse_numbers(table, column) for column in columns}
    groups = [_parse_labels(source, named[name]) for name in labels]
    missing = np.any([*map(np.isnan, numbers.values()), *(group == "" for group in groups)], axis=0)
    totals = find_totals(table, numbers)
    keep = ~missing & ~totals
    if not keep.any():
        raise source.error(f"every row is empty or NA in {listed(names)}. Check the column names.")
    kept = slice(None) if keep.all() else keep
    values = [numbers[column][kept] for column in columns]
    skipped = int((missing & ~totals).sum())
    return Selection(values, [group[kept] for group in groups], names, table.rows[kept], skipped)


def _parse_labels(source: UserFile, column: Column) -> NDArray[Any]:
    """Labels stay as typed ("01" is not "1"). R's NA becomes empty, which is missing."""
    texts, codes = distinct(column.text)
    # Labels that look the same are the same: accents may be stored apart, and lines may wrap.
    texts = [" ".join(unicodedata.normalize("NFC", text).split()) for text in texts]
    where = f"In column {quoted(column.name)}"
    if "NA" in texts:
        source.notes.append(f"{where}, 'NA' was read as missing. If it is a group, rename it.")
    spellings: dict[str, str] = {}
    for text in texts:
        if (other := spellings.setdefault(name_key(text).rstrip("."), text)) != text:
            source.notes.append(f"{where}, {listed([other, text])} count as different labels.")
            break
    return np.array(["" if text == "NA" else text for text in texts], "T")[codes]
