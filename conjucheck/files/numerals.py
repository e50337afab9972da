"""Text cells as numbers: decimal marks, thousands separators, TRUE and FALSE, missing values."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjucheck.files.cells import Cells, Floats, Table, contains, matches, select, to_numpy
from conjucheck.files.text import quoted
from conjugate.errors import InputError

SAMPLE_ROWS = 1000
MISSING = "|na|n/a|nan"
_NOT_FINITE = "[-+]?(?:inf|infinity|nan)"
_GROUPING = " \u00a0\u202f\u2009'’"
_OTHER_MARK = {".": ",", ",": "."}
_MARK_NAME = {".": "point", ",": "comma"}


def _number_pattern(mark: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]}{_GROUPING}][0-9]{{3}})+"
    digits = f"(?:[0-9]+|{grouped})(?:[{mark}][0-9]*)?|[{mark}][0-9]+"
    return f"[-+−]?(?:{digits})(?:e[-+−]?[0-9]+)?|true|false"


_PATTERN = {mark: _number_pattern(mark) for mark in ".,"}
NUMBER = "|".join(_PATTERN.values())


def is_number(text: str) -> bool:
    return re.fullmatch(NUMBER, text, re.IGNORECASE) is not None


def is_value(text: str) -> bool:
    """Whether the text is a number or stands where one would."""
    return re.fullmatch(f"{NUMBER}|{MISSING}|{_NOT_FINITE}", text, re.IGNORECASE) is not None


def holds_numbers(cells: Cells) -> bool:
    return bool(matches(cells[:SAMPLE_ROWS], NUMBER).any() or matches(cells, NUMBER).any())


def parse_numbers(
    table: Table, column: int, decimal: str | None, *, finite: bool = True
) -> tuple[Floats, list[str]]:
    """A column's values, correctly rounded and NaN where missing, and notes for the user."""
    if decimal not in (None, ".", ","):
        raise InputError(f"--decimal must be '.' or ',', not {decimal!r}.")
    present = ~matches(table.columns[column], MISSING)
    cells = select(table.columns[column], present)
    mark = decimal or _decimal_mark(table, column, cells)
    name = quoted(table.header[column])
    values = np.full(len(present), np.nan)
    try:
        values[present] = _to_floats(cells, mark)
        understood, notes = np.ones(len(cells), np.bool_), []
    except pa.ArrowInvalid:
        understood = matches(cells, _PATTERN[mark] + ("" if finite else f"|{_NOT_FINITE}"))
        if understood.all():
            values[present] = _to_floats(_plain_spelling(cells, mark), mark)
        notes = (
            [f"In column {name}, '{_OTHER_MARK[mark]}' was read as a thousands separator."]
            if contains(cells, _OTHER_MARK[mark])
            else []
        )
    if finite and understood.all():
        understood = np.isfinite(values[present])
    if not understood.all():
        index = int(np.flatnonzero(present)[understood.argmin()])
        text = table.columns[column][index].as_py()
        problem = "is not a number. Correct it."
        if finite:
            problem = "is not a finite number. Correct it, or empty the cell to leave the row out."
        if finite and index == 0 and len(table.columns) == 1:
            problem += " If it is the header, below a title, name it with --column."
        if is_number(text) and not re.fullmatch(_PATTERN[mark], text, re.IGNORECASE):
            problem = (
                f"is not a number with a decimal {_MARK_NAME[mark]}. "
                "Use one decimal mark throughout, and check --decimal."
            )
        raise table.error(index, f"{quoted(text)} in column {name} {problem}")
    return values, notes


def _to_floats(cells: Cells, mark: str) -> Floats:
    if mark == ",":
        if contains(cells, "."):
            raise pa.ArrowInvalid("a point among decimal commas")
        cells = pc.replace_substring(cells, ",", ".")
    return to_numpy(cells, np.float64)


def _plain_spelling(cells: Cells, mark: str) -> Cells:
    cells = pc.replace_substring_regex(cells, f"[{_OTHER_MARK[mark]}{_GROUPING}]", "")
    cells = pc.ascii_lower(cells)
    for spelling, plain in (("−", "-"), ("true", "1"), ("false", "0")):
        cells = pc.replace_substring(cells, spelling, plain)
    return cells


def _decimal_mark(table: Table, column: int, cells: Cells) -> str:
    """The mark shown by values that can be read only one way, in this column or else the rest."""
    has_comma = contains(cells, ",")
    if not has_comma and not contains(cells, "."):
        return "."
    neighbours = (other[:SAMPLE_ROWS] for other in table.columns)
    for evidence in ([cells[:SAMPLE_ROWS]], [cells], neighbours):
        points = commas = 0
        for sample in evidence:
            as_point, as_comma = matches(sample, _PATTERN["."]), matches(sample, _PATTERN[","])
            points += int((as_point & ~as_comma).sum())
            commas += int((as_comma & ~as_point).sum())
        if (points or commas) and not (points and commas and evidence is neighbours):
            return "." if points >= commas else ","
    # Semicolons come from countries where 1.234 is usually a whole number.
    if has_comma or table.separator == ";":
        doubtful = matches(table.columns[column], "[-+−]?[0-9]+[.,][0-9]{3}")
        if doubtful.any():
            index = int(doubtful.argmax())
            text = table.columns[column][index].as_py()
            raise table.error(
                index,
                f"{quoted(text)} in column {quoted(table.header[column])} could be "
                f"{text.replace(',', '.')} or {re.sub('[.,]', '', text)}. "
                "Name the decimal mark with --decimal ',' or --decimal '.'.",
            )
    return "."
