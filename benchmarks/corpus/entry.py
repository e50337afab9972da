from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Entry:
    build: Callable[[], Any]
    #: A question that its author might ask, for a prior check.
    claim: str
    credit: str
    #: For calibration, where the model cannot simulate its own data.
    simulator: Callable[..., dict] | None = None


CORPUS: dict[str, Entry] = {}


def entry(claim, credit, simulator=None):
    """Add a function of ``rng`` to the corpus under its own name."""

    def add(build):
        CORPUS[build.__name__] = Entry(
            lambda: build(np.random.default_rng(0)), claim, credit, simulator
        )
        return build

    return add
