"""Results in, self-contained HTML out."""

from importlib import import_module

from reports.page import Page, Provenance, fill
from reports.saving import Figure, figures_of
from validation.core.results import Result
from validation.core.versions import versions

__all__ = ["Figure", "Provenance", "figures", "notebook", "render"]

#: For each class of result, the module whose ``page(result)`` draws it. Both are given by name, so
#: that one report does not import what the others need, PyMC included.
PAGES = {
    "Calibration": "reports.calibration",
    "Comparison": "reports.comparison",
    "NumericalPosterior": "reports.numerical_posterior",
    "History": "reports.history",
    "Plan": "reports.plan",
    "PosteriorSummary": "reports.posterior_summary",
    "PriorAlone": "reports.prior_alone",
    "PriorCheck": "reports.prior_check",
    "SelfTest": "reports.self_test",
    "Study": "reports.study",
    "SuiteRun": "reports.suite_run",
}


def _page(result: Result) -> Page:
    if (kind := type(result).__name__) not in PAGES:
        raise TypeError(f"there is no report of a {kind}, only of {', '.join(PAGES)}")
    page: Page = import_module(PAGES[kind]).page(result)
    return page


def render(result: Result, provenance: Provenance | None = None) -> str:
    """Draw a result as a whole HTML document, which needs no other file and no network.

    Parameters
    ----------
    result : Result
        What a check returned, such as ``validation.compare`` or ``validation.check_prior``.
    provenance : Provenance, optional
        What the page says about the run. By default, the installed versions and the result's seed.

    Returns
    -------
    str
        The document. Save it as UTF-8.

    Examples
    --------
    >>> import reports, validation
    >>> from conjugate import BetaBinomial
    >>> exact = BetaBinomial(2, 5).update(7, trials=20)
    >>> result = validation.compare(exact.sample((4, 1000), rng=1), exact)
    >>> reports.render(result).lower().startswith("<!doctype html>")
    True
    """
    provenance = provenance or Provenance(versions(), getattr(result, "seed", None))
    return str(fill("document.html", page=_page(result), provenance=provenance))


def notebook(result: Result) -> str:
    """Draw a result as a fragment of HTML, with styles that do not leak out of it.

    Jupyter calls this for a result that ends a cell. Call it to put one in a page of your own.

    Parameters
    ----------
    result : Result
        What a check returned.

    Returns
    -------
    str
        The tables and figures of `render`, without the document around them or its provenance.

    Examples
    --------
    >>> import reports, validation
    >>> from conjugate import BetaBinomial
    >>> exact = BetaBinomial(2, 5).update(7, trials=20)
    >>> fragment = reports.notebook(validation.compare(exact.sample((4, 1000), rng=1), exact))
    >>> "<svg" in fragment, "<html" in fragment
    (True, False)
    """
    return str(fill("fragment.html", page=_page(result), provenance=None))


def figures(result: Result) -> list[Figure]:
    """The figures of a result's report, each of which can be saved as SVG or PNG.

    Parameters
    ----------
    result : Result
        Whatever a function of ``validation`` returned.

    Returns
    -------
    list of Figure
        In the order of the report.

    Examples
    --------
    >>> import reports
    >>> from conjugate import BetaBinomial
    >>> from validation import check_prior
    >>> check = check_prior(BetaBinomial(4, 6), summary={"successes": 14, "trials": 100})
    >>> any("likelihood" in figure.title for figure in reports.figures(check))
    True
    """
    return figures_of(_page(result))
