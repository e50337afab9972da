"""Category probabilities."""

import pymc as pm

from mcmc_models.compiler.graphs import Tensor


def prior(alpha: Tensor) -> None:
    pm.Dirichlet("theta", a=alpha)


def likelihood(theta: Tensor, counts: Tensor) -> None:
    pm.Multinomial("observed", n=counts.sum().astype("int64"), p=theta, observed=counts)
