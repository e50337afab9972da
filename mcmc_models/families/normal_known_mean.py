"""A normal variance with known mean."""

import pymc as pm
import pytensor.tensor as pt

from mcmc_models.compiler.graphs import Tensor


def prior(nu: Tensor, s2: Tensor) -> None:
    pm.InverseGamma("sigma2", alpha=nu / 2, beta=nu * s2 / 2)


def likelihood(sigma2: Tensor, data_mean: Tensor, y: Tensor) -> None:
    pm.Normal("observed", mu=data_mean, sigma=pt.sqrt(sigma2), observed=y, shape=y.shape)
