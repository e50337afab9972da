"""Experiments on a simulator: change a part of its random numbers, and see what moves."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any

import numpy as np

from conjugate.arrays import Array, Values

#: Takes a generator, and returns parameters and data by name.
type Simulation = Callable[[np.random.Generator], Values]

_DRAWING = {name for name in dir(np.random.Generator) if not name.startswith("_")}
_DRAWING -= {"bit_generator", "spawn"}
_MOST_CALLS = 500


class Noise(np.random.Generator):
    """Each call has a stream of its own, so that one can be drawn afresh and the rest stay put.

    ``redrawn`` maps the number of a call to the flat positions to draw afresh, or to None for all.
    """

    def __init__(self, seed: int, redrawn: Mapping[int, Array | None] | None = None) -> None:
        super().__init__(np.random.PCG64(seed))
        self._seed, self._redrawn = seed, redrawn or {}
        #: How many numbers each call so far returned.
        self.sizes: list[int] = []

    def __getattribute__(self, name: str) -> Any:
        return partial(self._draw, name) if name in _DRAWING else super().__getattribute__(name)

    def _draw(self, method: str, *args: Any, **kwargs: Any) -> Any:
        call = len(self.sizes)

        def drawn(version: int) -> Any:
            rng = np.random.default_rng([self._seed, call, version])
            return getattr(rng, method)(*args, **kwargs)

        positions = self._redrawn.get(call)
        values = drawn(int(call in self._redrawn and positions is None))
        if positions is not None:
            values.flat[positions] = drawn(1).flat[positions]
        self.sizes.append(np.size(values))
        return values


def differences(one: Values, other: Values) -> dict[str, Array]:
    return {name: np.not_equal(one[name], other[name]) for name in one}


def calls_behind(simulate: Simulation, names: Collection[str]) -> list[int]:
    """The calls to the generator that move any of these values."""
    noise = Noise(0)
    usual, found = simulate(noise), []
    for call in range(min(len(noise.sizes), _MOST_CALLS)):
        moved = differences(usual, simulate(Noise(0, {call: None})))
        if any(moved[name].any() for name in names):
            found.append(call)
    return found


def acts_on_others(simulate: Simulation, name: str, positions: Array, seed: int) -> bool:
    """Whether other arrays move when just these entries of this one are drawn afresh."""
    noise = Noise(seed)
    usual = simulate(noise)
    alike = [call for call, size in enumerate(noise.sizes) if size == np.size(usual[name])]
    attempts = [{call: positions if noise.sizes[call] > 1 else None} for call in alike]
    if len(positions) == np.size(usual[name]):
        attempts = [{call: None} for call in range(len(noise.sizes))]
    for redrawn in attempts[:_MOST_CALLS]:
        moved = differences(usual, simulate(Noise(seed, redrawn)))
        own = np.flatnonzero(moved.pop(name))
        if own.size and np.isin(own, positions).all() and any(map(np.any, moved.values())):
            return True
    return False
