"""A normal mean with known variance."""

import pymc as pm

from mcmc_models.compiler.graphs import Tensor


def prior(mean: Tensor, sd: Tensor) -> None:
    pm.Normal("theta", mu=mean, sigma=sd)


def likelihood(theta: Tensor, data_sd: Tensor, y: Tensor) -> None:
    pm.Normal("observed", mu=theta, sigma=data_sd, observed=y, shape=y.shape)
