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
SWITCHES = ("priors", "jacobians", "variance_scaling", "variance_power")


class _MiscountedLog(LogTransform):  # type: ignore[misc]
    def __init__(self, times: Tensor) -> None:
        self._times = times

    def log_jac_det(self, value: Tensor, *inputs: Any) -> Tensor:
        return self._times * value


@cache
def switchable_normal_model(robust: bool = False) -> Program:
    """The normal-inverse-gamma model, counting its prior and its Jacobian as often as told.

    A ``robust`` one has Student t errors, and so no closed form.
    """
    with pm.Model(model=None) as model:
        mean, kappa, nu, s2, priors, jacobians, scaling, power = (
            pm.Data(name, 1.0) for name in ("mean", "kappa", "nu", "s2", *SWITCHES)
        )
        sigma2 = pm.HalfFlat("sigma2", default_transform=_MiscountedLog(jacobians))
        theta = pm.Flat("theta")
        of_sigma2 = pm.logp(pm.InverseGamma.dist(alpha=nu / 2, beta=nu * s2 / 2), sigma2)
        variance = (sigma2**scaling / kappa) ** power
        of_theta = pm.logp(pm.Normal.dist(mu=mean, sigma=pt.sqrt(variance)), theta)
        pm.Potential("prior", priors * (of_sigma2 + of_theta))
        y = pm.Data("y", np.zeros(2))
        if robust:
            pm.StudentT("outcome", nu=4, mu=theta, sigma=pt.sqrt(sigma2), observed=y)
        else:
            normal_inverse_gamma.likelihood(theta, sigma2, y)
    return Program(model)


@cache
def lognormal_rate_model() -> Target:
    """One positive parameter, with no closed form."""
    with pm.Model(model=None) as model:
        rate = pm.LogNormal("theta", 1.2, 0.8)
        pm.Poisson("y", rate * np.array([1.5, 0.3, 2.6]), observed=[4, 0, 11])
    return Program(model).bind()


@cache
def squared_mean_model() -> Target:
    """Two far-apart modes, since the data know only the square."""
    with pm.Model(model=None) as model:
        pm.Normal("y", pm.Normal("theta", 4, 20) ** 2, 30, observed=[410, 385])
    return Program(model).bind()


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
