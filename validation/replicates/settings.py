"""Checks on the settings that long runs share."""

import numpy as np

from conjugate import InputError


def count(name: str, value: object, least: int = 1) -> int:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r:.60}")
    return int(value)


def fraction(name: str, value: object, most: float) -> float:
    if not isinstance(value, float | int | np.floating) or not 0 < value <= most:
        raise InputError(f"{name} must be above 0 and at most {most}, not {value!r:.60}")
    return float(value)
