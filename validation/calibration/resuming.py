"""Decide whether a checkpoint is of this very model and fit."""

import ast
import inspect
import textwrap
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from conjugate.arrays import Array
from validation.calibration import ranks
from validation.calibration.fingerprint import Fingerprint
from validation.core.checkpoint import Location, digest, stored_records, stored_settings

MODEL, FIT = "model, simulator or quantities", "sampler"
_UNCONFIRMED = (
    "These versions draw or compute other numbers from a seed, so the checkpoint could not be "
    "confirmed to be of this very model, simulator and quantities."
)


def is_from_first_release(checkpoint: Location | None) -> bool:
    return isinstance(stored_settings(checkpoint).get(MODEL), str)


def is_current(record: Mapping[str, Any]) -> bool:
    """0.1.0 kept a chain that diverged, which today runs again."""
    return "retried" in record or not record.get("diverged")


def model_entry(fingerprint: Fingerprint, checkpoint: Location) -> tuple[Any, tuple[str, ...]]:
    """The model's entry in the header, which is the stored one if it is the same, and notes."""
    stored = stored_settings(checkpoint).get(MODEL)
    if stored is None:
        return fingerprint.to_json(), ()
    if fingerprint.matches(stored):
        return stored, ()
    records = stored_records(checkpoint).values()
    sizes = {len(record["ranks"]) for record in records if "ranks" in record}
    if sizes <= {len(fingerprint.labels)} and fingerprint.may_match(stored):
        return stored, (_UNCONFIRMED,)
    return fingerprint.to_json(), ()


def function_entry(
    functions: list[Any], draws: Array | None, checkpoint: Location, same_data: bool
) -> Any:
    """The same for a user's fit, from its code and its ``draws`` for one trial data set.

    A chain follows another path on another processor. So a fit is the same if it gives the same
    draws, or if it is the same code and its draws differ as two runs would.
    """
    own: dict[str, Any] = {"code": digest([_code(function) for function in functions])}
    if draws is not None:
        effective = len(draws) / ranks.thinning(np.ascontiguousarray(draws.T))
        own["means"] = np.nan_to_num(draws.mean(0)).tolist()
        own["errors"] = np.nan_to_num(draws.std(0) / np.sqrt(effective)).tolist()
    stored = stored_settings(checkpoint).get(FIT)
    if not isinstance(stored, dict) or len(stored.get("means", [])) != len(own.get("means", [])):
        return own
    if draws is None or not same_data:
        return stored if stored["code"] == own["code"] else own
    ours, theirs = ([each["means"], each["errors"]] for each in (own, stored))
    if len(functions) == 1 and np.allclose(ours, theirs, rtol=1e-10, atol=0):
        return stored
    gaps = abs(np.subtract(ours[0], theirs[0]))
    alike = np.all(gaps <= 6 * np.hypot(ours[1], theirs[1]))
    return stored if alike and stored["code"] == own["code"] else own


def _code(function: Any) -> Any:
    """Its source without comments or layout, and the plain values that it closes over."""
    if isinstance(function, partial):
        return [_code(function.func), _plain([*function.args, *function.keywords.values()])]
    try:
        source = ast.unparse(ast.parse(textwrap.dedent(inspect.getsource(function))))
    except (OSError, TypeError, SyntaxError):
        source = getattr(function, "__qualname__", type(function).__qualname__)
    if not inspect.isfunction(function):
        return [source, _plain(list(getattr(function, "__dict__", {}).values()))]
    outside = inspect.getclosurevars(function)
    return [source, _plain([*outside.nonlocals.values(), *outside.globals.values()])]


def _plain(values: list[Any]) -> list[Any]:
    return [value for value in values if isinstance(value, int | float | str)]
