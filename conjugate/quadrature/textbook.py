"""Three textbook posteriors. Each class states its own density, and the grid does the rest."""

from abc import abstractmethod

import numpy as np
from scipy import special

from conjugate.arrays import Array, Floats, Shape, Values, last_axis, stack_last
from conjugate.distributions import Distribution, InverseGamma, Normal
from conjugate.distributions.special import log_binomial
from conjugate.joint import Joint
from conjugate.parameters import POSITIVE, REAL, Parameter
from conjugate.quadrature.plane import Axis, Plane


class OnPlane(Joint):
    """The first two of ``parameters`` are single numbers, and span the grid."""

    def __init__(self, first: Axis, second: Axis) -> None:
        self._plane = Plane(self._log_kernel, first, second)
        self._names = [parameter.name for parameter in self.parameters[:2]]
        #: The log of the integral of prior × likelihood.
        self.log_evidence = self._plane.log_integral

    @abstractmethod
    def _log_kernel(self, first: Array, second: Array) -> Array:
        """Log prior plus log likelihood, with any other parameters integrated out."""

    def log_density(self, values: Values) -> Floats:
        return self._log_kernel(*(values[name] for name in self._names)) - self.log_evidence

    def uniforms(self, values: Values) -> Floats:
        return stack_last(self._plane.uniforms(*(values[name] for name in self._names)))

    def centre(self) -> dict[str, Floats]:
        return {name: np.median(each, axis=0) for name, each in self.sample(101, rng=0).items()}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        return dict(zip(self._names, self._plane.draw(shape, rng), strict=True))

    def _marginal(self, name: str, index: Shape) -> Distribution:
        return self._plane.first if name == self._names[0] else self._plane.second


class SemiconjugateNormal(OnPlane):
    """θ ~ N(mean, sd²) and σ² ~ IG(ν/2, ν s²/2), independently; y ~ N(θ, σ²)."""

    parameters = (Parameter("sigma2", POSITIVE), Parameter("theta", REAL))

    def __init__(self, y: Array, mean: float, sd: float, nu: float, s2: float) -> None:
        self._y = np.asarray(y, float)
        self._theta = Normal(mean, sd)
        self._sigma2 = InverseGamma(nu / 2, nu * s2 / 2)
        spread = self._y.std(ddof=1)
        super().__init__(
            Axis(POSITIVE, 2 * np.log(spread), 1.0, 12.0),
            Axis(REAL, self._y.mean(), spread / self._y.size, 200 * spread),
        )

    def _log_kernel(self, first: Array, second: Array) -> Array:
        rows = Normal(last_axis(second), last_axis(np.sqrt(first))).logpdf(self._y)
        return self._sigma2.logpdf(first) + self._theta.logpdf(second) + rows.sum(-1)


class DoseResponse(OnPlane):
    """Flat priors; deaths ~ Binomial(animals, p), with logit p = α + β · dose."""

    parameters = (Parameter("beta", REAL), Parameter("alpha", REAL))

    def __init__(self, dose: Array, animals: Array, deaths: Array) -> None:
        self._dose = np.asarray(dose, float)
        self._deaths = np.asarray(deaths, float)
        self._survivors = np.subtract(animals, self._deaths)
        slope = 4 / np.ptp(self._dose)
        super().__init__(Axis(REAL, 0.0, slope, 80 * slope), Axis(REAL, 0.0, 1.0, 80.0))

    def _log_kernel(self, first: Array, second: Array) -> Array:
        odds = last_axis(second) + last_axis(first) * self._dose
        p, q = special.expit(odds), special.expit(-odds)
        return log_binomial(self._deaths, self._survivors, p, q).sum(-1)


class NormalHierarchy(OnPlane):
    """μ ~ N(0, mu_sd²), τ ~ HalfCauchy(tau_scale), θⱼ ~ N(μ, τ²) and yⱼ ~ N(θⱼ, seⱼ²)."""

    def __init__(self, y: Array, se: Array, mu_sd: float, tau_scale: float) -> None:
        self._y = np.asarray(y, float)
        self._se = np.asarray(se, float)
        self._mu_sd = mu_sd
        self._tau_scale = tau_scale
        super().__init__(
            Axis(POSITIVE, np.log(tau_scale), 1.0, 25.0), Axis(REAL, 0.0, mu_sd, 12 * mu_sd)
        )

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        effects = Parameter("theta", REAL, self._y.shape)
        return Parameter("tau", POSITIVE), Parameter("mu", REAL), effects

    def _log_kernel(self, first: Array, second: Array) -> Array:
        half_cauchy = np.log(2 / (np.pi * self._tau_scale)) - np.log1p(
            (first / self._tau_scale) ** 2
        )
        rows = Normal(last_axis(second), np.hypot(last_axis(first), self._se)).logpdf(self._y)
        return half_cauchy + Normal(0.0, self._mu_sd).logpdf(second) + rows.sum(-1)

    def _pull(self, tau: Array) -> Array:
        """The weight of μ in the mean of each θⱼ."""
        return self._se**2 / (self._se**2 + last_axis(tau) ** 2)

    def _effects(self, values: Values) -> Normal:
        pull = self._pull(values["tau"])
        mean = pull * last_axis(values["mu"]) + (1 - pull) * self._y
        return Normal(mean, np.sqrt(pull) * last_axis(values["tau"]))

    def log_density(self, values: Values) -> Floats:
        return super().log_density(values) + self._effects(values).logpdf(values["theta"]).sum(-1)

    def uniforms(self, values: Values) -> Floats:
        effects = self._effects(values).cdf(values["theta"])
        return np.concatenate([super().uniforms(values), effects], axis=-1)

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        values = super()._draw(shape, rng)
        return values | {"theta": self._effects(values).sample(rng=rng)}

    def _marginal(self, name: str, index: Shape) -> Distribution:
        if name != "theta":
            return super()._marginal(name, index)
        # Given τ, μ is normal, and so is each θⱼ.
        tau, masses = self._plane.first.masses()
        precisions = 1 / (self._se**2 + last_axis(tau) ** 2)
        mu_variance = 1 / (precisions.sum(-1) + self._mu_sd**-2)
        given_mu = self._effects({"tau": tau, "mu": mu_variance * (precisions @ self._y)})
        (j,) = index
        sd = np.sqrt(given_mu.var()[:, j] + self._pull(tau)[:, j] ** 2 * mu_variance)
        axis = Axis(REAL, 0.0, self._mu_sd, abs(self._y[j]) + 12 * self._se[j])
        return axis.tabulate(Normal(given_mu.mean()[:, j], sd).pdf(axis.grid[:, None]) @ masses)
