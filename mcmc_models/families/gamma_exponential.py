"""A rate from waiting times, some of them censored on the right."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from mcmc_models.graphs import Tensor


def prior(shape: Tensor, rate: Tensor) -> None:
    pm.Gamma("theta", alpha=shape, beta=rate)


def likelihood(theta: Tensor, y: Tensor, censored: Tensor) -> None:
    stopped_at = pt.where(censored > 0, y, np.inf)
    pm.Censored(
        "observed",
        pm.Exponential.dist(lam=theta),
        lower=None,
        upper=stopped_at,
        observed=y,
        shape=y.shape,
    )
