"""The page for a prior with no data."""

from reports.chart import Chart
from reports.page import Page, fill
from validation.text.prior_alone import story
from validation.trials.prior_alone import PriorAlone


def page(found: PriorAlone) -> Page:
    charts: dict[str, Chart] = {}
    for name, arm in found.arms.items():
        for label, curve in arm.curves.items():
            chart = charts.setdefault(label, Chart("Prior density", label, bare_y=True).rule(y=0))
            chart.line(curve.x, curve.y, name if len(found.arms) > 1 else "")
    told = story(found)
    return Page(told.title, fill("story.html", story=told, figures={"assumed": charts.values()}))
