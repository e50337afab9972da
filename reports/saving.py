"""The figures of a page, as files of their own."""

import html
import re
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from conjugate import InputError
from reports.page import Page

# Users' text is escaped, so neither a tag nor a quote can come from it.
_SVG = re.compile(r'<svg [^>]*aria-label="([^"]*)".*?</svg>', re.S)
#: Pixels of a PNG to each unit of the SVG: 1,800 wide, or 300 dpi at six inches.
_PNG_SCALE = 5


@dataclass(frozen=True)
class Figure:
    """One figure of a report, with its title, axes and legend.

    Attributes
    ----------
    title : str
        As it is written above the figure.
    svg : str
        A whole SVG document.

    Examples
    --------
    >>> import reports
    >>> from conjugate import BetaBinomial
    >>> from validation import check_prior
    >>> check = check_prior(BetaBinomial(4, 6), summary={"successes": 14, "trials": 100})
    >>> reports.figures(check)[0].svg[:4]
    '<svg'
    """

    title: str
    svg: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the figure to a file.

        Parameters
        ----------
        path : str or path
            Ends in ``.svg``, or in ``.png`` for an image 1,800 pixels wide.
        """
        path = Path(path)
        if path.suffix.lower() == ".svg":
            path.write_text(self.svg, encoding="utf-8")
        elif path.suffix.lower() == ".png":
            path.write_bytes(self._png())
        else:
            raise InputError(f"a figure is saved as .svg or .png, not as {path.name}")

    def _png(self) -> bytes:
        try:
            # It brings its own font, so the text is drawn on a machine that has none.
            import vl_convert
        except ImportError:
            raise InputError(
                'PNG is an optional extra: run pip install ".[png]" in a clone of conjucheck'
            ) from None
        return bytes(vl_convert.svg_to_png(self.svg, scale=_PNG_SCALE))

    def _repr_svg_(self) -> str:
        return self.svg


def figures_of(page: Page) -> list[Figure]:
    return [Figure(html.unescape(found[1]), found[0]) for found in _SVG.finditer(str(page.body))]
