"""A proportion."""

import pymc as pm

from mcmc_models.compiler.graphs import Tensor


def prior(a: Tensor, b: Tensor) -> None:
    pm.Beta("theta", alpha=a, beta=b)


def likelihood(theta: Tensor, y: Tensor, trials: Tensor) -> None:
    pm.Binomial("observed", n=trials.astype("int64"), p=theta, observed=y, shape=y.shape)
