"""The frame around every report, and the template engine. Templates escape all text."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from validation.text import wording


@dataclass(frozen=True)
class Page:
    title: str
    body: Markup


@dataclass(frozen=True)
class Provenance:
    """What a reader needs to repeat the run, for ``reports.render`` to put on the page.

    Parameters
    ----------
    versions : mapping of str to str
        The version of each package that the result depends on.
    seed : int, optional
        Left out where nothing is random.
    command : str, optional
        The command that repeats the run.
    notes : tuple of str, optional
        What the reader must know about the input, such as rows left out.

    Examples
    --------
    >>> import reports, validation
    >>> from conjugate import BetaBinomial
    >>> exact = BetaBinomial(2, 5).update(7, trials=20)
    >>> result = validation.compare(exact.sample((4, 1000), rng=1), exact)
    >>> provenance = reports.Provenance({"my sampler": "2.1"}, seed=1, command="make draws")
    >>> "make draws" in reports.render(result, provenance)
    True
    """

    versions: Mapping[str, str]
    seed: int | None = None
    command: str | None = None
    notes: tuple[str, ...] = ()


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("reports"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("number", "interval", "region", "counted"):
        environment.filters[name] = getattr(wording, name)
    return environment


def fill(template: str, **context: Any) -> Markup:
    return Markup(_environment().get_template(template).render(**context))
