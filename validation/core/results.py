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
    """The outcome of a check. Each is also its own lower-case string, as in the JSON.

    Attributes
    ----------
    PASS
        No error was found, and the evidence rules out one larger than the check's tolerance.
    FAIL
        An error was found. A right model and sampler fail at most at the check's false-alarm rate.
    INCONCLUSIVE
        Neither: for example, there were too few draws to rule an error out. It is not a pass.

    Examples
    --------
    >>> from validation import Verdict
    >>> Verdict.PASS == "pass"
    True
    >>> print(Verdict.worst([Verdict.PASS, Verdict.INCONCLUSIVE]))
    inconclusive
    """

    PASS = "pass"
    FAIL = "fail"
    INCONCLUSIVE = "inconclusive"

    @classmethod
    def worst(cls, verdicts: Iterable["Verdict"]) -> "Verdict":
        """Fail if any fails, and pass only if there are some and all pass."""
        seen = set(verdicts)
        if cls.FAIL in seen:
            return cls.FAIL
        return cls.PASS if seen == {cls.PASS} else cls.INCONCLUSIVE


class Result:
    """What every check returns: a frozen dataclass that can be read, stored and drawn.

    ``describe()`` gives the text that the command prints, and ``to_dict()`` the data of its JSON.
    ``reports.render`` draws the report, which a notebook shows by itself.

    Examples
    --------
    >>> import validation
    >>> from conjugate import BetaBinomial
    >>> exact = BetaBinomial(2, 5).update(7, trials=20)
    >>> result = validation.compare(exact.sample((4, 1000), rng=1), exact)
    >>> print(result.describe())
    Pass...
    >>> round(result.to_dict()["posterior"]["theta"]["mean"], 4)  # 9 / 27
    0.3333
    """

    def to_dict(self) -> dict[str, Any]:
        """Plain data for strict JSON: a number that is not finite becomes None."""
        as_dict: dict[str, Any] = plain(self)
        return as_dict

    def describe(self) -> str:
        """The findings in words and tables, for a terminal."""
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
