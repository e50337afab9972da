"""A mean vector and a covariance matrix."""

import pymc as pm
import pytensor.tensor as pt

from mcmc_models.compiler.graphs import Tensor
from mcmc_models.families.covariance import inverse_wishart


def prior(mean: Tensor, kappa: Tensor, nu: Tensor, scale: Tensor) -> None:
    cov = inverse_wishart("cov", nu, scale)
    pm.MvNormal("theta", mu=mean, chol=pt.linalg.cholesky(cov) / pt.sqrt(kappa))


def likelihood(theta: Tensor, cov: Tensor, y: Tensor) -> None:
    pm.MvNormal("observed", mu=theta, cov=cov, observed=y, shape=y.shape)
