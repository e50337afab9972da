"""Centred statistics and linear algebra shared by the normal families."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import blas

from conjugate import checks
from conjugate.appraisal import Predicted
from conjugate.arrays import Array, Shape, last_axis
from conjugate.distributions import BetaPrime, Gamma, InverseGamma, Normal
from conjugate.distributions.special import LOG_2PI
from conjugate.errors import UndefinedError
from conjugate.families.vagueness import log_scale_size
from conjugate.family import Conditional
from conjugate.parameters import label


class Scatter(NamedTuple):
    n: Array
    mean: Array
    #: The sum of squared deviations from the mean: a matrix for vector observations.
    squares: Array


def observations(y: object) -> Array:
    return np.atleast_1d(checks.real("y", y))


def vector_observations(y: object, size: int) -> Array:
    array = checks.real("y", y)
    if array.shape == (0,):
        return np.empty((0, size))
    array = checks.vector("y", array, size)
    return array[None] if array.ndim == 1 else array


def centred(y: Array) -> tuple[Array, Array]:
    """The mean over the last axis, and the deviations. A second pass removes rounding."""
    count = max(y.shape[-1], 1)
    rough = np.add.reduce(y, -1, keepdims=True) / count
    deviations = y - rough
    correction = np.add.reduce(deviations, -1, keepdims=True) / count
    deviations -= correction
    return (rough + correction)[..., 0][()], deviations


def moments(y: Array) -> Scatter:
    mean, deviations = centred(y)
    return Scatter(y.shape[-1], mean, np.vecdot(deviations, deviations))


def vector_moments(y: Array) -> Scatter:
    mean, deviations = centred(y.mT)
    return Scatter(y.shape[-2], mean, deviations @ deviations.mT)


def variance_distribution(nu: Array, s2: Array) -> InverseGamma:
    """Hoff's σ² ~ IG(ν/2, ν s²/2)."""
    return InverseGamma(nu / 2, nu * s2 / 2)


def tempered_variance(nu: Array, s2: Array, means: int, power: float) -> tuple[Array, Array]:
    """ν and s² once a joint prior of σ² and that many means is raised to ``power``."""
    new = power * (nu + 2 + means) - 2 - means
    # Updates use ν s², which must survive a ν of exactly 0.
    new = np.where(new == 0, 1e-100, new)[()]
    return new, power * nu * s2 / new


def vague_nu(parts: Sequence[Any], s2: Array) -> Array:
    """The degrees of freedom, at most 1, with which a prior at ``s2`` covers these priors of σ²."""
    return log_scale_size([part.nu for part in parts], [part.s2 for part in parts], s2)


def predicted_variance(df: Array, squares: Array, nu: Array, s2: Array) -> list[Predicted]:
    """Under the prior, a variance estimated on ``df`` degrees of freedom is s² F(df, ν)."""
    if np.any(df < 1):
        return []
    return [Predicted("variance", squares / df, BetaPrime(df / 2, nu / 2, nu * s2 / df))]


def squares_distribution(df: Array, sigma2: Array) -> Gamma:
    return Gamma(df / 2, 0.5 / sigma2)


def require_replicable(label: str, sigma2: Array) -> None:
    """Repeats of a study of a mean hold σ² at its estimate."""
    if label == "sigma2":
        raise UndefinedError(
            "for sigma2 this depends on the true mean too, so it needs a simulation study"
        )
    if not sigma2 > 0:
        raise UndefinedError("this depends on sigma2, of which these data give no estimate")


def log_normal_kernel(n: Array, squares: Array, variance: Array) -> Array:
    return -(n * np.log(variance) + squares / variance) / 2


def normal_rows(mean: Array, sd: Array, n: int, rng: np.random.Generator) -> Array:
    shape = np.broadcast_shapes(np.shape(mean), np.shape(sd), (n,))
    return mean + sd * rng.standard_normal(shape)


def chi_square(df: Array, shape: Shape, rng: np.random.Generator) -> Array:
    """As NumPy's, but 0 degrees of freedom give 0."""
    return 2 * rng.standard_gamma(df / 2, shape)


def diagonal(matrix: Array) -> Array:
    return matrix.diagonal(0, -2, -1)


def outer(vector: Array) -> Array:
    return vector[..., :, None] * vector[..., None, :]


def times(matrix: Array, vector: Array) -> Array:
    return vector @ matrix.T if matrix.ndim == 2 else (matrix @ vector[..., None])[..., 0]


def solve_lower(factor: Array, vector: Array) -> Array:
    if factor.ndim == 2 and vector.size and vector.shape == factor.shape[:1]:
        return blas.dtrsm(1.0, factor, vector, lower=1)
    if factor.ndim == 2 and vector.size and vector.shape[-1] == len(factor):
        columns = vector.reshape(-1, len(factor)).T
        return blas.dtrsm(1.0, factor, columns, lower=1).T.reshape(vector.shape)
    # SciPy would loop over a batch of factors, so substitute for all of them at once.
    solution = np.empty(np.broadcast_shapes(factor.shape[:-1], vector.shape))
    for i in range(factor.shape[-1]):
        known = np.vecdot(factor[..., i, :i], solution[..., :i])
        solution[..., i] = (vector[..., i] - known) / factor[..., i, i]
    return solution


def solve_upper(factor: Array, vector: Array) -> Array:
    return solve_lower(factor[..., ::-1, ::-1], vector[..., ::-1])[..., ::-1]


def vector_normal_rows(mean: Array, cov: Array, n: int, rng: np.random.Generator) -> Array:
    batch = np.broadcast_shapes(mean.shape[:-1], cov.shape[:-2])
    noise = rng.standard_normal((*batch, n, mean.shape[-1]))
    return mean[..., None, :] + noise @ np.linalg.cholesky(cov).mT


def log_vector_normal(y: Array, mean: Array, cov: Array) -> Array:
    """The log density of each row of ``y``."""
    factor = np.linalg.cholesky(cov)
    white = solve_lower(factor[..., None, :, :], y - mean[..., None, :])
    return -(white**2 + LOG_2PI).sum(-1) / 2 - last_axis(np.log(diagonal(factor)).sum(-1))


def whitened_conditionals(
    labels: list[str], value: Array, white: Array, sd: Array
) -> list[Conditional]:
    """A normal vector's conditionals, from its residuals whitened by a triangular factor."""
    return [
        Conditional(
            name, value[..., i], Normal(value[..., i] - white[..., i] * sd[..., i], sd[..., i])
        )
        for i, name in enumerate(labels)
    ]


def vector_conditionals(name: str, value: Array, mean: Array, factor: Array) -> list[Conditional]:
    """Those of N(mean, factor factorᵀ), for a lower-triangular factor."""
    labels = [label(name, (i,)) for i in range(factor.shape[-1])]
    return whitened_conditionals(labels, value, solve_lower(factor, value - mean), diagonal(factor))
