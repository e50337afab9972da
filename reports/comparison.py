"""The report of one comparison, and its figures."""

from markupsafe import Markup

from reports.chart import Chart
from reports.page import Page, fill
from validation.text.verdict import SOURCES, title
from validation.verdict.comparison import ERROR_HEADER, Comparison
from validation.verdict.draws.pictures import Picture
from validation.verdict.draws.table import HEADER

_HEIGHT = 170
_STYLES = {"posterior": "c0", "prior": "c1", "likelihood": "c2"}


def _charts(picture: Picture, source: str) -> list[Chart]:
    label, gap = picture.label, picture.ecdf_gap
    density = Chart(f"{label}: {source} density over the draws", label, bare_y=True, height=_HEIGHT)
    density.histogram(picture.histogram.x, picture.histogram.y, "draws")
    density.line(picture.density.x, picture.density.y, source)
    ecdf = Chart(f"{label}: ECDF minus the {source} CDF", f"{source} CDF", height=_HEIGHT)
    ecdf.band(gap.x, -picture.band, picture.band, "99% band at the draws' ESS").line(
        gap.x, gap.y, "difference"
    )
    learning = Chart(
        f"{label}: prior, likelihood and posterior", label, bare_y=True, height=_HEIGHT
    )
    for name, curve in picture.learning.items():
        learning.line(curve.x, curve.y, name, _STYLES[name])
    return [density, ecdf, learning] if len(picture.learning) > 1 else [density, ecdf]


def details(result: Comparison) -> Markup:
    """The table and the figures, which the suite's report shows for each case too."""
    source = SOURCES.get(result.evidence, "exact")
    return fill(
        "comparison_details.html",
        result=result,
        header=HEADER,
        error_header=ERROR_HEADER,
        source=source,
        charts=[_charts(p, source) for p in result.pictures],
    )


def page(result: Comparison) -> Page:
    return Page(
        title(result.evidence, result.two_models),
        fill("comparison.html", result=result, details=details(result)),
    )
