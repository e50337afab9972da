"""Finding the header among a file's first rows, and a column by its name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import median_low

from conjucheck.files.cells import Column, FileTable
from conjucheck.files.numerals import ANSWERS, answers_in, holds_numbers, is_number, is_value
from conjucheck.files.source import UserFile
from conjucheck.files.text import listed, quoted

HEAD_LINES = 200
# "<5", "12 kg" or "#DIV/0!" opening a bare column is a bad value to report, not its name.
_SPOILT_VALUE = re.compile(r"[<>≤≥~$€£(]? ?[-+−]?[.,]?\d|#[A-Z/0]+[!?]?$|\S+ -?\d+[.,]\d+$")
_SETTING = re.compile(r"[^\d\s].*(: |=)")  # such as "Gain: on"


def name_key(name: str) -> str:
    """A name without its letter case, spacing and invisible characters."""
    folded = unicodedata.normalize("NFKC", name).casefold().removeprefix("# ")
    return re.sub(r"[\s_\u200b\ufeff]+", "", folded)


def find_header(
    source: UserFile, head: list[list[str]], lines: Sequence[int], wanted: Sequence[str]
) -> tuple[list[str], int]:
    """The columns' names, and where the data start in ``head``, whose rows are on ``lines``."""
    filled = [index for index, row in enumerate(head) if any(row)]
    if not filled:
        raise source.error(f"has no data in its first {source.unit}s. {source.hint}")
    values = _with_answers_as_numbers(head)
    candidates = filled[:1] if source.top is not None else _possible_headers(values)
    keys = set(map(name_key, wanted))
    first = max(candidates, key=lambda i: len(keys.intersection(map(name_key, head[i]))))
    if first > filled[0]:
        source.notes.append(
            f"The table starts at {source.unit} {lines[first]}; the text above it, from "
            f"{quoted(next(filter(None, head[filled[0]])))} on, was not read."
        )
    row = head[first]
    is_pandas = row == ["", *map(str, range(len(row) - 1))]  # its index, and columns with no name
    if is_pandas or keys & set(map(name_key, row)) or not _is_data(values[first]):
        return row, first + 1
    below = [other[0] for other in head[first + 1 :] if any(other)]
    if source.top is None:
        _question_numbered_header(source, row, below, lines[first])
    may_be_two = all(re.fullmatch(r"[^,]*,(?!0\d)[^,]+", cell) for cell in (row[0], *below))
    if len(row) == 1 and may_be_two and source.sep is None and source.decimal is None:
        fix = f"Name its decimal mark with --decimal, or pass {source.prefix}sep ','."
        message = f"{quoted(row[0])} could be one number or two columns. {fix}"
        raise source.error(message, lines[first])
    return [f"column {index + 1}" for index in range(len(row))], first


def _question_numbered_header(
    source: UserFile, row: list[str], below: list[str], line: int
) -> None:
    """A year may name a column, and pandas writes 0, 1, ... for columns without a name."""
    skip = f"{source.prefix}skip"
    advice = f"If it is a header, such as pandas writes for unnamed columns, pass {skip} {line}"
    if row == ["0"] and ("0" in below or set(below) <= {"1"}):
        source.notes.append(f"The first 0 was read as data. {advice}.")
        return
    is_year = re.fullmatch(r"(19|20)\d\d", ",".join(row)) is not None
    stands_out = bool(below) and not any(re.match(r"\d{4}", cell) for cell in below)
    if row == list(map(str, range(len(row)))) or (is_year and stands_out):
        doubt = f"{quoted(','.join(row))} could be a header or data"
        raise source.error(f"{doubt}. {advice}; if it is data, {skip} {line - 1}.", line)


def _possible_headers(head: list[list[str]]) -> list[int]:
    """The first row below any title, and then the rows without numbers, widest first."""
    filled = [sum(map(bool, row)) for row in head]
    has_number = [any(map(is_number, row)) for row in head]
    counts = [count for count, number in zip(filled, has_number, strict=True) if number]
    usual = median_low(counts[len(counts) // 2 :] or [max(filled)])
    # A title is narrower than the table; a header may leave the row names' column unnamed.
    least = max(usual - 1, min(usual, 2))
    wide = [
        index
        for index, row in enumerate(head)
        if filled[index] >= least or (filled[index] == usual - 1 > 0 and not row[0])
    ]
    first = wide[0]
    for index in wide[1:]:
        if any(has_number[first : index + 1]):
            break
        set_apart = not filled[index - 1] or head[index - 1][0].startswith("#")
        set_apart |= index > 1 and all(_SETTING.match(" ".join(row)) for row in head[:index][-2:])
        if (set_apart or filled[first] < usual <= filled[index]) and not _is_data(head[index]):
            first = index
    others = [index for index in range(len(head)) if not has_number[index]]
    return [first, *sorted(others, key=lambda index: -min(filled[index], least))]


def _with_answers_as_numbers(head: list[list[str]]) -> list[list[str]]:
    """T and "no" are values where their column holds more of them, and names otherwise."""
    rows = [list(row) for row in head]
    for pair in ANSWERS[:2]:  # not y and n: a column of them is often named y
        words = pair.split("|")
        places = [(row, i) for row in rows for i, cell in enumerate(row) if cell.lower() in words]
        counts = Counter(column for _, column in places)
        for row, column in places:
            if counts[column] > 1:
                row[column] = "1"
    return rows


def _is_data(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return all(map(is_value, cells)) or (len(cells) == 1 and bool(_SPOILT_VALUE.match(cells[0])))


def find_column(table: FileTable, name: str) -> Column:
    header = [column.name for column in table.columns]
    found = [i for i, text in enumerate(header) if text == name.strip()] or [
        i for i, text in enumerate(header) if name_key(text) == name_key(name)
    ]
    if not found:
        choice = f"Choose from {listed(list(filter(None, header)))}. {table.source.hint}"
        raise table.source.error(f"no column is named {quoted(name)}. {choice}")
    if len(found) > 1:
        both = f"columns {found[0] + 1} and {found[1] + 1}"
        raise table.source.error(f"{both} are both named {quoted(name)}. Rename one.")
    return table.columns[found[0]]


def only_number_column(table: FileTable, taken: Collection[Column]) -> Column:
    """The one number column that is not already ``taken``; row names do not count."""
    free = [c for i, c in enumerate(table.columns) if c not in taken and (c.name or i > 0)]
    found = free if len(free) == 1 else [column for column in free if holds_numbers(column)]
    found = found or [column for column in free if answers_in(column.text)]
    if len(found) != 1:
        cause = "several columns hold numbers" if found else "no column is left that holds numbers"
        names = listed([column.name for column in found or table.columns])
        raise table.source.error(f"{cause}. Give --column one of {names}. {table.source.hint}")
    (column,) = found
    is_answer = column.name.lower() in (answers_in(column.text[:HEAD_LINES]) or "").split("|")
    if table.columns[0].name and (is_number(column.name) or is_answer):
        raise table.source.error(
            f"{quoted(column.name)} could be a column's name or its first value. "
            f"Add a header, or name the column with --column. {table.source.hint}"
        )
    return column
