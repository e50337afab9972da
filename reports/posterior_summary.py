"""The page for an exact posterior."""

from collections.abc import Mapping

from reports.chart import Chart
from reports.page import Page, fill
from validation.core.summaries import Curve, Posteriors
from validation.exact.posterior import PosteriorSummary
from validation.text import posteriors
from validation.text.amounts import amount

_TOGETHER = "Prior, likelihood and posterior, at equal heights"
_STYLES = {"posterior": "c0", "prior": "c1", "likelihood": "c2"}


def page(result: PosteriorSummary) -> Page:
    return Page(
        "Exact posterior",
        fill(
            "posterior_summary.html",
            result=result,
            size=amount(result.n, result.unit),
            calls=posteriors.calls(result),
            tables=posteriors.tables(result),
            charts=charts(result),
        ),
    )


def charts(result: Posteriors) -> list[Chart]:
    drawn = [
        curves_chart(_TOGETHER if "prior" in curves else "Posterior", result.named(label), curves)
        for label, curves in result.curves.items()
    ]
    for label in next(iter(result.groups.values())).curves if result.groups else ():
        each = {name: group.curves[label] for name, group in result.groups.items()}
        drawn.append(Chart("Posterior in each group", result.named(label), bare_y=True))
        for name, curve in each.items():
            drawn[-1].line(curve.x, curve.y, name)
    return drawn


def curves_chart(caption: str, x_label: str, curves: Mapping[str, Curve]) -> Chart:
    chart = Chart(caption, x_label, y_range=(0, 1), bare_y=True)
    for name, curve in curves.items():
        chart.line(curve.x, curve.y, name, _STYLES[name])
    return chart
