"""The report of a calibration run."""

import numpy as np

from reports.chart import Chart
from reports.page import Page, fill
from validation.calibration.result import Calibration, RankedQuantity

_DRAWN, _LISTED = 36, 500


def page(result: Calibration) -> Page:
    shown = result.worst_first[:_DRAWN]
    header, lines = result.table()
    body = fill(
        "calibration.html",
        result=result,
        header=header,
        lines=lines[:_LISTED],
        unlisted=len(lines) > _LISTED,
        undrawn=len(lines) > _DRAWN,
        differences=[_difference(result, each) for each in shown if len(each.ranks)],
        histograms=[_histogram(each) for each in shown if len(each.ranks)],
    )
    return Page(_title(result), body)


def _title(result: Calibration) -> str:
    names = list(dict.fromkeys(each.variable for each in result.quantities))
    own = [name for name in names if name not in ("log likelihood", "closeness to the data")]
    about = ", ".join(own[:4]) + (", …" if len(own) > 4 else "")
    return (
        f"Simulation-based calibration of {about}{', given the data' if result.given_data else ''}"
    )


def _caption(quantity: RankedQuantity) -> str:
    return f"{quantity.label}: {quantity.reading or quantity.verdict}"


def _difference(result: Calibration, quantity: RankedQuantity) -> Chart:
    x = np.r_[0, result.grid, 1]
    low, high, difference = (np.pad(y, 1) for y in (*result.band, quantity.difference))
    chart = Chart(_caption(quantity), "fractional rank", "ECDF − uniform", height=180)
    return chart.band(x, low, high).rule(y=0).line(x, difference)


def _histogram(quantity: RankedQuantity) -> Chart:
    heights, edges = np.histogram(quantity.ranks, 20, (0, 1), density=True)
    chart = Chart(_caption(quantity), "fractional rank", "density", height=150)
    return chart.histogram(edges, heights, style="c0").rule(y=1)
