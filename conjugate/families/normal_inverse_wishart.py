"""A mean vector and covariance: cov ~ IW(ν, scale), θ | cov ~ N(mean, cov/κ), y ~ N(θ, cov)."""

from typing import ClassVar, Self

import numpy as np

from conjugate import checks
from conjugate.arrays import Array, Shape, Values, last_axis
from conjugate.distributions import Distribution, StudentT
from conjugate.families import gaussian, wishart
from conjugate.families.gaussian import MeanAndSquares
from conjugate.family import Conditional, Family
from conjugate.parameters import COVARIANCE, REAL, Parameter
from conjugate.risk import Risk


class NormalInverseWishart(Family):
    hyperparameter_axes: ClassVar = {"mean": 1, "kappa": 0, "nu": 0, "scale": 2}
    outcome_axes = 1

    mean: Array
    kappa: Array
    nu: Array
    scale: Array

    def __init__(self, mean: Array, kappa: Array, nu: Array, scale: Array) -> None:
        mean, nu = (
            checks.vector("mean", checks.real("mean", mean, copy=True)),
            checks.positive("nu", nu),
        )
        size = mean.shape[-1]
        checks.require(nu > size - 1, "nu", nu, f"must exceed {size - 1} in {size} dimensions")
        scale = checks.positive_definite("scale", scale, size)
        self._set(mean=mean, kappa=checks.positive("kappa", kappa), nu=nu, scale=scale)

    @property
    def _size(self) -> int:
        return int(self.mean.shape[-1])

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        size = self._size
        return Parameter("theta", REAL, (size,)), Parameter("cov", COVARIANCE, (size, size))

    def observe(self, y: Array) -> dict[str, Array]:
        """One row for each observation."""
        return {"y": gaussian.vector_observations(y, self._size)}

    def statistics(self, data: Values) -> MeanAndSquares:
        return gaussian.vector_moments(data["y"])

    def absorb(self, statistics: MeanAndSquares, power: Array = 1.0) -> Self:
        n = power * statistics.n
        kappa = self.kappa + n
        surprise = last_axis(self.kappa * n / kappa, 2) * gaussian.outer(
            statistics.mean - self.mean
        )
        return self._unchecked(
            mean=last_axis(self.kappa / kappa) * self.mean + last_axis(n / kappa) * statistics.mean,
            kappa=kappa,
            nu=self.nu + n,
            scale=self.scale + last_axis(power, 2) * statistics.squares + surprise,
        )

    def log_kernel(self, values: Values, statistics: MeanAndSquares) -> Array:
        offset = last_axis(statistics.n, 2) * gaussian.outer(statistics.mean - values["theta"])
        misfit = gaussian.diagonal(np.linalg.solve(values["cov"], statistics.squares + offset)).sum(
            -1
        )
        return -(statistics.n * np.linalg.slogdet(values["cov"]).logabsdet + misfit) / 2

    def log_likelihood_terms(self, values: Values, data: Values) -> Array:
        return gaussian.log_vector_normal(data["y"], np.asarray(values["theta"]), values["cov"])

    def conditionals(self, values: Values) -> list[Conditional]:
        factor, theta = np.linalg.cholesky(values["cov"]), np.asarray(values["theta"])
        theta_factor = factor / last_axis(np.sqrt(self.kappa), 2)
        return [
            *wishart.conditionals("cov", factor, self.nu, self.scale),
            *gaussian.vector_conditionals("theta", theta, self.mean, theta_factor),
        ]

    def log_coordinate_jacobian(self, values: Values) -> Array:
        return wishart.log_coordinate_jacobian(np.linalg.cholesky(values["cov"]))

    def centre(self) -> dict[str, Array]:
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
            self.mean[..., i][()], np.sqrt(self.scale[..., i, i] / (self.kappa * df)), df
        )

    def _predictive(self) -> StudentT:
        df = last_axis(self.nu - self._size + 1)
        spread = gaussian.diagonal(self.scale) * last_axis(1 + 1 / self.kappa) / df
        return StudentT(self.mean, np.sqrt(spread), df)

    def simulate(self, values: Values, n: int, rng: np.random.Generator) -> dict[str, Array]:
        return {
            "y": gaussian.vector_normal_rows(
                np.asarray(values["theta"]), np.asarray(values["cov"]), n, rng
            )
        }

    def simulate_statistics(
        self, values: Values, n: int, rng: np.random.Generator
    ) -> MeanAndSquares:
        cov = np.asarray(values["cov"])
        mean = gaussian.vector_normal_rows(np.asarray(values["theta"]), cov / n, 1, rng)[..., 0, :]
        root = np.linalg.cholesky(cov) @ wishart.bartlett_factor(
            n - 1, self._size, mean.shape[:-1], rng
        )
        return MeanAndSquares(n, mean, root @ root.mT)

    def estimate(self, statistics: MeanAndSquares) -> dict[str, Array]:
        df = np.where(statistics.n > 1, statistics.n - 1, np.nan)
        return {"theta": statistics.mean, "cov": statistics.squares / last_axis(df, 2)}

    def risk(self, truth: Values, n: Array) -> Risk:
        n, kappa = last_axis(checks.positive("n", n)), last_axis(self.kappa)
        noise = gaussian.diagonal(np.asarray(truth["cov"])) / n
        return Risk.of_shrinkage(
            "theta", np.asarray(truth["theta"]), self.mean, kappa / (kappa + n), noise
        )
