"""A rate from waiting times, some of them censored on the right."""

import pymc as pm
import pytensor.tensor as pt

from mcmc_models.compiler.graphs import Tensor


def prior(shape: Tensor, rate: Tensor) -> None:
    pm.Gamma("theta", alpha=shape, beta=rate)


def _density_or_survival(time: Tensor, theta: Tensor, censored: Tensor) -> Tensor:
    return pt.where(censored > 0, -theta * time, pm.logp(pm.Exponential.dist(lam=theta), time))


def likelihood(theta: Tensor, y: Tensor, censored: Tensor) -> None:
    # pm.Censored takes survival as 1 − CDF, which underflows for a time far beyond the mean.
    pm.CustomDist(
        "observed",
        theta,
        censored,
        random=lambda theta, censored, rng, size: rng.exponential(1 / theta, size),
        logp=_density_or_survival,
        observed=y,
        shape=y.shape,
    )
