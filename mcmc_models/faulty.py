"""A model and a sampler with faults that can be switched on, for the self-test."""

from functools import cache
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import LogTransform

from mcmc_models.compiler.graphs import Array, Tensor
from mcmc_models.compiler.program import Program, Target
from mcmc_models.families import normal_inverse_gamma

#: With every switch at 1 the model is right.
SWITCHES = ("priors", "jacobians", "variance_scaling")


class _MiscountedLog(LogTransform):  # type: ignore[misc]
    def __init__(self, times: Tensor) -> None:
        self._times = times

    def log_jac_det(self, value: Tensor, *inputs: Any) -> Tensor:
        return self._times * value


@cache
def switchable_normal_model() -> Program:
    """The normal-inverse-gamma model, counting its prior and its Jacobian as often as told."""
    with pm.Model(model=None) as model:
        mean, kappa, nu, s2, priors, jacobians, scaling = (
            pm.Data(name, 1.0) for name in ("mean", "kappa", "nu", "s2", *SWITCHES)
        )
        sigma2 = pm.HalfFlat("sigma2", default_transform=_MiscountedLog(jacobians))
        theta = pm.Flat("theta")
        of_sigma2 = pm.logp(pm.InverseGamma.dist(alpha=nu / 2, beta=nu * s2 / 2), sigma2)
        of_theta = pm.logp(pm.Normal.dist(mu=mean, sigma=pt.sqrt(sigma2**scaling / kappa)), theta)
        pm.Potential("prior", priors * (of_sigma2 + of_theta))
        normal_inverse_gamma.likelihood(theta, sigma2, pm.Data("y", np.zeros(2)))
    return Program(model)


def multiplicative_metropolis(
    target: Target, chains: int, draws: int, rng: np.random.Generator, *, hastings: bool
) -> Array:
    """Draws (chain, draw) of one positive variable, proposing to multiply it by a lognormal.

    The proposal is not symmetric, so the acceptance ratio needs the factor new / old.
    """

    def log_density(logs: Array) -> Array:
        return target.log_density(logs[:, None]) - (0 if hastings else logs)

    tune, step = 300, 1.0
    logs, trace = target.start + rng.uniform(-1, 1, chains), np.empty((tune + draws, chains))
    here = log_density(logs)
    for i, (noise, luck) in enumerate(
        zip(rng.standard_normal(trace.shape), -rng.standard_exponential(trace.shape), strict=True)
    ):
        proposed = logs + step * noise
        there = log_density(proposed)
        accepted = luck < there - here
        logs, here = np.where(accepted, proposed, logs), np.where(accepted, there, here)
        trace[i] = logs
        if i < tune:
            step *= np.exp((accepted.mean() - 0.44) / 10)
    return np.exp(trace[tune:].T)
