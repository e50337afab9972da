"""PyMC's own samplers, through ``pm.sample``."""

import copy
import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np
import pymc as pm
from pymc.model.core import FrozenModel

from mcmc_models.compiler.graphs import COMPILING
from mcmc_models.compiler.program import Program, Target
from mcmc_models.copies import rebuilt
from mcmc_models.errors import ModelError, SamplerError, first_line
from mcmc_models.samplers.run import Request, Run, Started

_STEPS = {"metropolis": pm.Metropolis, "slice": pm.Slice}


def run_pymc(target: Target, sampler: str, request: Request, tuning: Mapping[str, float]) -> Run:
    with _model_of(target, sampler) as model:
        how: dict[str, Any] = {"idata_kwargs": {"include_transformed": True}}
        if sampler in _STEPS:
            step, untuned = _step(model, sampler)
            step.sampling_state = copy.deepcopy(untuned)
            how["step"] = step
        else:
            how |= {"nuts_sampler": sampler, **tuning}
        if isinstance(target, Started):
            seeds = range(request.seed, request.seed + request.chains)
            how["initvals"] = [target.constrain(target.jittered_start(seed)) for seed in seeds]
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
    posterior, statistics = trace["posterior"], trace["sample_stats"]
    pieces = [posterior[value.name].values for value in model.value_vars]
    rows = [piece.reshape(request.chains, request.draws, -1) for piece in pieces]
    points = np.concatenate(rows, axis=-1).astype(float)
    divergences = int(statistics["diverging"].sum()) if "diverging" in statistics else 0
    seconds = float((posterior.attrs | statistics.attrs)["sampling_time"])
    return Run(target.constrain(points, request.names), divergences, seconds, points, sampler)


@lru_cache(maxsize=8)
def _step(model: pm.Model, sampler: str) -> tuple[Any, Any]:
    """The step method, compiled once, and its state before any tuning."""
    step = _STEPS[sampler](model=model)
    return step, copy.deepcopy(step.sampling_state)


@contextmanager
def _model_of(target: Target, sampler: str) -> Iterator[pm.Model]:
    """A quiet copy of the model, holding the target's data while this lasts.

    The copy shares its ``pm.Data`` with the user's model, so their values are put back.
    """
    data, logger = target.program.data, logging.getLogger("pymc")
    with COMPILING, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        level = logger.level
        before = {name: variable.get_value(borrow=True) for name, variable in data.items()}
        try:
            logger.setLevel(logging.CRITICAL)
            for name, value in target.data.items():
                data[name].set_value(value)
            with _for_sampling(target.program) as model:
                yield model
        except (pm.exceptions.SamplingError, FloatingPointError) as error:
            raise SamplerError(first_line(error)) from None
        except Exception as error:
            raise ModelError(f"{sampler} cannot run this model: {first_line(error)}") from error
        finally:
            logger.setLevel(level)
            for name, value in before.items():
                data[name].set_value(value, borrow=True)


@lru_cache(maxsize=8)
def _for_sampling(program: Program) -> pm.Model:
    """With no deterministics to compute nor dims to label, and keeping what it compiles."""
    derived = {variable.name for variable in program.model.deterministics}
    model = rebuilt(program.swapped, drop=derived, dims=False)
    # As PyMC's freeze_model does, but leaving the data of the priors swappable too.
    model.__class__ = FrozenModel
    return model
