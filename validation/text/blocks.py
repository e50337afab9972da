"""What a report is made of, for the terminal and the page alike."""

from collections.abc import Sequence
from typing import NamedTuple

from validation.text import wording


class TextTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str

    def __str__(self) -> str:
        return f"{self.caption}\n{wording.table(self.header, self.rows)}"


class Code(str):
    """A constructor call."""

    is_code = True


type Block = str | TextTable


class Section(NamedTuple):
    key: str
    title: str
    blocks: list[Block]
