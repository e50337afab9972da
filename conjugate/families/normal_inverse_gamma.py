"""A normal mean and variance, in Hoff's terms: σ² ~ IG(ν/2, ν s²/2), θ | σ² ~ N(mean, σ²/κ)."""

from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.appraisal import Predicted, Replication, Worth
from conjugate.arrays import Array, Floats, Numbers, Shape, Values, last_axis
from conjugate.distributions import Distribution, Normal, StudentT
from conjugate.errors import UndefinedError
from conjugate.export import Law
from conjugate.families import elicitation, gaussian
from conjugate.families.gaussian import Scatter, variance_distribution
from conjugate.families.linear_errors import LinearErrors
from conjugate.families.vagueness import VAGUE_SHARE, beside_data, least
from conjugate.family import Conditional, Family
from conjugate.parameters import POSITIVE, REAL, Parameter
from conjugate.risk import Errors, Risk


class NormalInverseGamma(Family):
    """A normal mean and variance, both unknown.

    The prior is σ² ~ InverseGamma(nu / 2, nu · s2 / 2) and θ given σ² ~ N(mean, σ² / kappa), for
    data y ~ N(θ, σ²). Its labels are ``"theta"`` and ``"sigma2"``. The posterior comes from
    ``update(y)``, or from ``update_summary(n, mean, sd=...)`` or ``var=...`` with the n − 1
    divisor. ``reference`` and ``from_interval`` are other ways to state a prior.

    Parameters
    ----------
    mean : array_like
        The prior guess at θ.
    kappa : array_like
        How many observations that guess is worth; above 0.
    nu : array_like
        How many observations the guess at σ² is worth; above 0.
    s2 : array_like
        The prior guess at σ²: a variance, not an sd.

    References
    ----------
    Hoff (2009), A First Course in Bayesian Statistical Methods, chapter 5.

    Examples
    --------
    >>> wings = [1.64, 1.70, 1.72, 1.74, 1.82, 1.82, 1.82, 1.90, 2.08]
    >>> posterior = NormalInverseGamma(mean=1.9, kappa=1, nu=1, s2=0.01).update(wings)
    >>> print(f"{posterior.mean:.3f} {posterior.s2:.3f}")
    1.814 0.015
    >>> print("{:.2f} to {:.2f}".format(*posterior.marginal("theta").interval(0.95)))
    1.73 to 1.90
    >>> print(f"A new wing exceeds 2 with probability {posterior.predictive().sf(2):.2f}")
    A new wing exceeds 2 with probability 0.09
    """

    hyperparameter_axes: ClassVar = {"mean": 0, "kappa": 0, "nu": 0, "s2": 0}
    parameters = (Parameter("theta", REAL), Parameter("sigma2", POSITIVE))

    mean: Floats
    kappa: Floats
    nu: Floats
    s2: Floats

    def __init__(self, mean: ArrayLike, kappa: ArrayLike, nu: ArrayLike, s2: ArrayLike) -> None:
        self._set(
            mean=checks.real("mean", mean, copy=True),
            kappa=checks.positive("kappa", kappa),
            nu=checks.positive("nu", nu),
            s2=checks.positive("s2", s2),
        )

    @classmethod
    def reference(cls) -> Self:
        """The improper prior p(θ, σ²) ∝ 1/σ², whose intervals for θ are the usual t intervals.

        Examples
        --------
        >>> NormalInverseGamma.reference().update([1, 2, 6])
        NormalInverseGamma(mean=3.0, kappa=3.0, nu=2.0, s2=7.0)
        """
        zero = np.float64(0)
        return cls._unchecked(mean=zero, kappa=zero, nu=zero - 1, s2=zero, proper=False)

    @classmethod
    def from_interval(
        cls, lower: float, upper: float, probability: float = 0.95, *, nu: ArrayLike, s2: ArrayLike
    ) -> Self:
        """The prior with this equal-tailed interval for θ, given the prior of the variance.

        Parameters
        ----------
        lower, upper : float
            The ends of the interval.
        probability : float
            The prior probability between them.
        nu, s2 : array_like
            As for the constructor.

        Examples
        --------
        >>> prior = NormalInverseGamma.from_interval(1, 3, nu=4, s2=2)
        >>> print(f"{prior.mean:.1f} {prior.kappa:.1f}")
        2.0 15.4
        """
        ends, nu = elicitation.stated(lower, upper, probability, REAL), checks.positive("nu", nu)
        mean, scale = elicitation.location_scale(*ends, StudentT(0.0, 1.0, nu))
        return cls(mean, checks.positive("s2", s2) / scale**2, nu, s2)

    def __repr__(self) -> str:
        return super().__repr__() if self.proper else "NormalInverseGamma.reference()"

    def observe(self, y: ArrayLike) -> dict[str, Floats]:
        return {"y": gaussian.observations(y)}

    def statistics(self, data: Values) -> Scatter:
        return gaussian.moments(data["y"])

    def summary_statistics(
        self,
        n: ArrayLike,
        mean: ArrayLike,
        *,
        sd: ArrayLike | None = None,
        var: ArrayLike | None = None,
    ) -> Scatter:
        """The spread has the n − 1 divisor."""
        n = checks.whole("n", n)
        name, given = checks.the_one_given(sd=sd, var=var)
        variance = checks.non_negative(name, given) ** (2 if name == "sd" else 1)
        return Scatter(n, checks.real("mean", mean), np.maximum(n - 1, 0) * variance)

    def absorb(self, statistics: Scatter, power: Numbers = 1.0) -> Self:
        n = power * statistics.n
        if not self.proper:
            if not np.any(n):
                return self
            if np.any(n <= 1) or np.any(statistics.squares == 0):
                raise UndefinedError(
                    "y needs at least 2 observations that differ under the reference prior; "
                    f"got n={np.min(n):g} with a sum of squares of {np.min(statistics.squares):g}"
                )
        kappa, nu = self.kappa + n, self.nu + n
        surprise = self.kappa * n / kappa * (statistics.mean - self.mean) ** 2
        return self._unchecked(
            mean=self.kappa / kappa * self.mean + n / kappa * statistics.mean,
            kappa=kappa,
            nu=nu,
            s2=self.nu / nu * self.s2 + (power * statistics.squares + surprise) / nu,
        )

    def mean_weights(self, n: ArrayLike) -> tuple[Floats, Floats]:
        """The weights of the prior mean and of ȳ in the posterior mean after ``n`` observations.

        Examples
        --------
        >>> print(*NormalInverseGamma(0, kappa=1, nu=1, s2=1).mean_weights(9))
        0.1 0.9
        """
        total = self.kappa + checks.non_negative("n", n)
        return self.kappa / total, n / total

    def log_kernel(self, values: Values, statistics: Scatter) -> Floats:
        squares = statistics.squares + statistics.n * (statistics.mean - values["theta"]) ** 2
        return gaussian.log_normal_kernel(statistics.n, squares, values["sigma2"])

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        return Normal(last_axis(values["theta"]), last_axis(np.sqrt(values["sigma2"]))).logpdf(
            data["y"]
        )

    def log_density(self, values: Values) -> Floats:
        return super().log_density(values) if self.proper else -np.log(values["sigma2"])

    def _theta_given(self, sigma2: Array) -> Normal:
        return Normal(self.mean, np.sqrt(sigma2 / self.kappa))

    def conditionals(self, values: Values) -> list[Conditional]:
        return [
            Conditional("sigma2", values["sigma2"], variance_distribution(self.nu, self.s2)),
            Conditional("theta", values["theta"], self._theta_given(values["sigma2"])),
        ]

    def laws(self) -> list[Law]:
        return [
            Law("sigma2", "inv_gamma", (self.nu / 2, self.nu * self.s2 / 2)),
            Law("theta", "normal", (self.mean, self.kappa**-0.5), "sigma2"),
        ]

    def centre(self) -> dict[str, Floats]:
        return {"theta": self.mean, "sigma2": self.s2}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        sigma2 = variance_distribution(self.nu, self.s2).draw(shape, rng)
        return {"theta": self._theta_given(sigma2).draw(shape, rng), "sigma2": sigma2}

    def _marginal(self, name: str, index: Shape) -> Distribution:
        if name == "sigma2":
            return variance_distribution(self.nu, self.s2)
        return StudentT(self.mean, np.sqrt(self.s2 / self.kappa), self.nu)

    def _predictive(self) -> StudentT:
        return StudentT(self.mean, np.sqrt(self.s2 * (1 + 1 / self.kappa)), self.nu)

    def simulate(self, values: Values, n: int, rng: np.random.Generator) -> dict[str, Floats]:
        sd = last_axis(np.sqrt(values["sigma2"]))
        return {"y": gaussian.normal_rows(last_axis(values["theta"]), sd, n, rng)}

    def simulate_statistics(self, values: Values, n: int, rng: np.random.Generator) -> Scatter:
        mean = Normal(values["theta"], np.sqrt(values["sigma2"] / n)).sample(rng=rng)
        return Scatter(n, mean, values["sigma2"] * gaussian.chi_square(n - 1, np.shape(mean), rng))

    def estimate(self, statistics: Scatter) -> dict[str, Floats]:
        df = np.where(statistics.n > 1, statistics.n - 1, np.nan)
        return {"theta": statistics.mean, "sigma2": statistics.squares / df}

    def errors(self, truth: Values, n: int) -> list[Errors]:
        offset = np.atleast_1d(truth["theta"] - self.mean)
        model = LinearErrors(np.sqrt([[n]]), np.sqrt([[self.kappa]]), offset, truth["sigma2"])
        return [self.risk(truth, n), *model.of_variance(n, self.nu, self.s2)]

    def risk(self, truth: Values, n: Numbers) -> Risk:
        n = checks.positive("n", n)
        return Risk.of_shrinkage(
            "theta", truth["theta"], self.mean, self.mean_weights(n)[0], truth["sigma2"] / n
        )

    def adjusted(self, label: str, shift: Numbers = 0.0, strength: Numbers = 1.0) -> Self:
        if label == "sigma2":
            return self._with(nu=strength * self.nu, s2=self.s2 * np.exp(shift))
        return self._with(mean=self.mean + shift, kappa=strength * self.kappa)

    def tempered(self, power: float) -> Self:
        nu, s2 = gaussian.tempered_variance(self.nu, self.s2, 1, power)
        return self._with(kappa=power * self.kappa, nu=nu, s2=s2)

    def worth(self, label: str, statistics: Scatter | None = None) -> Worth:
        """For θ, given the variance."""
        return Worth(self.nu, self.nu - 2) if label == "sigma2" else Worth(self.kappa, self.kappa)

    def covering(self, stated: Family, centre: Values, statistics: Scatter | None) -> Self:
        parts = stated.members
        mean, s2 = centre["theta"], centre["sigma2"]
        kappa = least(
            VAGUE_SHARE / (np.maximum(p.s2 / s2, 1) / p.kappa + (p.mean - mean) ** 2 / s2)
            for p in parts
        )
        nu = gaussian.vague_nu(parts, s2)
        return self._with(mean=mean, kappa=np.minimum(kappa, 1), nu=nu, s2=s2)

    def pull(self, statistics: Scatter) -> Floats:
        n, mean, squares = statistics
        added = self.nu * self.s2 + self.kappa * (mean - self.mean) ** 2
        return np.maximum(np.maximum(self.kappa, self.nu) / n, beside_data(added, squares))

    def reference_for(self, statistics: Scatter) -> Self:
        return self.reference()

    def unit_variance(self, label: str, values: Values, statistics: Scatter) -> Floats:
        return 2 * values["sigma2"] ** 2 if label == "sigma2" else values["sigma2"]

    def predicted(self, statistics: Scatter) -> list[Predicted]:
        n, mean, squares = statistics
        df = self.nu + n - 1
        scale = np.sqrt((self.nu * self.s2 + squares) / df * (1 / self.kappa + 1 / n))
        return [
            *gaussian.predicted_variance(n - 1, squares, self.nu, self.s2),
            Predicted("mean", mean, StudentT(self.mean, scale, df)),
        ]

    def replication(self, label: str, statistics: Scatter, fine: bool) -> Replication:
        n, sigma2 = statistics.n, self.estimate(statistics)["sigma2"]
        gaussian.require_replicable(label, sigma2)
        squares, weights = gaussian.squares_distribution(n - 1, sigma2).nodes(
            0.125 if fine else 0.5
        )
        return Replication(
            lambda theta: Normal(theta, np.sqrt(sigma2 / n)),
            lambda mean: Scatter(n, mean, squares),
            weights,
            given=f"sigma2 is {sigma2:.4g}, its estimate",
        )
