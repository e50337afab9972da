"""The samplers that ``pm.sample`` runs, through that function."""

import logging

import pymc as pm

from mcmc_models.compiler.program import Target
from mcmc_models.errors import SamplerError, first_line
from mcmc_models.samplers.run import Request, Run

_STEPS = {"metropolis": pm.Metropolis, "slice": pm.Slice}


def run_pymc(target: Target, sampler: str, request: Request) -> Run:
    for name, value in target.data.items():
        target.program.data[name].set_value(value)
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        with target.program.model:
            how = {"step": _STEPS[sampler]()} if sampler in _STEPS else {"nuts_sampler": sampler}
            trace = pm.sample(
                request.draws,
                tune=request.tune,
                chains=request.chains,
                cores=1,
                random_seed=request.seed,
                progressbar=False,
                compute_convergence_checks=False,
                **how,
            )
    except pm.exceptions.SamplingError as error:
        raise SamplerError(first_line(error)) from None
    finally:
        logger.setLevel(level)
    posterior, statistics = trace["posterior"], trace["sample_stats"]
    divergences = int(statistics["diverging"].sum()) if "diverging" in statistics else 0
    seconds = float((posterior.attrs | statistics.attrs)["sampling_time"])
    return Run({name: posterior[name].values for name in request.names}, divergences, seconds)
