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
from clevercsv import Detector

from conjucheck.files.cells import Column, FileTable, Integers, contains, is_empty, select, to_numpy
from conjucheck.files.header import HEAD_LINES, find_header
from conjucheck.files.numerals import is_number
from conjucheck.files.source import UserFile
from conjucheck.files.text import quoted


def read_text(source: UserFile, data: bytes, wanted: Sequence[str]) -> FileTable:
    """The table in UTF-8 text, whose header is expected to hold the ``wanted`` names."""
    for skipped in source.skip:  # they become blank, which keeps the line numbers
        parts = data.split(b"\n", skipped.stop - 1)
        data = b"\n".join(b"" if n in skipped else part for n, part in enumerate(parts, 1))
    if declared := re.match(rb'"?sep=([!#-~\t ])"?[,;\t]*\n', data, re.IGNORECASE):
        source.sep, data = source.sep or declared[1].decode(), data[declared.end() - 1 :]
    separator = _find_separator(_head(source, data)) if source.sep is None else source.sep
    if separator == " ":  # columns aligned by eye
        data = re.sub(rb"(?m)^ +| +$|(?<= ) +", b"", data)
    elif separator and b' "' in data:  # Arrow sees a quote only at the very start of a cell
        data = re.sub(b"(?<=%s)" % re.escape(separator).encode() + rb' +(?="\w)', b"", data)

    lines, delimiter = _head(source, data), separator or "\x1f"
    reader = csv.reader(lines, delimiter=delimiter)
    head, starts = [], [1]
    try:
        for record in reader:
            head.append([cell.strip() for cell in record])
            starts.append(reader.line_num + 1)
    except csv.Error as error:
        raise source.error(f"{error}. Check its quotes.", starts[-1]) from None
    header, start = find_header(source, head, starts, wanted)
    above = starts[start] - 1
    row_names = separator != "," or "".join(lines[above:]).lstrip().startswith('"')
    header = _fit_header(header, list(filter(any, head[start:])), row_names=row_names)

    offset = len("".join(lines[:above]).encode())
    columns, rows = _read_body(source, data, offset, delimiter, len(header))
    filled = ~np.logical_and.reduce([is_empty(cells) for cells in columns])
    named = [Column(h, select(cells, filled)) for h, cells in zip(header, columns, strict=True)]
    return FileTable(source, named, rows[filled], separator)


def _head(source: UserFile, data: bytes) -> list[str]:
    lines = [line.decode() for line in islice(io.BytesIO(data), HEAD_LINES + (source.top or 0))]
    if number := next((n for n, line in enumerate(lines, 1) if "\0" in line), None):
        raise source.error(f"is not text: it holds a NUL byte. Remove it. {source.hint}", number)
    return lines


def _find_separator(lines: list[str]) -> str:
    """CleverCSV's choice among the marks that the rows hold; empty for a single column."""
    rows = [line.strip(" \n") for line in lines if line.strip() and not line.startswith("# ")]
    # A row that is one number, such as 1,5, holds a mark only if the text above it does too.
    held, text = [], ""
    for row in rows:
        text = text if is_number(row) else row
        held.append(set(row) & set(text))
    last = held[-5:]  # any preamble is above these
    marks = [mark for mark in "\t;|, " if 2 * sum(mark in row for row in last) > len(last)]
    start = next((i for i, row in enumerate(held) if marks and marks[0] in row), len(rows))
    sample = "\n".join(row[:1000] for row in rows[max(start - 1, 0) :][:30])
    dialect = Detector().detect(sample, delimiters=marks, method="consistency")
    return (dialect and dialect.delimiter) or ""


def _fit_header(header: list[str], body: list[list[str]], *, row_names: bool) -> list[str]:
    """Allow for an unquoted cov[1,2], a separator that ends some lines, and R's row names."""
    width = mode(map(len, body or [header]))
    if len(header) > width:
        joined = re.sub(r"\[[^][]*\]", lambda m: m[0].replace("\0", ","), "\0".join(header))
        header = joined.split("\0")
    if not any(header[width:]) and not any(any(row[len(header) :]) for row in body):
        return (header + [""] * width)[:width]
    one_more = all(len(row) == len(header) + 1 for row in body)
    if row_names and one_more and len({row[0] for row in body}) == len(body):
        return ["", *header]
    return header


def _read_body(
    source: UserFile, data: bytes, offset: int, delimiter: str, width: int
) -> tuple[list[Any], Integers]:
    """The columns from ``offset`` on, and the line on which each row starts."""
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
        columns = pyarrow.csv.read_csv(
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
        ).columns
    except pa.ArrowInvalid:
        if not ragged:
            raise source.error("a line is too long or a quote is never closed.") from None
        row = ragged[0]
        position = (b"\n" + data + b"\n").find(f"\n{row.text.rstrip('\n')}\n".encode(), offset)
        raise source.error(
            f"{quoted(row.text)} has {row.actual_columns} cell(s) where the table has {width}. "
            f"Complete or remove it, and quote any cell that holds the separator. {source.hint}",
            data.count(b"\n", 0, position) + 1,
        ) from None
    rows = np.delete(np.arange(len(columns[0]) + len(ignored)), ignored)
    rows += data.count(b"\n", 0, offset) + 1
    # Line breaks in quoted cells, where a stray quote hides rows.
    if data.find(b'"', offset) >= 0 and (broken := [c for c in columns if contains(c, "\n")]):
        breaks = np.sum([to_numpy(pc.count_substring(c, "\n"), np.int32) for c in broken], axis=0)
        rows += breaks.cumsum() - breaks
        if breaks[-1] and data.count(b'"') % 2:
            raise source.error("a quote is never closed. Close or remove it.", rows[-1])
        source.notes.append(f"A quoted cell on line {rows[breaks > 0][0]} runs over several lines.")
    return [pc.utf8_trim_whitespace(cells) for cells in columns], rows
