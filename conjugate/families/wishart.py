"""The inverse Wishart distribution IW(ν, scale), whose mean is scale / (ν − p − 1)."""

import numpy as np

from conjugate.arrays import Array, Shape, last_axis
from conjugate.distributions import Distribution, InverseGamma, Sampled
from conjugate.families import gaussian
from conjugate.family import Conditional
from conjugate.parameters import label


def bartlett_factor(df: Array, size: int, shape: Shape, rng: np.random.Generator) -> Array:
    """A lower-triangular A for which A Aᵀ is Wishart(df, I), singular if df < size."""
    left = last_axis(df) - np.arange(size)
    pivots = np.sqrt(gaussian.chi_square(np.maximum(left, 0), (*shape, size), rng))
    below = np.tril(rng.standard_normal((*shape, size, size)), -1) * (left > 0)[..., None, :]
    return below + pivots[..., None] * np.eye(size)


def draw_root(nu: Array, scale: Array, shape: Shape, rng: np.random.Generator) -> Array:
    """A matrix B for which B Bᵀ is a draw."""
    factor = bartlett_factor(nu, scale.shape[-1], shape, rng)
    # With ν barely above p − 1 a pivot can underflow. The draw is then infinite, but not nan.
    factor = np.where(factor == 0, 1e-200 * np.eye(scale.shape[-1]), factor)
    return gaussian.solve_lower(factor[..., None, :, :], np.linalg.cholesky(scale))


def conditionals(name: str, factor: Array, nu: Array, scale: Array) -> list[Conditional]:
    """Each variable's residual variance and regression on the variables before it.

    ``factor`` is the Cholesky factor of the covariance matrix.
    """
    size, scale_factor = scale.shape[-1], np.linalg.cholesky(scale)
    parts = []
    for j in range(size):
        sd = factor[..., j, j]
        residual = InverseGamma((nu - size + j + 1) / 2, scale_factor[..., j, j] ** 2 / 2)
        parts.append(Conditional(label(name, (j, j)), sd**2, residual))
        root = scale_factor[..., :j, :j].mT
        slopes = gaussian.solve_upper(factor[..., :j, :j].mT, factor[..., j, :j])
        white = (gaussian.times(root, slopes) - scale_factor[..., j, :j]) / last_axis(sd)
        labels = [label(name, (i, j)) for i in range(j)]
        spread = last_axis(sd) / gaussian.diagonal(root)
        parts += gaussian.whitened_conditionals(labels, slopes, white, spread)[::-1]
    return parts


def log_coordinate_jacobian(factor: Array) -> Array:
    later_variables = np.arange(factor.shape[-1])[::-1]
    return -2 * (later_variables * np.log(gaussian.diagonal(factor))).sum(-1)


def marginal(nu: Array, scale: Array, i: int, j: int) -> Distribution:
    free = nu - scale.shape[-1]
    if i == j:
        return InverseGamma((free + 1) / 2, scale[..., i, i] / 2)
    block = scale[..., [i, j], :][..., [i, j]]

    def draw(shape: Shape, rng: np.random.Generator) -> Array:
        root = draw_root(free + 2, block, shape, rng)
        with np.errstate(over="ignore"):
            return (root[..., 0, :] * root[..., 1, :]).sum(-1)

    spread = (free + 1) * block[..., 0, 1] ** 2 + (free - 1) * block[..., 0, 0] * block[..., 1, 1]
    with np.errstate(divide="ignore", invalid="ignore"):
        mean = np.where(free > 1, block[..., 0, 1] / (free - 1), np.nan)
        var = np.where(
            free > 1, spread / (free * (free - 1) ** 2 * np.maximum(free - 3, 0)), np.nan
        )
    return Sampled(mean[()], var[()], draw)
