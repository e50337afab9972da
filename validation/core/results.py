"""What all results share: verdicts, strict JSON and display in a notebook."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import fields, is_dataclass
from enum import Enum, StrEnum
from importlib.metadata import entry_points
from typing import Any

import numpy as np

#: Field metadata for what is only there to be drawn, and stays out of the JSON.
FIGURE = {"figure": True}


class Verdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"

    @classmethod
    def worst(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        """Fail if any fails, and pass only if there are some and all pass."""
        seen = set(verdicts)
        return (
            cls.FAIL if cls.FAIL in seen else cls.PASS if seen == {cls.PASS} else cls.INCONCLUSIVE
        )


class Result:
    """The base of frozen dataclasses. Those that users get define ``describe``."""

    def to_dict(self) -> dict[str, Any]:
        """Plain data for strict JSON: a number that is not finite becomes None."""
        as_dict: dict[str, Any] = plain(self)
        return as_dict

    def describe(self) -> str:
        raise NotImplementedError

    def __repr__(self) -> str:
        return self.describe()

    def _repr_html_(self) -> str:
        # The layer above registers itself, so this one need not know about HTML.
        return str(entry_points(group="conjucheck.display")["notebook"].load()(self))


def plain(value: Any) -> Any:
    if is_dataclass(value):
        kept = (f.name for f in fields(value) if not f.metadata.get("figure"))
        return {name: plain(getattr(value, name)) for name in kept}
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
