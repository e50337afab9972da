"""What the reports on trials share: their outline, and how they write a chance."""

import math
from typing import NamedTuple

from validation.text.blocks import Section


class Story(NamedTuple):
    title: str
    opening: list[str]
    sections: list[Section]
    #: Whether the opening holds something to worry about.
    warns: bool = False

    def describe(self) -> str:
        blocks = ["\n".join([self.title, *self.opening])]
        for section in self.sections:
            blocks += [f"== {section.title}", *map(str, section.blocks)]
        return "\n\n".join(blocks)


def percent(chance: float) -> str:
    """Three digits, which round neither to never nor to always. A dash stands for no value."""
    if math.isnan(chance):
        return "–"
    if chance < 1e-5:
        return "below 0.001%"
    return "above 99.9%" if chance > 0.999 else f"{100 * chance:.3g}%"
