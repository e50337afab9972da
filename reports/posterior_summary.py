"""The page for an exact posterior."""

from collections.abc import Iterator, Mapping

import numpy as np

from reports.chart import Chart
from reports.page import Page, fill
from validation.core.summaries import Curve, Posteriors
from validation.exact.posterior import PosteriorSummary
from validation.text import posteriors
from validation.text.amounts import listed, short_call

_STYLES = {"posterior": "c0", "prior": "c1"}
#: A posterior that takes less of its chart's width than this gets a second chart to itself.
_LEAST_WIDTH = 0.1


def page(result: PosteriorSummary) -> Page:
    body = fill(
        "posterior_summary.html",
        opening=posteriors.opening(result),
        calls=posteriors.calls(result),
        tables=posteriors.tables(result, pooled=bool(result.groups)),
        charts=list(charts(result, list(result.curves))),
        code=result.code,
        prior=short_call(result.prior_call),
    )
    return Page(posteriors.title(result), body)


def charts(result: Posteriors, labels: list[str]) -> Iterator[Chart]:
    for label in next(iter(result.groups.values())).curves if result.groups else ():
        chart = Chart("Posterior in each group", result.named(label), bare_y=True)
        for name, group in result.groups.items():
            chart.line(group.curves[label].x, group.curves[label].y, name)
        yield chart
    for label in labels:
        curves = result.curves[label]
        caption = listed(list(curves)).capitalize()
        if len(curves) > 1:
            caption += ", at equal heights"
        yield curves_chart(caption, result.named(label), curves)
        posterior = curves["posterior"]
        bulk = posterior.x[posterior.y > 0.005]
        if bulk.size > 5 and np.ptp(bulk) < _LEAST_WIDTH * np.ptp(posterior.x):
            near = (bulk.min() <= posterior.x) & (posterior.x <= bulk.max())
            enlarged = {"posterior": Curve(posterior.x[near], posterior.y[near])}
            yield curves_chart("The posterior, enlarged", result.named(label), enlarged)


def curves_chart(caption: str, x_label: str, curves: Mapping[str, Curve]) -> Chart:
    chart = Chart(caption, x_label, y_range=(0, 1), bare_y=True)
    if likelihood := curves.get("likelihood"):
        # As an area, it still shows where the posterior lies on top of it.
        chart.band(likelihood.x, 0, likelihood.y, "likelihood")
    for name, style in reversed(_STYLES.items()):
        if name in curves:
            chart.line(curves[name].x, curves[name].y, name, style)
    return chart
