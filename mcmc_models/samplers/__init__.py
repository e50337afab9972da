"""The samplers that can run a target."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcmc_models.compiler.program import Target
from mcmc_models.errors import SamplerError as SamplerError
from mcmc_models.samplers.nuts import run_nutpie
from mcmc_models.samplers.run import Request, Run
from mcmc_models.samplers.through_pymc import run_pymc


def sample(
    target: Target,
    sampler: str = "nutpie",
    *,
    chains: int,
    draws: int,
    tune: int,
    rng: np.random.Generator,
    names: Sequence[str] | None = None,
    **nutpie_settings: Any,
) -> Run:
    """``names`` picks the variables to return, the free ones by default."""
    wanted = tuple(target.program.sizes if names is None else names)
    request = Request(chains, draws, tune, int(rng.integers(2**32)), wanted)
    if sampler == "nutpie":
        return run_nutpie(target, request, **nutpie_settings)
    return run_pymc(target, sampler, request)
