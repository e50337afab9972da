"""A normal mean and variance."""

import pymc as pm
import pytensor.tensor as pt

from mcmc_models.compiler.graphs import Tensor


def prior(mean: Tensor, kappa: Tensor, nu: Tensor, s2: Tensor) -> None:
    sigma2 = pm.InverseGamma("sigma2", alpha=nu / 2, beta=nu * s2 / 2)
    pm.Normal("theta", mu=mean, sigma=pt.sqrt(sigma2 / kappa))


def reference_prior() -> None:
    pm.Potential("prior", -pt.log(pm.HalfFlat("sigma2")))
    pm.Flat("theta")


def likelihood(theta: Tensor, sigma2: Tensor, y: Tensor) -> None:
    pm.Normal("observed", mu=theta, sigma=pt.sqrt(sigma2), observed=y, shape=y.shape)
