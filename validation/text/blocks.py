"""What a report is made of, for the terminal and the page alike."""

from collections.abc import Sequence
from typing import NamedTuple

from validation.text import wording

_LONG = 120


class TextTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str

    def __str__(self) -> str:
        if self.header[-1] != "definition" or all(len(row[-1]) < _LONG for row in self.rows):
            return f"{self.caption}\n{wording.table(self.header, self.rows)}"
        # As a column, long calls would push every row past the terminal's edge.
        listed = (f"{': '.join(row[:-1])}\n    {row[-1]}" for row in self.rows)
        return "\n".join([self.caption, *listed])


class Code(str):
    """A constructor call."""

    is_code = True


type Block = str | TextTable


class Section(NamedTuple):
    key: str
    title: str
    blocks: list[Block]
