"""The page for a posterior that was integrated numerically."""

from reports.chart import Chart
from reports.page import Page, fill
from validation.exact.curves import density_curve, plot_range
from validation.references.numerical import HEADER, NumericalPosterior

_MOST_CHARTS = 12


def page(result: NumericalPosterior) -> Page:
    labels = result.labels if result.reliable else []
    charts = []
    for label in [each for each in labels if result.marginal(each).continuous][:_MOST_CHARTS]:
        marginal = result.marginal(label)
        curve = density_curve(marginal, plot_range(marginal))
        chart = Chart(f"{label}: posterior density", label, bare_y=True, height=170)
        charts.append(chart.line(curve.x, curve.y))
    names = list(dict.fromkeys(label.partition("[")[0] for label in result.labels))
    of = f" of {', '.join(names)}" if 0 < len(names) <= 4 else ""
    body = fill("numerical_posterior.html", result=result, header=HEADER, charts=charts)
    return Page(f"Numerical posterior{of}", body)
