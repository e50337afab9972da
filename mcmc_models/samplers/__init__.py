"""The samplers that can run a target."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mcmc_models.compiler.program import Target
from mcmc_models.errors import ModelError, SamplerError
from mcmc_models.samplers.advi import run_advi
from mcmc_models.samplers.nuts import run_nutpie
from mcmc_models.samplers.run import Request, Run, Started
from mcmc_models.samplers.through_pymc import run_pymc

__all__ = ["Run", "SamplerError", "Started", "sample"]


def sample(
    target: Target,
    sampler: str = "nutpie",
    *,
    chains: int,
    draws: int,
    tune: int,
    rng: np.random.Generator,
    names: Sequence[str] | None = None,
    target_accept: float | None = None,
    **nutpie_settings: Any,
) -> Run:
    """Draw from ``target`` with nutpie, pymc, metropolis, slice, numpyro or advi.

    ``names`` picks the variables to return, the free ones by default. A sampler ignores the
    settings that mean nothing to it.
    """
    wanted = tuple(target.program.sizes if names is None else names)
    request = Request(chains, draws, tune, int(rng.integers(2**32)), wanted)
    if sampler in ("nutpie", "pymc", "numpyro", "advi") and not target.program.has_gradient:
        if sampler in ("numpyro", "advi"):
            raise ModelError(
                f"{sampler} needs the gradient of the density, and the model has none. "
                'Use sampler="slice" or "metropolis"'
            )
        # As pm.sample does, leave the choice of a method for each variable to PyMC.
        return run_pymc(target, "pymc", request, {})
    tuning: dict[str, Any] = {} if target_accept is None else {"target_accept": target_accept}
    if sampler == "nutpie":
        return run_nutpie(target, request, **tuning, **nutpie_settings)
    if sampler == "advi":
        return run_advi(target, request)
    if sampler == "numpyro":
        from mcmc_models.samplers.through_numpyro import run_numpyro

        return run_numpyro(target, request, **tuning)
    return run_pymc(target, sampler, request, tuning)
