"""Search for a counterexample to each property with Hypothesis."""

import tempfile
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch

import hypothesis
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.internal.conjecture import providers

from validation.core.results import Verdict
from validation.suite.case import Setting
from validation.suite.properties import PROPERTIES, NotApplicableError, Problem

EXAMPLES = 15


def _powers_of_ten(low: float, high: float) -> st.SearchStrategy[float]:
    return st.floats(low, high).map(lambda exponent: 10**exponent)


_SETTINGS = st.builds(
    Setting,
    n=st.integers(2, 60),
    strength=_powers_of_ten(-2, 4),
    scale=_powers_of_ten(-6, 9),
    offset=st.floats(-100, 100),
    conflict=st.floats(0, 5),
    variant=st.integers(0, 11),
)


@dataclass(frozen=True)
class PropertyResult:
    name: str
    family: str
    verdict: Verdict
    examples: int
    counterexample: str | None = None


def _without_loaded_constants() -> AbstractContextManager[object]:
    """Hypothesis tries the numbers in whatever source is loaded, which a seed does not fix."""
    internals: Any = providers
    return patch.object(
        providers, "_get_local_constants", lambda: internals.Constants(), create=True
    )


def check_property(name: str, family: str, seed: int) -> PropertyResult | None:
    """None where the property does not apply to the family."""
    tried: list[Problem] = []

    @hypothesis.seed(seed)
    @hypothesis.settings(
        max_examples=EXAMPLES,
        database=None,
        deadline=None,
        report_multiple_bugs=False,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(_SETTINGS, st.integers(0, 2**32))
    def search(setting: Setting, data_seed: int) -> None:
        tried.append(Problem(family, setting, data_seed))
        try:
            PROPERTIES[name](tried[-1])
        except NotApplicableError:
            tried.pop()

    # Hypothesis keeps files in the working directory unless it is sent elsewhere.
    with tempfile.TemporaryDirectory() as scratch, _without_loaded_constants():
        set_hypothesis_home_dir(scratch)
        try:
            search()
        except Exception as error:
            found = f"{tried[-1:]}: {type(error).__name__}: {' '.join(str(error).split()):.300}"
            return PropertyResult(name, family, Verdict.FAIL, len(tried), found)
        finally:
            set_hypothesis_home_dir(None)
    return PropertyResult(name, family, Verdict.PASS, len(tried)) if tried else None
