"""A forest plot: one labelled interval to a row."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from reports.axis import Axis
from reports.chart import WIDTH
from reports.page import fill

_LEFT, _RIGHT, _ROW = 76, 14, 26


@dataclass(frozen=True)
class Forest:
    caption: str
    x_label: str
    #: A name, and the low end, the middle and the high end.
    rows: Sequence[tuple[str, Sequence[float]]]
    #: Where to draw a dashed line; nan for none.
    rule: float

    def render(self) -> Markup:
        values = [self.rule, *(value for _, row in self.rows for value in row)]
        axis = Axis.fit(values, _LEFT, WIDTH - _RIGHT, log=False, padding=0.05)
        return fill("forest.html", forest=self, axis=axis, width=WIDTH, step=_ROW)
