"""What a statistic found, as data. ``validation.text`` puts it into words."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Finding:
    kind: str
    #: The parameter or quantity that it is about.
    label: str | None = None
    #: Signed, in a unit that the kind fixes.
    size: float | None = None
    #: Any further numbers or names that its sentence needs.
    details: Mapping[str, Any] = field(default_factory=dict)
