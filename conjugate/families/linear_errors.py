"""Sampling errors of the posterior mean in a normal linear model, in closed form."""

import numpy as np

from conjugate.arrays import Array
from conjugate.risk import Errors


class LinearErrors:
    """For one prior. ``root`` and ``prior_root`` square to the data's and the prior's precision,
    in units of the variance ``sigma2``, and ``offset`` is the truth less the prior mean.
    """

    def __init__(self, root: Array, prior_root: Array, offset: Array, sigma2: Array) -> None:
        basis, posterior_root = np.linalg.qr(np.concatenate([root, prior_root]))
        self._of_data = basis[: len(root)]
        self._gain = np.linalg.solve(posterior_root, self._of_data.T)
        self._root, self._offset, self._sigma2 = root, offset, sigma2

    def of_mean(self, parameter: str) -> Errors:
        bias = self._gain @ self._root @ self._offset - self._offset
        ours, usual = ((gain**2).sum(1) for gain in (self._gain, np.linalg.inv(self._root)))
        return Errors(parameter, bias, self._sigma2 * ours, self._sigma2 * usual)

    def of_variance(self, n: int, nu: Array, s2: Array) -> list[Errors]:
        """The update adds a chi-square and a quadratic form in a normal to ν s²."""
        df, divisor, sigma2 = n - len(self._root), nu + n - 2, self._sigma2
        if df < 1 or divisor <= 0:
            return []
        form, centre = (
            np.eye(len(self._root)) - self._of_data @ self._of_data.T,
            self._root @ self._offset,
        )
        mean = nu * s2 + sigma2 * (df + form.trace()) + centre @ form @ centre
        variance = (
            2 * sigma2**2 * (df + (form**2).sum()) + 4 * sigma2 * ((form @ centre) ** 2).sum()
        )
        return [
            Errors("sigma2", mean / divisor - sigma2, variance / divisor**2, 2 * sigma2**2 / df)
        ]
