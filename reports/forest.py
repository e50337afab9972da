"""Figures with one named row to each item: intervals in a forest, and dots in strips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from markupsafe import Markup

from reports import canvas
from reports.axis import Axis

_RIGHT, _ROW = 18, 22
_LONGEST_NAME = 24


class _Rows:
    """The names down the left, and an axis along the bottom that covers ``values``."""

    def __init__(self, names: Sequence[str], values: Sequence[float]) -> None:
        self._names = [canvas.shortened(name, _LONGEST_NAME) for name in names]
        left = 14 + 6 * max(map(len, self._names))
        self.axis = Axis.fit(values, left, canvas.WIDTH - _RIGHT, log=False, padding=0.05)
        self.heights = range(14, _ROW * len(names), _ROW)
        self._bottom = _ROW * len(names) + 6

    def rule(self, value: float) -> Markup:
        if not np.isfinite(value):
            return Markup()
        return canvas.path("rule", "c5", f"M{self.axis.place(value)} 0V{self._bottom}")

    def figure(
        self, caption: str, x_label: str, marks: Markup, legend: Mapping[str, tuple[str, str]]
    ) -> Markup:
        axis, bottom, grid = self.axis, self._bottom, ""
        labels = canvas.text(sum(axis.ends) / 2, bottom + 31, x_label + axis.note, "middle")
        for at, tick in axis.ticks():
            grid += f"M{at} 0V{bottom}"
            labels += canvas.text(at, bottom + 14, tick, "middle")
        for y, name in zip(self.heights, self._names, strict=True):
            labels += canvas.text(4, y + 4, name)
        return canvas.figure(caption, bottom + 36, grid, marks, labels, legend)


@dataclass(frozen=True)
class Forest:
    caption: str
    x_label: str
    #: A name, and the low end, the middle and the high end.
    rows: Sequence[tuple[str, Sequence[float]]]
    #: Where to draw a dashed line; nan for none.
    rule: float
    #: The same, for the other end of an interval.
    second_rule: float = np.nan

    def render(self) -> Markup:
        values = [value for _, row in self.rows for value in row]
        rows = _Rows([name for name, _ in self.rows], [self.rule, self.second_rule, *values])
        marks = rows.rule(self.rule) + rows.rule(self.second_rule)
        for y, (_, row) in zip(rows.heights, self.rows, strict=True):
            low, middle, high = rows.axis.place(row)
            style = "c0" if y == rows.heights[0] else "muted"
            marks += canvas.path("line", style, f"M{low} {y}H{high}")
            marks += canvas.path("dots", style, f"M{middle} {y}h0")
        return rows.figure(self.caption, self.x_label, marks, {})


@dataclass(frozen=True)
class Strips:
    """Errors from 0 up, against a limit."""

    caption: str
    x_label: str
    #: For each row, its values and whether each is to stand out.
    rows: Mapping[str, Sequence[tuple[float, bool]]]
    limit: float
    #: In the legend: of the limit, of ordinary values, and of those that stand out.
    names: tuple[str, str, str]

    def render(self) -> Markup:
        values = [value for row in self.rows.values() for value, _ in row]
        # One gross error must not squeeze the rest, and the limit, into the axis.
        end = min(max([self.limit, *values]), 3 * self.limit)
        rows = _Rows(list(self.rows), [0, end])
        steps = {False: "", True: ""}
        for y, row in zip(rows.heights, self.rows.values(), strict=True):
            for index, (value, stands_out) in enumerate(row):
                steps[stands_out] += f"M{rows.axis.place(value)} {y + 2 * (index % 5) - 4}h0"
        marks = rows.rule(self.limit)
        legend = {self.names[0]: ("rule", "c5")}
        for stands_out, style in ((False, "c0"), (True, "c1")):
            if steps[stands_out]:
                marks += canvas.path("dots", style, steps[stands_out])
                legend[self.names[1 + stands_out]] = ("dots", style)
        clipped = ", the largest at the edge" if max(values, default=0) > end else ""
        return rows.figure(self.caption + clipped, self.x_label, marks, legend)
