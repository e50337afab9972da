"""Text cells as numbers: decimal marks, thousands separators, yes and no, missing values."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from conjucheck.files.cells import (
    Cells,
    Column,
    FileTable,
    Floats,
    Mask,
    contains,
    matches,
    select,
    to_numpy,
)
from conjucheck.files.text import quoted
from conjugate.errors import InputError

SAMPLE_ROWS = 1000
MISSING = "|na|n/a|nan"
#: Words for 1 and 0, which count only in a column that holds nothing else.
ANSWERS = ("yes|no", "t|f", "y|n")
_NOT_FINITE = "[-+]?(?:inf|infinity|nan)"
_GROUPING = " \u00a0\u202f\u2009'’"
_OTHER_MARK = {".": ",", ",": "."}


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


def holds_numbers(column: Column) -> bool:
    if column.stored is not None and not np.isnan(column.stored).all():
        return True
    return any(matches(cells, NUMBER).any() for cells in (column.text[:SAMPLE_ROWS], column.text))


def answers_in(cells: Cells) -> str | None:
    """The pair of ``ANSWERS`` that fills these cells, if one does."""
    for pair in ANSWERS:
        if all(matches(part, f"{pair}|{MISSING}").all() for part in (cells[:SAMPLE_ROWS], cells)):
            return pair if matches(cells, pair).any() else None
    return None


def parse_numbers(table: FileTable, column: Column, *, finite: bool = True) -> Floats:
    """A column's values, correctly rounded, and NaN where missing."""
    values = np.full(len(table.rows), np.nan) if column.stored is None else column.stored.copy()
    if np.isfinite(values).all():
        return values
    written = np.isnan(values) & ~matches(column.text, MISSING)
    cells = select(column.text, written)
    mark = table.source.decimal or _decimal_mark(table, column, cells)
    wrong = np.zeros(len(values), np.bool_)
    try:
        values[written] = _to_floats(cells, mark)
    except pa.ArrowInvalid:
        wrong[written] = ~matches(cells, f"{_PATTERN[mark]}|{_NOT_FINITE}")
        if not wrong.any():
            plain = pc.replace_substring_regex(cells, f"[{_OTHER_MARK[mark]}{_GROUPING}]", "")
            for spelling, meaning in (("−", "-"), ("(?i)true", "1"), ("(?i)false", "0")):
                plain = pc.replace_substring_regex(plain, spelling, meaning)
            values[written] = _to_floats(plain, mark)
        elif pair := answers_in(cells):
            values[written] = matches(cells, pair.partition("|")[0])
            wrong[:] = False
        if contains(cells, other := _OTHER_MARK[mark]):
            note = f"In column {quoted(column.name)}, '{other}' was read as a thousands separator."
            table.source.notes.append(note)
    if finite and not wrong.any():
        wrong = np.isinf(values) | (written & np.isnan(values))
    if wrong.any():
        raise _not_a_number(table, column, wrong, mark)
    return values


def _not_a_number(table: FileTable, column: Column, wrong: Mask, mark: str) -> InputError:
    for pair in ANSWERS:  # among yes and no, the odd one out is to blame
        if 2 * (answered := matches(column.text, pair)).sum() > wrong.sum() > answered.sum():
            wrong = wrong & ~answered
    index = int(wrong.argmax())
    text = column.text[index].as_py()
    problem = "is not a finite number. Correct it."
    if is_number(text) and not re.fullmatch(_PATTERN[mark], text, re.IGNORECASE):
        problem = f"does not have the decimal mark '{mark}'. Use one throughout; check --decimal."
    elif (below := matches(column.text, NUMBER + "|".join(("", *ANSWERS))).argmax()) > index:
        skip, last = f"{table.source.prefix}skip", table.rows[below] - 1
        problem += (
            f" If it is a second header row, leave it out with {skip} {table.rows[0]}-{last}; "
            f"if the true header is {table.source.unit} {last}, use {skip} {last - 1}."
        )
    return table.error(index, f"{quoted(text)} in column {quoted(column.name)} {problem}")


def _to_floats(cells: Cells, mark: str) -> Floats:
    if mark == ",":
        if contains(cells, "."):
            raise pa.ArrowInvalid("a point among decimal commas")
        cells = pc.replace_substring(cells, ",", ".")
    return to_numpy(cells, np.float64)


def _decimal_mark(table: FileTable, column: Column, cells: Cells) -> str:
    """The mark shown by values that can be read only one way, in this column or else the rest."""
    has_comma = contains(cells, ",")
    if not has_comma and not contains(cells, "."):
        return "."
    neighbours = (other.text[:SAMPLE_ROWS] for other in table.columns if other.stored is None)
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
        doubtful = matches(column.text, "[-+−]?[0-9]+[.,][0-9]{3}")
        if column.stored is not None:
            doubtful &= np.isnan(column.stored)
        if doubtful.any():
            text = select(column.text, doubtful)[0].as_py()
            raise table.error(
                int(doubtful.argmax()),
                f"{quoted(text)} in column {quoted(column.name)} could be {text.replace(',', '.')} "
                f"or {re.sub('[.,]', '', text)}. Pass --decimal ',' or --decimal '.'.",
            )
    return "."
