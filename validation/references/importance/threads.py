"""Large array work on every core. Its size alone decides the cuts, so cores change no digit."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context

import numpy as np
from joblib import cpu_count

from conjugate.arrays import Array

#: A block of this many numbers stays in the processor's cache, and less is not worth a thread.
_BLOCK = 2**17


def side_by_side[T, R](function: Callable[[T], R], items: Sequence[T], numbers: int) -> list[R]:
    """The function of each item, where each call works through about that many numbers."""
    if len(items) < 2 or 2 * numbers < _BLOCK:
        return [function(item) for item in items]
    # The context holds NumPy's handling of errors.
    context = copy_context()
    with ThreadPoolExecutor(cpu_count()) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))


def by_blocks(function: Callable[[Array], Array], rows: Array) -> Array:
    """A function that treats each row apart, of all the rows."""
    blocks = np.array_split(rows, rows.size // _BLOCK or 1)
    return np.concatenate(side_by_side(function, blocks, blocks[0].size))
