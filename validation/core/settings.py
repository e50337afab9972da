"""Checks on the settings that long runs share, and their limits."""

import numpy as np

from conjugate import InputError

#: By the name of a setting. Past these a run would exhaust memory, or never end.
LIMITS = {
    "replicates": 10**9,
    "n": 10**15,
    "draws": 10**7,
    "tune": 10**6,
    "chains": 1000,
    "simulated": 10**5,
    "workers": 1024,
}
#: Where each replicate is sampled.
MOST_FITS, MOST_DRAWS_IN_A_REPLICATE = 10**7, 10**6
#: Where each observation is simulated, and not just the statistics.
MOST_OBSERVATIONS = 10**7
#: Tuning steps and draws, over all chains.
MOST_STEPS = 2 * 10**7


def count(name: str, value: object, least: int = 1, most: int | None = None) -> int:
    """A whole number. ``most`` is the setting's entry in ``LIMITS`` by default."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or value < least:
        raise InputError(f"{name} must be a whole number from {least} up, not {value!r:.60}")
    most = LIMITS.get(name) if most is None else most
    if most is not None and value > most:
        raise InputError(f"{name} must be at most {most:,}, not {value!s:.60}")
    return int(value)


def fraction(name: str, value: object, most: float) -> float:
    if not isinstance(value, float | int | np.floating) or not 0 < value <= most:
        raise InputError(f"{name} must be above 0 and at most {most}, not {value!r:.60}")
    return float(value)
