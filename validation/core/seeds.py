"""Seeds: one number reproduces a run, and each part of it has a stream of its own."""

import secrets

import numpy as np

from conjugate import InputError


def resolve_seed(seed: int | None) -> int:
    """The seed given, or a fresh one that the result can record."""
    if seed is None:
        return secrets.randbelow(2**31)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")
    return int(seed)


def stream(seed: int, *path: int | str) -> np.random.Generator:
    """The generator of one part of a run, whatever else runs and in whatever order."""
    key = [int.from_bytes(part.encode()) if isinstance(part, str) else part for part in path]
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))
