"""Finding the header among a file's first rows, and a column by its name."""

import re
import unicodedata
from collections.abc import Sequence
from statistics import median_low

from conjucheck.files.cells import Table
from conjucheck.files.numerals import holds_numbers, is_number, is_value
from conjucheck.files.text import listed, quoted
from conjugate.errors import InputError

# "<5", "12 kg" or "#DIV/0!" opening a bare column is a bad value to report, not its name.
_SPOILT_VALUE = re.compile(r"[<>≤≥~$€£(]? ?[-+−]?[.,]?\d|#[A-Z/0]+[!?]?$|\S+ -?\d+[.,]\d+$")


def name_key(name: str) -> str:
    """A name without its letter case, spacing and invisible characters."""
    folded = unicodedata.normalize("NFKC", name).casefold().removeprefix("# ")
    return re.sub(r"[\s_\u200b\ufeff]+", "", folded)


def find_header(head: list[list[str]], wanted: Sequence[str]) -> tuple[int, bool]:
    """The index of the table's first row, and whether that row is a header. ``head`` has text."""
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
        if has_number[first] or any(has_number[first : index + 1]):
            break
        set_apart = not filled[index - 1] or head[index - 1][0].startswith("#")
        if (set_apart or filled[first] < usual <= filled[index]) and not _is_data(head[index]):
            first = index

    keys = set(map(name_key, wanted))
    found = [len(keys.intersection(map(name_key, filter(None, row)))) for row in head]
    named = [i for i in range(len(head)) if found[i] and (i == first or not has_number[i])]
    if named:
        return max(named, key=lambda i: (found[i], min(filled[i], least), i == first)), True
    return first, not _is_data(head[first])


def _is_data(row: list[str]) -> bool:
    cells = [cell for cell in row if cell]
    return all(map(is_value, cells)) or (len(cells) == 1 and bool(_SPOILT_VALUE.match(cells[0])))


def find_column(table: Table, name: str) -> int:
    found = [i for i, text in enumerate(table.header) if text == name.strip()] or [
        i for i, text in enumerate(table.header) if name_key(text) == name_key(name)
    ]
    if not found:
        names = listed([text for text in table.header if text])
        raise InputError(f"{table.name}: no column is named {quoted(name)}. Choose from {names}.")
    if len(found) > 1:
        raise InputError(
            f"{table.name}: columns {found[0] + 1} and {found[1] + 1} are both named "
            f"{quoted(name)}. Rename one."
        )
    return found[0]


def only_number_column(table: Table, taken: Sequence[int]) -> int:
    """The one number column that is not already ``taken``; row names do not count."""
    free = [i for i, text in enumerate(table.header) if i not in taken and (text or i > 0)]
    found = free if len(free) == 1 else [i for i in free if holds_numbers(table.columns[i])]
    if len(found) != 1:
        cause = "several columns hold numbers" if found else "no column is left that holds numbers"
        names = listed([table.header[i] for i in found] or table.header)
        raise InputError(f"{table.name}: {cause}. Choose one with --column, from {names}.")
    if is_number(name := table.header[found[0]]):
        raise InputError(
            f"{table.name}: {quoted(name)} could be a column's name or its first value. "
            "Add a header, or name the column with --column."
        )
    return found[0]
