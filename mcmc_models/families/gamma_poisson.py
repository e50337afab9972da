"""A rate from counts."""

import pymc as pm

from mcmc_models.compiler.graphs import Tensor


def prior(shape: Tensor, rate: Tensor) -> None:
    pm.Gamma("theta", alpha=shape, beta=rate)


def likelihood(theta: Tensor, y: Tensor, exposure: Tensor) -> None:
    pm.Poisson("observed", mu=theta * exposure, observed=y, shape=y.shape)
