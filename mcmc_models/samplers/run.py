"""What is asked of a sampler, and what it gives back."""

from dataclasses import dataclass

import numpy as np

from mcmc_models.compiler.graphs import Array
from mcmc_models.compiler.program import Target


class Started(Target):
    """A target whose chains each begin at one of these unconstrained points."""

    def __init__(self, target: Target, points: Array) -> None:
        super().__init__(target.program, target.data)
        self._points = points

    def jittered_start(self, seed: int) -> Array:
        return np.array(np.random.default_rng(seed).choice(self._points))


@dataclass(frozen=True)
class Request:
    chains: int
    draws: int
    tune: int
    seed: int
    #: The variables to return.
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Run:
    #: Constrained values by name, shaped (chain, draw, ...).
    draws: dict[str, Array]
    divergences: int
    #: The time spent sampling, warm-up included.
    seconds: float
    #: Shaped (chain, draw, dimension).
    unconstrained: Array
    #: The one that ran, which is "pymc" where nutpie was asked for a model with no gradient.
    sampler: str = "nutpie"
    #: True where the draws form no chain, and need no thinning.
    independent: bool = False
