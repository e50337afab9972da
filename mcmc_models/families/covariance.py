"""What PyMC lacks for an inverse Wishart prior."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.logprob.transforms import Transform

from mcmc_models.compiler.graphs import Tensor


class _ScaleFreeCholesky(Transform):  # type: ignore[misc]
    """A covariance from its Cholesky factor: the log diagonal, and each row relative to it.

    PyMC's transform leaves the off-diagonal entries in the data's units, and from its usual start
    NUTS does not find a posterior whose scale is 1e-6.
    """

    name = "cholesky"
    ndim_supp = 1

    def __init__(self, size: int) -> None:
        self._size, self._below = size, np.tril_indices(size, -1)

    def forward(self, value: Tensor, *inputs: Any) -> Tensor:
        factor = pt.linalg.cholesky(value)
        diagonal = pt.diagonal(factor)
        return pt.concatenate([pt.log(diagonal), (factor / diagonal[:, None])[self._below]])

    def backward(self, value: Tensor, *inputs: Any) -> Tensor:
        unit = pt.eye(self._size)[self._below].set(value[self._size :])
        factor = pt.exp(value[: self._size])[:, None] * unit
        # This lets PyTensor take the factor back out of the product without decomposing it.
        factor.tag.lower_triangular = True
        return factor @ factor.mT

    def log_jac_det(self, value: Tensor, *inputs: Any) -> Tensor:
        return self._size * np.log(2) + (self._size + 1) * value[: self._size].sum()


def _log_density(cov: Tensor, nu: Tensor, scale: Tensor) -> Tensor:
    size = scale.shape[-1]
    factor, scale_factor = pt.linalg.cholesky(cov), pt.linalg.cholesky(scale)
    log_gamma = size * (size - 1) * np.log(np.pi) / 4 + pt.gammaln((nu - pt.arange(size)) / 2).sum()
    constant = nu * pt.log(pt.diagonal(scale_factor)).sum() - nu * size * np.log(2) / 2 - log_gamma
    trace = (pt.linalg.solve_triangular(factor, scale_factor, lower=True) ** 2).sum()
    return constant - (nu + size + 1) * pt.log(pt.diagonal(factor)).sum() - trace / 2


def inverse_wishart(name: str, nu: Tensor, scale: Tensor) -> Tensor:
    """``pm.Wishart`` on the precision will not do: it rounds ν down to a whole number."""
    return pm.CustomDist(
        name,
        nu,
        scale,
        logp=_log_density,
        support_point=lambda rv, size, nu, scale: scale / nu,
        signature="(),(p,p)->(p,p)",
        default_transform=_ScaleFreeCholesky(scale.type.shape[0]),
    )
