"""The samplers that can run a target."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import nutpie
import pyarrow
import pymc as pm
from nutpie.compile_pymc import CompiledPyMCModel

from mcmc_models.compiler.graphs import Array
from mcmc_models.compiler.native import copy_point
from mcmc_models.compiler.program import Target

_STEPS = {"metropolis": pm.Metropolis, "slice": pm.Slice}


class SamplerError(RuntimeError):
    """The sampler gave up, as when no starting point has a finite density."""


@dataclass(frozen=True, eq=False)
class Run:
    #: Constrained values by name, shaped (chain, draw, ...).
    draws: dict[str, Array]
    divergences: int
    #: The time spent sampling, warm-up included. Only NumPyro's includes compiling.
    seconds: float
    #: Shaped (chain, draw, dimension). Only nutpie gives these.
    unconstrained: Array = None


def sample(
    target: Target,
    sampler: str = "nutpie",
    *,
    chains: int,
    draws: int,
    tune: int,
    rng: np.random.Generator,
    names: Sequence[str] | None = None,
    cores: int | None = None,
    keep_warmup: bool = False,
    **settings: Any,
) -> Run:
    """``names`` picks the variables to return, the free ones by default."""
    seed = int(rng.integers(2**32))
    if sampler != "nutpie":
        return _through_pymc(
            target, sampler, names or list(target.program.sizes), chains, draws, tune, seed
        )
    model = _for_nutpie(target)
    started = time.perf_counter()
    running = nutpie.sample(
        model,
        chains=chains,
        draws=draws,
        tune=tune,
        seed=seed,
        cores=cores,
        progress_bar=False,
        return_raw_trace=True,
        # When blocking, nutpie swallows Ctrl-C and returns the draws so far.
        blocking=False,
        **settings,
    )
    try:
        points, statistics = running.wait().get_arrow_trace()
    except RuntimeError as error:
        raise SamplerError(" ".join(str(error).partition("Stack backtrace")[0].split())) from None
    seconds, first = time.perf_counter() - started, 0 if keep_warmup else tune
    rows = np.stack(
        [
            np.asarray(pyarrow.array(chain.column("point")).flatten()).reshape(tune + draws, -1)[
                first:
            ]
            for chain in points
        ]
    )
    divergences = sum(
        int(np.asarray(chain.column("diverging"))[first:].sum()) for chain in statistics
    )
    return Run(target.constrain(rows, names), divergences, seconds, rows)


def _for_nutpie(target: Target) -> Any:
    size = target.program.dimension
    return CompiledPyMCModel(
        compiled_logp_func=target.program.compiled[0].function,
        compiled_expand_func=copy_point(),
        initial_point_func=target.jittered_start,
        user_data=target.table.addresses,
        # nutpie's threads hold this model, and through it the arrays that they read.
        shared_data={"table": target.table},
        shared_var_keys={},
        n_expanded=size,
        shape_info=(["point"], [slice(size)], [(size,)]),
        logp_func=None,
        expand_func=None,
        dims={},
        _n_dim=size,
        _shapes={"point": (size,)},
        _coords={},
    )


def _through_pymc(
    target: Target,
    sampler: str,
    names: Sequence[str],
    chains: int,
    draws: int,
    tune: int,
    seed: int,
) -> Run:
    model = target.program.model
    for name, value in target.data.items():
        target.program.data[name].set_value(value)
    with model, _quiet_pymc():
        how = {"step": _STEPS[sampler]()} if sampler in _STEPS else {"nuts_sampler": sampler}
        trace = pm.sample(
            draws,
            tune=tune,
            chains=chains,
            cores=1,
            random_seed=seed,
            progressbar=False,
            compute_convergence_checks=False,
            **how,
        )
    statistics = trace["sample_stats"]
    return Run(
        {name: trace["posterior"][name].values for name in names},
        int(statistics["diverging"].sum()) if "diverging" in statistics else 0,
        float((trace["posterior"].attrs | statistics.attrs)["sampling_time"]),
    )


@contextmanager
def _quiet_pymc() -> Iterator[None]:
    logger = logging.getLogger("pymc")
    level = logger.level
    logger.setLevel(logging.CRITICAL)
    try:
        yield
    except pm.exceptions.SamplingError as error:
        raise SamplerError(str(error).partition("\n")[0]) from None
    finally:
        logger.setLevel(level)
