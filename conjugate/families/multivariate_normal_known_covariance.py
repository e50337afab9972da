"""A mean vector with known covariance: θ ~ N(mean, cov), y ~ N(θ, data_cov)."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks, matrices
from conjugate.arrays import Array, Floats, Numbers, Shape, Values, times_each
from conjugate.distributions import Normal
from conjugate.export import Law
from conjugate.families import gaussian
from conjugate.families.linear_errors import LinearErrors
from conjugate.family import Conditional, Family
from conjugate.parameters import REAL, Parameter
from conjugate.risk import Errors


class MeanVector(NamedTuple):
    n: Array
    mean: Array


class MultivariateNormalKnownCovariance(Family):
    """A mean vector, where the covariance of the data is known.

    The prior is θ ~ N(mean, cov), for data y ~ N(θ, data_cov). Its labels are ``"theta[0]"`` and
    so on. The posterior comes from ``update(y)``, with a row for each observation.

    Parameters
    ----------
    mean : array_like, shape (..., p)
        The prior mean of θ.
    cov : array_like, shape (..., p, p)
        The prior covariance of θ; positive definite.
    data_cov : array_like, shape (..., p, p)
        The known covariance of one observation; positive definite.

    References
    ----------
    Gelman et al. (2013), Bayesian Data Analysis, third edition, chapter 3.

    Examples
    --------
    >>> prior = MultivariateNormalKnownCovariance([0, 0], cov=np.eye(2), data_cov=np.eye(2))
    >>> print(prior.update([[1, 2], [2, 4], [3, 6]]).mean)
    [1.5 3. ]
    """

    hyperparameter_axes: ClassVar = {"mean": 1, "cov": 2, "data_cov": 2}
    known = ("data_cov",)
    outcome_axes = 1

    mean: Floats
    cov: Floats
    data_cov: Floats

    def __init__(self, mean: ArrayLike, cov: ArrayLike, data_cov: ArrayLike) -> None:
        mean = checks.vector("mean", checks.real("mean", mean, copy=True))
        self._set(
            mean=mean,
            cov=checks.positive_definite("cov", cov, mean.shape[-1])[0],
            data_cov=checks.positive_definite("data_cov", data_cov, mean.shape[-1])[0],
        )

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return (Parameter("theta", REAL, self.mean.shape[-1:]),)

    def observe(self, y: ArrayLike) -> dict[str, Floats]:
        """One row for each observation."""
        return {"y": gaussian.vector_observations(y, self.mean.shape[-1])}

    def statistics(self, data: Values) -> MeanVector:
        return MeanVector(data["y"].shape[-2], gaussian.centred(data["y"].mT)[0])

    def absorb(self, statistics: MeanVector, power: Numbers = 1.0) -> Self:
        # Both weights are solved for: one minus the other would cancel when either dominates.
        scaled = times_each(power * statistics.n, self.cov, 2)
        total = scaled + self.data_cov
        on_prior, on_data = (
            matrices.solve(total, self.data_cov).mT,
            matrices.solve(total, scaled).mT,
        )
        if not np.count_nonzero(scaled):
            on_prior = np.eye(total.shape[-1]) + on_data
        cov = on_prior @ self.cov
        mean = gaussian.times(on_prior, self.mean) + gaussian.times(on_data, statistics.mean)
        return self._unchecked(mean=mean, cov=(cov + cov.mT) / 2, data_cov=self.data_cov)

    def log_kernel(self, values: Values, statistics: MeanVector) -> Floats:
        white = gaussian.solve_lower(
            np.linalg.cholesky(self.data_cov), values["theta"] - statistics.mean
        )
        return -statistics.n * (white**2).sum(-1) / 2

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        return gaussian.log_vector_normal(data["y"], np.asarray(values["theta"]), self.data_cov)

    def conditionals(self, values: Values) -> list[Conditional]:
        theta = np.asarray(values["theta"])
        return gaussian.vector_conditionals("theta", theta, self.mean, np.linalg.cholesky(self.cov))

    def laws(self) -> list[Law]:
        return [Law("theta", "multi_normal", (self.mean, self.cov))]

    def centre(self) -> dict[str, Floats]:
        return {"theta": self.mean}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        noise = rng.standard_normal((*shape, self.mean.shape[-1]))
        return {"theta": self.mean + gaussian.times(np.linalg.cholesky(self.cov), noise)}

    def _marginal(self, name: str, index: Shape) -> Normal:
        (i,) = index
        return Normal(self.mean[..., i][()], np.sqrt(self.cov[..., i, i]))

    def _predictive(self) -> Normal:
        return Normal(self.mean, np.sqrt(gaussian.diagonal(self.cov + self.data_cov)))

    def simulate(self, values: Values, n: int, rng: np.random.Generator) -> dict[str, Floats]:
        return {
            "y": gaussian.vector_normal_rows(np.asarray(values["theta"]), self.data_cov, n, rng)
        }

    def simulate_statistics(self, values: Values, n: int, rng: np.random.Generator) -> MeanVector:
        mean = gaussian.vector_normal_rows(np.asarray(values["theta"]), self.data_cov / n, 1, rng)
        return MeanVector(n, mean[..., 0, :])

    def estimate(self, statistics: MeanVector) -> dict[str, Floats]:
        return {"theta": statistics.mean}

    def errors(self, truth: Values, n: int) -> list[Errors]:
        root, prior_root = np.linalg.inv(np.linalg.cholesky([self.data_cov / n, self.cov]))
        return [LinearErrors(root, prior_root, truth["theta"] - self.mean, 1.0).of_mean("theta")]
