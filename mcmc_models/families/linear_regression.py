"""Linear regression with unknown variance."""

import pymc as pm
import pytensor.tensor as pt

from mcmc_models.compiler.graphs import Tensor


def prior(mean: Tensor, precision: Tensor, nu: Tensor, s2: Tensor) -> None:
    sigma2 = pm.InverseGamma("sigma2", alpha=nu / 2, beta=nu * s2 / 2)
    pm.MvNormal(
        "beta", mu=mean, chol=pt.sqrt(sigma2) * pt.linalg.cholesky(pt.linalg.inv(precision))
    )


def reference_prior(X: Tensor) -> None:
    pm.Potential("prior", -pt.log(pm.HalfFlat("sigma2")))
    pm.Flat("beta", shape=X.type.shape[1])


def likelihood(beta: Tensor, sigma2: Tensor, y: Tensor, X: Tensor) -> None:
    pm.Normal("observed", mu=X @ beta, sigma=pt.sqrt(sigma2), observed=y, shape=y.shape)
