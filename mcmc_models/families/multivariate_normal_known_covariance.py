"""A mean vector with known covariance."""

import pymc as pm

from mcmc_models.compiler.graphs import Tensor


def prior(mean: Tensor, cov: Tensor) -> None:
    pm.MvNormal("theta", mu=mean, cov=cov)


def likelihood(theta: Tensor, data_cov: Tensor, y: Tensor) -> None:
    pm.MvNormal("observed", mu=theta, cov=data_cov, observed=y, shape=y.shape)
