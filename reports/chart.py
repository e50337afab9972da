"""Small inline SVG charts.

A report can hold hundreds. These take well under a millisecond and about 3 kB each, scale with
the page and keep their text as text; matplotlib's take a hundred times as long.
"""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from markupsafe import Markup

from reports import canvas
from reports.axis import Axis

_LEFT, _RIGHT, _TOP, _BOTTOM = 50, 18, 8, 36


@dataclass(frozen=True, eq=False)
class _Mark:
    kind: str
    x: Any
    y: Any
    name: str
    style: str


@dataclass(eq=False)
class Chart:
    """Add marks, then ``render``. Marks that share a name share a colour and a legend entry."""

    caption: str
    x_label: str
    y_label: str = ""
    log_x: bool = False
    log_y: bool = False
    x_range: tuple[float, float] | None = None
    y_range: tuple[float, float] | None = None
    #: Without ticks, for heights whose scale means nothing.
    bare_y: bool = False
    height: int = 220
    _marks: list[_Mark] = field(default_factory=list)

    def _add(self, kind: str, x: Any, y: Any, name: str, style: str | None) -> Self:
        if style is None:
            styles = {mark.name: mark.style for mark in self._marks if mark.style[0] == "c"}
            style = styles.get(name, f"c{len(styles)}")
        self._marks.append(_Mark(kind, np.asarray(x, float), np.asarray(y, float), name, style))
        return self

    def line(self, x: Any, y: Any, name: str = "", style: str | None = None) -> Self:
        return self._add("line", x, y, name, style)

    def band(self, x: Any, low: Any, high: Any, name: str = "", style: str = "muted") -> Self:
        x, low, high = np.broadcast_arrays(x, low, high)
        return self._add("area", np.r_[x, x[::-1]], np.r_[high, low[::-1]], name, style)

    def histogram(self, edges: Any, heights: Any, name: str = "", style: str = "muted") -> Self:
        return self._add(
            "area", np.repeat(edges, 2), np.r_[0, np.repeat(heights, 2), 0], name, style
        )

    def points(
        self, x: Any, y: Any, name: str = "", style: str | None = None, error: Any = None
    ) -> Self:
        """Dots, with bars reaching ``error`` above and below."""
        if error is not None:
            x, y, error = np.broadcast_arrays(x, y, error)
            ends = np.column_stack([y - error, y + error, np.full(y.shape, np.nan)])
            self._add("bars", np.repeat(x, 3), ends.ravel(), name, style)
        return self._add("dots", x, y, name, style)

    def rule(self, *, x: float = np.nan, y: float = np.nan, name: str = "") -> Self:
        """A dashed line across the whole chart, at one x or one y."""
        return self._add("rule", [x], [y], name, "muted")

    def render(self) -> Markup:
        bottom, right = self.height - _BOTTOM, canvas.WIDTH - _RIGHT
        left = _RIGHT if self.bare_y else _LEFT
        xs = np.concatenate([[], *(mark.x for mark in self._marks)])
        ys = np.concatenate([[], *(mark.y for mark in self._marks)])
        across = Axis.fit(self.x_range or xs, left, right, self.log_x, padding=0.0)
        up = Axis.fit(self.y_range or ys, bottom, _TOP, self.log_y, padding=0.04)

        grid = f"M{left} {bottom}H{right}"
        labels = canvas.text(
            (left + right) / 2,
            self.height - 5,
            canvas.shortened(self.x_label, 50) + across.note,
            "middle",
        )
        for at, tick in across.ticks():
            grid += f"M{at:.0f} {bottom}v4"
            labels += canvas.text(at, bottom + 14, tick, "middle")
        for at, tick in [] if self.bare_y else up.ticks():
            grid += f"M{left} {at:.0f}H{right}"
            labels += canvas.text(left - 4, at + 3, tick, "end")
        if y_label := self.y_label + ("" if self.bare_y else up.note):
            upright = canvas.text(-bottom / 2, 11, y_label, "middle")
            labels += Markup('<g transform="rotate(-90)">{}</g>').format(upright)

        legend: dict[str, tuple[str, str]] = {}
        for mark in self._marks:
            if mark.name:
                legend.setdefault(mark.name, (mark.kind, mark.style))
        # Broken lines go on top, so that one which runs along a solid line still shows.
        ordered = sorted(self._marks, key=lambda m: m.kind == "line" and m.style in ("c1", "c2"))
        marks = Markup().join(_path(mark, across, up) for mark in ordered)
        return canvas.figure(self.caption, self.height, grid, marks, labels, legend)


def _path(mark: _Mark, across: Axis, up: Axis) -> Markup:
    x, y = across.place(mark.x), up.place(mark.y)
    if mark.kind == "rule":
        x, y = np.where(np.isnan(x), across.ends, x), np.where(np.isnan(y), up.ends, y)
    shown = np.isfinite(x) & np.isfinite(y)
    after_gap = np.r_[True, ~shown[:-1]] | (mark.kind == "dots")
    if mark.kind in ("line", "area") and len(x) > 2:
        # Points inside a level stretch cost bytes and show nothing.
        level = (y[:-2] == y[1:-1]) & (y[1:-1] == y[2:]) & (np.diff(x)[1:] * np.diff(x)[:-1] >= 0)
        shown[1:-1] &= ~level
    tail = "h0" if mark.kind == "dots" else ""
    steps = zip(after_gap[shown].tolist(), x[shown].tolist(), y[shown].tolist(), strict=True)
    d = "".join(f"{'M' if gap else 'L'}{a:g} {b:g}{tail}" for gap, a, b in steps)
    return canvas.path(mark.kind, mark.style, d)
