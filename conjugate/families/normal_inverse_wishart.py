"""A mean vector and covariance: cov ~ IW(ν, scale), θ | cov ~ N(mean, cov/κ), y ~ N(θ, cov)."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.arrays import Array, Floats, Numbers, Shape, Values, last_axis, times_each
from conjugate.distributions import Distribution, StudentT
from conjugate.export import Law
from conjugate.families import gaussian, wishart
from conjugate.families.gaussian import Scatter
from conjugate.family import Conditional, Family
from conjugate.parameters import COVARIANCE, REAL, Parameter
from conjugate.risk import Risk


class NormalInverseWishart(Family):
    """A mean vector and a covariance matrix, both unknown.

    The prior is Σ ~ InverseWishart(nu, scale) and θ given Σ ~ N(mean, Σ / kappa), for data
    y ~ N(θ, Σ). Its labels are ``"theta[i]"`` and ``"cov[i,j]"``. The posterior comes from
    ``update(y)``, with a row for each observation. Off the diagonal, the quantiles of ``cov`` come
    from seeded exact draws.

    Parameters
    ----------
    mean : array_like, shape (..., p)
        The prior guess at θ.
    kappa : array_like
        How many observations that guess is worth; above 0.
    nu : array_like
        Degrees of freedom; above p − 1.
    scale : array_like, shape (..., p, p)
        Positive definite. The prior mean of Σ is scale / (nu − p − 1).

    References
    ----------
    Gelman et al. (2013), Bayesian Data Analysis, third edition, chapter 3.

    Examples
    --------
    >>> prior = NormalInverseWishart([0, 0], kappa=1, nu=4, scale=np.eye(2))
    >>> posterior = prior.update([[1, 2], [2, 4], [3, 6]])
    >>> print(posterior.mean, posterior.marginal("cov[0,1]").mean())
    [1.5 3. ] 2.5
    """

    hyperparameter_axes: ClassVar = {"mean": 1, "kappa": 0, "nu": 0, "scale": 2}
    outcome_axes = 1

    mean: Floats
    kappa: Floats
    nu: Floats
    scale: Floats

    def __init__(self, mean: ArrayLike, kappa: ArrayLike, nu: ArrayLike, scale: ArrayLike) -> None:
        mean, nu = (
            checks.vector("mean", checks.real("mean", mean, copy=True)),
            checks.positive("nu", nu),
        )
        size = mean.shape[-1]
        checks.require(nu > size - 1, "nu", nu, f"must exceed {size - 1} in {size} dimensions")
        scale, _ = checks.positive_definite("scale", scale, size)
        self._set(mean=mean, kappa=checks.positive("kappa", kappa), nu=nu, scale=scale)

    @property
    def _size(self) -> int:
        return int(self.mean.shape[-1])

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        size = self._size
        return Parameter("theta", REAL, (size,)), Parameter("cov", COVARIANCE, (size, size))

    def observe(self, y: ArrayLike) -> dict[str, Floats]:
        """One row for each observation."""
        return {"y": gaussian.vector_observations(y, self._size)}

    def statistics(self, data: Values) -> Scatter:
        return gaussian.vector_moments(data["y"])

    def absorb(self, statistics: Scatter, power: Numbers = 1.0) -> Self:
        n = power * statistics.n
        kappa = self.kappa + n
        surprise = times_each(
            self.kappa * n / kappa, gaussian.outer(statistics.mean - self.mean), 2
        )
        of_prior = times_each(self.kappa / kappa, self.mean, 1)
        return self._unchecked(
            mean=of_prior + times_each(n / kappa, statistics.mean, 1),
            kappa=kappa,
            nu=self.nu + n,
            scale=self.scale + times_each(power, statistics.squares, 2) + surprise,
        )

    def log_kernel(self, values: Values, statistics: Scatter) -> Floats:
        offset = last_axis(statistics.n, 2) * gaussian.outer(statistics.mean - values["theta"])
        misfit = gaussian.diagonal(np.linalg.solve(values["cov"], statistics.squares + offset)).sum(
            -1
        )
        return -(statistics.n * np.linalg.slogdet(values["cov"]).logabsdet + misfit) / 2

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        return gaussian.log_vector_normal(data["y"], np.asarray(values["theta"]), values["cov"])

    def conditionals(self, values: Values) -> list[Conditional]:
        factor, theta = np.linalg.cholesky(values["cov"]), np.asarray(values["theta"])
        theta_factor = factor / last_axis(np.sqrt(self.kappa), 2)
        return [
            *wishart.conditionals("cov", factor, self.nu, self.scale),
            *gaussian.vector_conditionals("theta", theta, self.mean, theta_factor),
        ]

    def log_coordinate_jacobian(self, values: Values) -> Floats:
        return wishart.log_coordinate_jacobian(np.linalg.cholesky(values["cov"]))

    def laws(self) -> list[Law]:
        return [
            Law("cov", "inv_wishart", (self.nu, self.scale)),
            Law("theta", "multi_normal", (self.mean, 1 / self.kappa), "cov"),
        ]

    def centre(self) -> dict[str, Floats]:
        return {"theta": self.mean, "cov": self.scale / last_axis(self.nu, 2)}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        root = wishart.draw_root(self.nu, self.scale, shape, rng)
        noise = gaussian.times(root, rng.standard_normal((*shape, self._size)))
        return {"theta": self.mean + noise / last_axis(np.sqrt(self.kappa)), "cov": root @ root.mT}

    def _marginal(self, name: str, index: Shape) -> Distribution:
        if name == "cov":
            return wishart.marginal(self.nu, self.scale, *sorted(index))
        (i,), df = index, self.nu - self._size + 1
        return StudentT(
            self.mean[..., i][()], np.sqrt(self.scale[..., i, i][()] / (self.kappa * df)), df
        )

    def _predictive(self) -> StudentT:
        df = last_axis(self.nu - self._size + 1)
        spread = gaussian.diagonal(self.scale) * last_axis(1 + 1 / self.kappa) / df
        return StudentT(self.mean, np.sqrt(spread), df)

    def simulate(self, values: Values, n: int, rng: np.random.Generator) -> dict[str, Floats]:
        return {
            "y": gaussian.vector_normal_rows(
                np.asarray(values["theta"]), np.asarray(values["cov"]), n, rng
            )
        }

    def simulate_statistics(self, values: Values, n: int, rng: np.random.Generator) -> Scatter:
        cov = np.asarray(values["cov"])
        mean = gaussian.vector_normal_rows(np.asarray(values["theta"]), cov / n, 1, rng)[..., 0, :]
        root = np.linalg.cholesky(cov) @ wishart.bartlett_factor(
            n - 1, self._size, mean.shape[:-1], rng
        )
        return Scatter(n, mean, root @ root.mT)

    def estimate(self, statistics: Scatter) -> dict[str, Floats]:
        df = np.where(statistics.n > 1, statistics.n - 1, np.nan)
        return {"theta": statistics.mean, "cov": statistics.squares / last_axis(df, 2)}

    def risk(self, truth: Values, n: Numbers) -> Risk:
        n, kappa = last_axis(checks.positive("n", n)), last_axis(self.kappa)
        noise = gaussian.diagonal(np.asarray(truth["cov"])) / n
        return Risk.of_shrinkage(
            "theta", np.asarray(truth["theta"]), self.mean, kappa / (kappa + n), noise
        )
