"""What is asked of a sampler, and what it gives back."""

from dataclasses import dataclass
from typing import Any

from mcmc_models.compiler.graphs import Array


@dataclass(frozen=True)
class Request:
    chains: int
    draws: int
    tune: int
    seed: int
    names: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Run:
    #: Constrained values by name, shaped (chain, draw, ...).
    draws: dict[str, Array]
    divergences: int
    #: The time spent sampling, warm-up included. Only NumPyro's includes compiling.
    seconds: float
    #: Shaped (chain, draw, dimension). Only nutpie gives these.
    unconstrained: Any = None
