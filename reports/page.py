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
    """What a reader needs to repeat the run."""

    versions: Mapping[str, str]
    seed: int | None = None
    command: str | None = None
    #: What the reader must know about the input, such as rows left out.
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
