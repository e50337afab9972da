"""Results in, self-contained HTML out.

A result of class ``SomeName`` is drawn by ``page(result)`` in the module ``reports.some_name``.
"""

import re
from importlib import import_module

from reports.page import Page, Provenance, fill
from validation.core.results import Result
from validation.core.versions import versions

__all__ = ["Provenance", "notebook", "render"]


def _page(result: Result) -> Page:
    module = re.sub(r"(?<!^)(?=[A-Z])", "_", type(result).__name__).lower()
    page: Page = import_module(f"reports.{module}").page(result)
    return page


def render(result: Result, provenance: Provenance | None = None) -> str:
    """A whole HTML document that needs no other file and no network."""
    provenance = provenance or Provenance(versions(), getattr(result, "seed", None))
    return str(fill("document.html", page=_page(result), provenance=provenance))


def notebook(result: Result) -> str:
    """The same tables and figures as a fragment, with styles that do not leak out of it."""
    return str(fill("fragment.html", page=_page(result), provenance=None))
