"""The distributions whose centre and width we know how to change.

Each change is written with arithmetic alone, so that it serves NumPy arrays and graphs alike.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from mcmc_models.compiler.graphs import Tensor

#: Arrays or graphs, by the parameter's name.
type Parameters = dict[str, Any]


class Dials(NamedTuple):
    """How far a prior is from the stated one. The defaults leave it as stated."""

    #: Added to the centre, or to its log or logit where it is bounded.
    shift: Any = 0.0
    #: Multiplies the width.
    stretch: Any = 1.0
    #: Multiplies the parameter that sets the shape, such as ``nu``.
    bend: Any = 1.0
    #: Added to the log of each of a mixture's weights.
    tilt: Any = 0.0


def _located(location: str, scale: str) -> Callable[[Parameters, Dials], Parameters]:
    return lambda p, dials: {location: p[location] + dials.shift, scale: p[scale] * dials.stretch}


def _scaled(scale: str) -> Callable[[Parameters, Dials], Parameters]:
    return lambda p, dials: {scale: p[scale] * dials.stretch}


def _beta(p: Parameters, dials: Dials) -> Parameters:
    size = (p["alpha"] + p["beta"]) / dials.stretch**2
    successes = p["alpha"] * np.e**dials.shift
    total = successes + p["beta"]
    return {"alpha": size * successes / total, "beta": size * p["beta"] / total}


def _gamma(p: Parameters, dials: Dials) -> Parameters:
    weakening = dials.stretch**2
    return {"alpha": p["alpha"] * np.e**dials.shift / weakening, "scale": p["scale"] * weakening}


def _inverse_gamma(p: Parameters, dials: Dials) -> Parameters:
    weakening = dials.stretch**2
    return {"alpha": p["alpha"] / weakening, "beta": p["beta"] * np.e**dials.shift / weakening}


def _uniform(p: Parameters, dials: Dials) -> Parameters:
    """Here ``shift`` moves the lower end."""
    growth = (p["upper"] - p["lower"]) * (dials.stretch - 1)
    return {"lower": p["lower"] + dials.shift, "upper": p["upper"] + dials.shift + growth}


def _multivariate_normal(p: Parameters, dials: Dials) -> Parameters:
    """Here ``stretch`` is a matrix."""
    return {"mu": p["mu"] + dials.shift, "cov": dials.stretch @ p["cov"] @ dials.stretch.T}


@dataclass(frozen=True)
class Kind:
    """One of PyMC's distributions."""

    name: str
    #: In the order of the random variable's inputs.
    parameters: tuple[str, ...]
    moved: Callable[[Parameters, Dials], Parameters]
    #: SciPy's distribution of one entry, if the entries are independent.
    scipy: Callable[..., Any] | None
    #: What users call the centre and the width, and the parameter or moment that gives each.
    centre: tuple[str, str] | None = None
    width: tuple[str, str] | None = None
    #: The parameter that ``bend`` multiplies.
    shape: str | None = None
    #: True where ``shift`` acts on a log or a logit.
    logarithmic: bool = False
    #: Parameters that users give as their reciprocal, with the name they give it.
    inverted: dict[str, str] = field(default_factory=dict)
    #: Parameters that users do not give.
    hidden: tuple[str, ...] = ()

    @property
    def location(self) -> str:
        """The parameter that ``shift`` is added to, or ""."""
        return self.centre[1] if self.centre and not self.logarithmic else ""

    @property
    def scale(self) -> str:
        """The parameter, or the moment, that gives its width."""
        return self.width[1] if self.width else ""

    def changed(self, stated: Parameters, dials: Dials) -> Parameters:
        changed = stated | self.moved(stated, dials)
        if self.shape:
            changed[self.shape] = stated[self.shape] * dials.bend
        return changed


class _HalfT(stats.rv_continuous):  # type: ignore[misc]
    """SciPy has no half Student t."""

    def _pdf(self, x: Any, nu: Any) -> Any:
        return 2 * stats.t.pdf(x, nu)

    def _cdf(self, x: Any, nu: Any) -> Any:
        return 1 - self._sf(x, nu)

    def _sf(self, x: Any, nu: Any) -> Any:
        return 2 * stats.t.sf(x, nu)

    def _ppf(self, q: Any, nu: Any) -> Any:
        return stats.t.isf((1 - q) / 2, nu)

    def _stats(self, nu: Any) -> tuple[Any, ...]:
        mean = np.where(nu > 1, 2 * stats.t.pdf(0, nu) * nu / (nu - 1), np.inf)
        return mean, np.where(nu > 2, nu / (nu - 2) - mean**2, np.inf), None, None


_half_t = _HalfT(a=0.0, name="half_t")
_MEAN, _SD = ("mean", "mean"), ("sd", "sd")


def _shifted_kind(name: str, location: str, scale: str, scipy: Any, **more: Any) -> Kind:
    parameters = more.pop("parameters", (location, scale))
    more = {"centre": ("location", location), "width": ("scale", scale)} | more
    return Kind(name, parameters, _located(location, scale), scipy, **more)


def _scale_kind(name: str, parameters: tuple[str, ...], scipy: Any, **more: Any) -> Kind:
    scale = more.pop("scale", parameters[-1])
    more = {"width": ("scale", scale)} | more
    return Kind(name, parameters, _scaled(scale), scipy, **more)


#: By the class name of the random variable's operation.
KINDS = {
    "NormalRV": _shifted_kind(
        "Normal",
        "mu",
        "sigma",
        lambda mu, sigma, nu: stats.norm(mu, sigma) if nu > 1e9 else stats.t(nu, mu, sigma),
        centre=("mean", "mu"),
        width=("sd", "sigma"),
        shape="nu",
        hidden=("nu",),
    ),
    "StudentTRV": _shifted_kind(
        "StudentT",
        "mu",
        "sigma",
        lambda nu, mu, sigma: stats.t(nu, mu, sigma),
        parameters=("nu", "mu", "sigma"),
        shape="nu",
    ),
    "CauchyRV": _shifted_kind(
        "Cauchy", "alpha", "beta", lambda alpha, beta: stats.cauchy(alpha, beta)
    ),
    "LaplaceRV": _shifted_kind("Laplace", "mu", "b", lambda mu, b: stats.laplace(mu, b)),
    "LogisticRV": _shifted_kind("Logistic", "mu", "s", lambda mu, s: stats.logistic(mu, s)),
    "GumbelRV": _shifted_kind("Gumbel", "mu", "beta", lambda mu, beta: stats.gumbel_r(mu, beta)),
    "SkewNormalRV": _shifted_kind(
        "SkewNormal",
        "mu",
        "sigma",
        lambda mu, sigma, alpha: stats.skewnorm(alpha, mu, sigma),
        parameters=("mu", "sigma", "alpha"),
    ),
    "TruncatedNormalRV": _shifted_kind(
        "TruncatedNormal",
        "mu",
        "sigma",
        lambda mu, sigma, lower, upper: stats.truncnorm(
            (lower - mu) / sigma, (upper - mu) / sigma, mu, sigma
        ),
        parameters=("mu", "sigma", "lower", "upper"),
    ),
    "LogNormalRV": _shifted_kind(
        "LogNormal",
        "mu",
        "sigma",
        lambda mu, sigma: stats.lognorm(sigma, scale=np.exp(mu)),
        centre=("median", "median"),
        width=("log-scale sd", "sigma"),
        logarithmic=True,
    ),
    "HalfNormalRV": _scale_kind(
        "HalfNormal",
        ("zero", "sigma"),
        lambda zero, sigma, nu: stats.halfnorm(0, sigma) if nu > 1e9 else _half_t(nu, 0, sigma),
        shape="nu",
        hidden=("zero", "nu"),
    ),
    "HalfStudentTRV": _scale_kind(
        "HalfStudentT", ("nu", "sigma"), lambda nu, sigma: _half_t(nu, 0, sigma), shape="nu"
    ),
    "HalfCauchyRV": _scale_kind("HalfCauchy", ("beta",), lambda beta: stats.halfcauchy(0, beta)),
    "ExponentialRV": _scale_kind(
        "Exponential",
        ("scale",),
        lambda scale: stats.expon(0, scale),
        width=("mean", "scale"),
        inverted={"scale": "lam"},
    ),
    "WeibullBetaRV": _scale_kind(
        "Weibull",
        ("alpha", "beta"),
        lambda alpha, beta: stats.weibull_min(alpha, 0, beta),
        shape="alpha",
    ),
    "ZeroSumNormalRV": _scale_kind(
        "ZeroSumNormal", ("sigma", "lengths"), None, scale="sigma", hidden=("lengths",)
    ),
    "BetaRV": Kind(
        "Beta",
        ("alpha", "beta"),
        _beta,
        lambda alpha, beta: stats.beta(alpha, beta),
        _MEAN,
        _SD,
        logarithmic=True,
    ),
    "GammaRV": Kind(
        "Gamma",
        ("alpha", "scale"),
        _gamma,
        lambda alpha, scale: stats.gamma(alpha, 0, scale),
        _MEAN,
        _SD,
        logarithmic=True,
        inverted={"scale": "beta"},
    ),
    "InvGammaRV": Kind(
        "InverseGamma",
        ("alpha", "beta"),
        _inverse_gamma,
        lambda alpha, beta: stats.invgamma(alpha, 0, beta),
        _MEAN,
        ("strength", "strength"),
        logarithmic=True,
    ),
    "UniformRV": Kind(
        "Uniform",
        ("lower", "upper"),
        _uniform,
        lambda lower, upper: stats.uniform(lower, upper - lower),
        width=("upper end", "upper"),
    ),
    "VonMisesRV": Kind(
        "VonMises",
        ("mu", "kappa"),
        lambda p, dials: {"kappa": p["kappa"] / dials.stretch**2},
        None,
        width=("concentration", "kappa"),
    ),
    "DirichletRV": Kind(
        "Dirichlet",
        ("a",),
        lambda p, dials: {"a": p["a"] / dials.stretch**2},
        None,
        width=("concentration", "a"),
    ),
    "MvNormalRV": Kind(
        "MvNormal", ("mu", "cov"), _multivariate_normal, None, ("mean", "mu"), ("sd", "cov")
    ),
    "LKJCorrRV": Kind("LKJCorr", ("n", "eta"), lambda p, dials: {}, None, shape="eta"),
    "_LKJCholeskyCovRV": Kind(
        "LKJCholeskyCov", ("n", "eta", "sd_dist"), lambda p, dials: {}, None, shape="eta"
    ),
}

#: Any other continuous distribution, whose density is all that is known of it.
STRETCHED = Kind("Stretched", ("by", "about"), _scaled("by"), None, width=("width", "by"))


def kind_of(variable: Tensor) -> Kind | None:
    """The kind of a random variable, if it is one that we can change."""
    return KINDS.get(type(variable.owner.op).__name__) if variable.owner else None
