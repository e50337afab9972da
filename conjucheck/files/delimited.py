"""Delimited text as a table of cells, each row with its line number."""

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from conjucheck.files.cells import Cells, Table, contains, is_empty, select, to_numpy
from conjucheck.files.header import find_header
from conjucheck.files.separator import find_separator
from conjucheck.files.text import quoted
from conjugate.errors import InputError

HEAD_LINES = 200
_NO_SEPARATOR = "\x1f"


def read_text(name: str, data: bytes, wanted: Sequence[str], decimal: str | None) -> Table:
    """The table in UTF-8 text, whose header is expected to hold the ``wanted`` names."""
    if declared := re.match(rb'"?sep=([!#-~\t ])"?[,;\t]*\n', data, re.IGNORECASE):
        separator, data = declared[1].decode(), data[declared.end() - 1 :]
    else:
        separator = find_separator(name, _head_lines(name, data), decimal)
    if separator == " ":  # columns aligned by eye
        data = re.sub(rb"(?m)^ +| +$|(?<= ) +", b"", data)
    elif separator and b' "' in data:  # Arrow sees a quote only at the very start of a cell
        data = re.sub(
            re.escape(separator).encode() + rb' +"(?=\w)', separator.encode() + b'"', data
        )
    return split_table(name, data, separator, wanted)


def split_table(
    name: str, data: bytes, separator: str, wanted: Sequence[str], *, is_sheet: bool = False
) -> Table:
    unit, delimiter = "row" if is_sheet else "line", separator or _NO_SEPARATOR
    lines = _head_lines(name, data)
    reader = csv.reader(lines, delimiter=delimiter)
    head, ends = [], [0]
    try:
        for record in reader:
            head.append([cell.strip() for cell in record])
            ends.append(reader.line_num)
    except csv.Error as error:
        raise InputError(f"{name}, {unit} {ends[-1] + 1}: {error}. Check its quotes.") from None
    if not any(map(any, head)):
        raise InputError(
            f"{name}: has no data in its first {unit}s. Check that it is the right file."
        )

    first, has_header = find_header(head, wanted)
    start = first + has_header
    body = [row for row in head[start:] if any(row)]
    width = mode(map(len, body)) if body else len(head[first])
    if has_header:
        header = _rejoin_indices(head[first]) if separator == "," else head[first]
        quoted_first = all(line[0] in '"\n' for line in lines[ends[start] :][:1])
        header = _fit_header(header, body, width, row_names=separator != "," or quoted_first)
    else:
        header = [f"column {index + 1}" for index in range(width)]

    offset = sum(len(line.encode()) for line in lines[: ends[start]])
    columns, rows = _read_body(name, data, offset, delimiter, len(header))
    notes = []
    if above := [index for index in range(first) if any(head[index])]:
        notes.append(
            f"The table starts at {unit} {ends[first] + 1}; the text above it, from "
            f"{quoted(next(filter(None, head[above[0]])))} on, was not read."
        )
    rows += ends[start]
    if data.find(b'"', offset) >= 0:
        rows, more_notes = _count_inner_lines(name, data, columns, rows)
        notes += more_notes

    columns = [pc.utf8_trim_whitespace(column) for column in columns]
    filled = ~np.logical_and.reduce([is_empty(column) for column in columns])
    if not filled.any():
        raise InputError(f"{name}: has no data below {unit} {ends[start]}. Add rows of numbers.")
    columns = [select(column, filled) for column in columns]
    return Table(name, unit, separator, header, columns, rows[filled], tuple(notes))


def _head_lines(name: str, data: bytes) -> list[str]:
    lines = [line.decode() for line in islice(io.BytesIO(data), HEAD_LINES)]
    if any("\0" in line for line in lines):
        raise InputError(f"{name}: is not a text file or a workbook. Save it as CSV or xlsx.")
    return lines


def _rejoin_indices(header: list[str]) -> list[str]:
    """Undo the split of an unquoted name such as cov[1,2]."""
    names: list[str] = []
    for cell in header:
        if names and re.search(r"\[[\d,]+$", names[-1]) and re.fullmatch(r"\d+\]?", cell):
            names[-1] += f",{cell}"
        else:
            names.append(cell)
    return names


def _fit_header(
    header: list[str], body: list[list[str]], width: int, *, row_names: bool
) -> list[str]:
    """Allow for separators that end only the header or only the rows, and for R's row names."""
    if not any(header[width:]) and not any(any(row[len(header) :]) for row in body):
        return (header + [""] * width)[:width]
    one_more = all(len(row) == len(header) + 1 for row in body)
    if row_names and one_more and len({row[0] for row in body}) == len(body):
        return ["", *header]
    return header


def _read_body(
    name: str, data: bytes, offset: int, delimiter: str, width: int
) -> tuple[list[Cells], NDArray[np.int64]]:
    """The columns from ``offset`` on, and each record's number counted from there."""
    ignored: list[int] = []
    ragged: list[Any] = []

    def judge(row: Any) -> str:
        if row.text.startswith("# ") or not row.text.replace(delimiter, "").strip():
            ignored.append(row.number - 1)
            return "skip"
        ragged.append(row)
        return "error"

    names = [str(index) for index in range(width)]
    try:
        parsed = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[offset:] if offset < len(data) else b"\n"),
            # Only the serial reader numbers the rows it rejects.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**22),
            pyarrow.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=judge,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        if not ragged:
            raise InputError(
                f"{name}: a line is too long or a quote is never closed. Check the quotes."
            ) from None
        row = ragged[0]
        position = (b"\n" + data + b"\n").find(f"\n{row.text.rstrip('\n')}\n".encode(), offset)
        raise InputError(
            f"{name}, line {data.count(b'\n', 0, position) + 1}: {quoted(row.text)} has "
            f"{row.actual_columns} cell(s) where the table has {width}. Complete or remove the "
            "line if it is cut off, and quote any cell that holds the separator."
        ) from None
    records = np.arange(1, parsed.num_rows + len(ignored) + 1, dtype=np.int64)
    return parsed.columns, np.delete(records, ignored)


def _count_inner_lines(
    name: str, data: bytes, columns: list[Cells], rows: NDArray[np.int64]
) -> tuple[NDArray[np.int64], list[str]]:
    """Line numbers that allow for line breaks in quoted cells, where a stray quote hides rows."""
    broken = [column for column in columns if contains(column, "\n")]
    if not broken:
        return rows, []
    breaks = np.sum([to_numpy(pc.count_substring(c, "\n"), np.int32) for c in broken], axis=0)
    rows = rows + breaks.cumsum() - breaks
    if breaks[-1] and data.count(b'"') % 2:
        raise InputError(f"{name}, line {rows[-1]}: a quote is never closed. Close or remove it.")
    return rows, [f"A quoted cell on line {rows[(breaks > 0).argmax()]} runs over several lines."]
