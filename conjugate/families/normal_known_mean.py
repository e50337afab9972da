"""A normal variance with known mean: σ² ~ IG(ν/2, ν s²/2), y ~ N(data_mean, σ²)."""

from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.appraisal import Predicted, Replication, Worth
from conjugate.arrays import Array, Floats, Numbers, Shape, Values, last_axis
from conjugate.distributions import InverseGamma, Normal, StudentT
from conjugate.errors import UndefinedError
from conjugate.export import Law
from conjugate.families import elicitation, gaussian
from conjugate.families.gaussian import variance_distribution
from conjugate.families.vagueness import NEGLIGIBLE, beside_data
from conjugate.family import Conditional, Family
from conjugate.parameters import POSITIVE, Parameter
from conjugate.risk import Risk


class Squares(NamedTuple):
    n: Array
    squares: Array


class NormalKnownMean(Family):
    """A normal variance, where the mean of the data is known.

    The prior is σ² ~ InverseGamma(nu / 2, nu · s2 / 2), for data y ~ N(data_mean, σ²). Its label
    is ``"sigma2"``, and the posterior comes from ``update(y)``.

    Parameters
    ----------
    nu : array_like
        How many observations the prior is worth; above 0.
    s2 : array_like
        The prior guess at σ²: a variance, not an sd.
    data_mean : array_like
        The known mean.

    References
    ----------
    Gelman et al. (2013), Bayesian Data Analysis, third edition, chapter 2.

    Examples
    --------
    >>> NormalKnownMean(nu=2, s2=1, data_mean=0).update([1, -3])
    NormalKnownMean(nu=4.0, s2=3.0, data_mean=0.0)
    """

    hyperparameter_axes: ClassVar = {"nu": 0, "s2": 0, "data_mean": 0}
    known = ("data_mean",)
    parameters = (Parameter("sigma2", POSITIVE),)

    nu: Floats
    s2: Floats
    data_mean: Floats

    def __init__(self, nu: ArrayLike, s2: ArrayLike, data_mean: ArrayLike) -> None:
        self._set(
            nu=checks.positive("nu", nu),
            s2=checks.positive("s2", s2),
            data_mean=checks.real("data_mean", data_mean, copy=True),
        )

    @classmethod
    def from_interval(
        cls, lower: float, upper: float, probability: float = 0.95, *, data_mean: ArrayLike
    ) -> Self:
        """The prior with this equal-tailed interval for the variance.

        Parameters
        ----------
        lower, upper : float
            The ends of the interval, as variances.
        probability : float
            The prior probability between them.
        data_mean : array_like
            The known mean.

        Examples
        --------
        >>> prior = NormalKnownMean.from_interval(1, 9, data_mean=0)
        >>> print("{:.3f} to {:.3f}".format(*prior.marginal("sigma2").interval()))
        1.000 to 9.000
        """
        low, high, tail = elicitation.stated(lower, upper, probability, POSITIVE)
        shape, rate = elicitation.gamma(1 / high, 1 / low, tail)
        return cls(2 * shape, rate / shape, data_mean)

    def observe(self, y: ArrayLike) -> dict[str, Floats]:
        return {"y": gaussian.observations(y)}

    def statistics(self, data: Values) -> Squares:
        return Squares(data["y"].shape[-1], ((data["y"] - last_axis(self.data_mean)) ** 2).sum(-1))

    def absorb(self, statistics: Squares, power: Numbers = 1.0) -> Self:
        nu = self.nu + power * statistics.n
        s2 = self.nu / nu * self.s2 + power * statistics.squares / nu
        return self._unchecked(nu=nu, s2=s2, data_mean=self.data_mean)

    def log_kernel(self, values: Values, statistics: Squares) -> Floats:
        return gaussian.log_normal_kernel(*statistics, values["sigma2"])

    def log_likelihood_terms(self, values: Values, data: Values) -> Floats:
        return Normal(last_axis(self.data_mean), last_axis(np.sqrt(values["sigma2"]))).logpdf(
            data["y"]
        )

    def conditionals(self, values: Values) -> list[Conditional]:
        return [Conditional("sigma2", values["sigma2"], variance_distribution(self.nu, self.s2))]

    def laws(self) -> list[Law]:
        return [Law("sigma2", "inv_gamma", (self.nu / 2, self.nu * self.s2 / 2))]

    def centre(self) -> dict[str, Floats]:
        return {"sigma2": self.s2}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        return {"sigma2": variance_distribution(self.nu, self.s2).draw(shape, rng)}

    def _marginal(self, name: str, index: Shape) -> InverseGamma:
        return variance_distribution(self.nu, self.s2)

    def _predictive(self) -> StudentT:
        return StudentT(self.data_mean, np.sqrt(self.s2), self.nu)

    def simulate(self, values: Values, n: int, rng: np.random.Generator) -> dict[str, Floats]:
        sd = last_axis(np.sqrt(values["sigma2"]))
        return {"y": gaussian.normal_rows(last_axis(self.data_mean), sd, n, rng)}

    def simulate_statistics(self, values: Values, n: int, rng: np.random.Generator) -> Squares:
        return Squares(
            n, values["sigma2"] * gaussian.chi_square(n, np.shape(values["sigma2"]), rng)
        )

    def estimate(self, statistics: Squares) -> dict[str, Floats]:
        return {"sigma2": statistics.squares / statistics.n}

    def risk(self, truth: Values, n: Numbers) -> Risk:
        n, excess, sigma2 = checks.positive("n", n), self.nu - 2, truth["sigma2"]
        if np.any(excess <= 0):
            raise UndefinedError("with nu ≤ 2 the prior has no mean to shrink towards")
        return Risk.of_shrinkage(
            "sigma2", sigma2, self.nu * self.s2 / excess, excess / (excess + n), 2 * sigma2**2 / n
        )

    def adjusted(self, label: str, shift: Numbers = 0.0, strength: Numbers = 1.0) -> Self:
        return self._with(nu=strength * self.nu, s2=self.s2 * np.exp(shift))

    def tempered(self, power: float) -> Self:
        nu, s2 = gaussian.tempered_variance(self.nu, self.s2, 0, power)
        return self._with(nu=nu, s2=s2)

    def worth(self, label: str, statistics: Squares | None = None) -> Worth:
        return Worth(self.nu, self.nu - 2)

    def covering(self, stated: Family, centre: Values, statistics: Squares | None) -> Self:
        parts = stated.members
        return self._with(nu=gaussian.vague_nu(parts, centre["sigma2"]), s2=centre["sigma2"])

    def pull(self, statistics: Squares) -> Floats:
        return np.maximum(
            self.nu / statistics.n, beside_data(self.nu * self.s2, statistics.squares)
        )

    def reference_for(self, statistics: Squares) -> Self:
        if not statistics.squares:
            raise UndefinedError("it gives no posterior while every observation equals data_mean")
        return self._with(nu=np.float64(NEGLIGIBLE), s2=statistics.squares / statistics.n)

    def unit_variance(self, label: str, values: Values, statistics: Squares) -> Floats:
        return 2 * values["sigma2"] ** 2

    def predicted(self, statistics: Squares) -> list[Predicted]:
        return gaussian.predicted_variance(*statistics, self.nu, self.s2)

    def replication(self, label: str, statistics: Squares, fine: bool) -> Replication:
        return Replication(
            lambda sigma2: gaussian.squares_distribution(statistics.n, sigma2),
            lambda squares: Squares(statistics.n, squares),
        )
