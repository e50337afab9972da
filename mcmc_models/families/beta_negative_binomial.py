"""A success probability from the failures before a number of successes."""

import pymc as pm

from mcmc_models.compiler.graphs import Tensor


def prior(a: Tensor, b: Tensor) -> None:
    pm.Beta("theta", alpha=a, beta=b)


def likelihood(theta: Tensor, y: Tensor, successes: Tensor) -> None:
    pm.NegativeBinomial("observed", n=successes, p=theta, observed=y, shape=y.shape)
