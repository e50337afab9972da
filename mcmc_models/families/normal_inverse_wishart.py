"""A mean vector and a covariance matrix."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from mcmc_models.graphs import Tensor


def _inverse_wishart_logp(cov: Tensor, nu: Tensor, scale: Tensor) -> Tensor:
    size = scale.shape[-1]
    factor, scale_factor = pt.linalg.cholesky(cov), pt.linalg.cholesky(scale)
    log_gamma = size * (size - 1) * np.log(np.pi) / 4 + pt.gammaln((nu - pt.arange(size)) / 2).sum()
    constant = nu * pt.log(pt.diagonal(scale_factor)).sum() - nu * size * np.log(2) / 2 - log_gamma
    trace = (pt.linalg.solve_triangular(factor, scale_factor, lower=True) ** 2).sum()
    return constant - (nu + size + 1) * pt.log(pt.diagonal(factor)).sum() - trace / 2


def prior(mean: Tensor, kappa: Tensor, nu: Tensor, scale: Tensor) -> None:
    # PyMC has no inverse Wishart, and its Wishart rounds ν down to a whole number.
    cov = pm.CustomDist(
        "cov",
        nu,
        scale,
        logp=_inverse_wishart_logp,
        support_point=lambda rv, size, nu, scale: scale / nu,
        signature="(),(p,p)->(p,p)",
        default_transform=pm.distributions.transforms.CholeskyCovTransform(mean.type.shape[0]),
    )
    pm.MvNormal("theta", mu=mean, chol=pt.linalg.cholesky(cov) / pt.sqrt(kappa))


def likelihood(theta: Tensor, cov: Tensor, y: Tensor) -> None:
    pm.MvNormal("observed", mu=theta, cov=cov, observed=y, shape=y.shape)
