"""Distributions as plain data, with SciPy's densities and the manual's changes to them."""

import ast
import re
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy import optimize, special, stats

INF = np.inf


class LogitNormal(stats.rv_continuous):
    def _argcheck(self, mu, sigma):
        return sigma > 0

    def _logpdf(self, x, mu, sigma):
        return stats.norm.logpdf(special.logit(x), mu, sigma) - np.log(x) - np.log1p(-x)

    def _cdf(self, x, mu, sigma):
        return special.ndtr((special.logit(x) - mu) / sigma)


class Kumaraswamy(stats.rv_continuous):
    def _logpdf(self, x, a, b):
        return np.log(a * b) + (a - 1) * np.log(x) + (b - 1) * np.log1p(-(x**a))

    def _cdf(self, x, a, b):
        return -np.expm1(b * np.log1p(-(x**a)))


class HalfT(stats.rv_continuous):
    def _logpdf(self, x, nu):
        return np.log(2) + stats.t.logpdf(x, nu)

    def _cdf(self, x, nu):
        return 1 - 2 * special.stdtr(nu, -x)


class Angle(stats.rv_continuous):
    def _argcheck(self, mu, kappa):
        return kappa > 0

    def _logpdf(self, x, mu, kappa):
        return stats.vonmises.logpdf(x, kappa, mu)

    def _cdf(self, x, mu, kappa):
        return stats.vonmises.cdf(x, kappa, mu) - stats.vonmises.cdf(-np.pi, kappa, mu)


_logit_normal = LogitNormal(a=0, b=1, shapes="mu, sigma")
_kumaraswamy, _half_t = Kumaraswamy(a=0, b=1, shapes="a, b"), HalfT(a=0, shapes="nu")
_angle = Angle(a=-np.pi, b=np.pi, shapes="mu, kappa")

#: From PyMC's parameters to SciPy's distribution and its arguments.
SCIPY = {
    "Normal": lambda mu, sigma: (stats.norm, mu, sigma),
    "StudentT": lambda nu, mu, sigma: (stats.t, nu, mu, sigma),
    "Cauchy": lambda alpha, beta: (stats.cauchy, alpha, beta),
    "Laplace": lambda mu, b: (stats.laplace, mu, b),
    "Logistic": lambda mu, s: (stats.logistic, mu, s),
    "Gumbel": lambda mu, beta: (stats.gumbel_r, mu, beta),
    "SkewNormal": lambda mu, sigma, alpha: (stats.skewnorm, alpha, mu, sigma),
    "Moyal": lambda mu, sigma: (stats.moyal, mu, sigma),
    "ExGaussian": lambda mu, sigma, nu: (stats.exponnorm, nu / sigma, mu, sigma),
    "AsymmetricLaplace": lambda kappa, mu, b: (stats.laplace_asymmetric, kappa, mu, 1 / b),
    "SkewStudentT": lambda a, b, mu, sigma: (stats.jf_skew_t, a, b, mu, sigma),
    "Uniform": lambda lower, upper: (stats.uniform, lower, upper - lower),
    "Triangular": lambda lower, c, upper: (
        stats.triang, (c - lower) / (upper - lower), lower, upper - lower,
    ),
    "TruncatedNormal": lambda mu, sigma, lower=-INF, upper=INF: (
        stats.truncnorm, (lower - mu) / sigma, (upper - mu) / sigma, mu, sigma,
    ),
    "HalfNormal": lambda sigma: (stats.halfnorm, 0, sigma),
    "HalfStudentT": lambda nu, sigma: (_half_t, nu, 0, sigma),
    "HalfCauchy": lambda beta: (stats.halfcauchy, 0, beta),
    "Exponential": lambda lam: (stats.expon, 0, 1 / lam),
    "Gamma": lambda alpha, beta: (stats.gamma, alpha, 0, 1 / beta),
    "InverseGamma": lambda alpha, beta: (stats.invgamma, alpha, 0, beta),
    "LogNormal": lambda mu, sigma: (stats.lognorm, sigma, 0, np.exp(mu)),
    "Weibull": lambda alpha, beta: (stats.weibull_min, alpha, 0, beta),
    "Wald": lambda mu, lam: (stats.invgauss, mu / lam, 0, lam),
    "Pareto": lambda alpha, m: (stats.pareto, alpha, 0, m),
    "Rice": lambda nu, sigma: (stats.rice, nu / sigma, 0, sigma),
    "Beta": lambda alpha, beta: (stats.beta, alpha, beta),
    "Kumaraswamy": lambda a, b: (_kumaraswamy, a, b),
    "LogitNormal": lambda mu, sigma: (_logit_normal, mu, sigma),
    "VonMises": lambda mu, kappa: (_angle, mu, kappa),
}  # fmt: skip
#: The names of the location and of the scale.
LOCATED = {
    "Normal": ("mu", "sigma"),
    "StudentT": ("mu", "sigma"),
    "Cauchy": ("alpha", "beta"),
    "Laplace": ("mu", "b"),
    "Logistic": ("mu", "s"),
    "Gumbel": ("mu", "beta"),
    "SkewNormal": ("mu", "sigma"),
    "TruncatedNormal": ("mu", "sigma"),
    "LogNormal": ("mu", "sigma"),
}
SCALED = {"HalfNormal": "sigma", "HalfStudentT": "sigma", "HalfCauchy": "beta", "Weibull": "beta"}
#: These keep their part's density between two ends. Only the first is normalised there: as a
#: prior, a censored density is never sampled at its ends, and a transform only restricts.
CUT = ("Truncated", "Censored", "Interval")


def free_scale(low, high, unit=1.0):
    """A map of the range onto the whole line, its inverse, and the log of that one's slope."""
    if np.isfinite(low) and np.isfinite(high):
        return (
            lambda x: np.log(x - low) - np.log(high - x),
            lambda t: np.where(
                t < 0,
                low + (high - low) * special.expit(t),
                high - (high - low) * special.expit(-t),
            ),
            lambda t: np.log(high - low) + special.log_expit(t) + special.log_expit(-t),
        )
    if np.isfinite(low):
        return lambda x: np.log(x - low), lambda t: low + np.exp(t), lambda t: t
    if np.isfinite(high):
        return lambda x: -np.log(high - x), lambda t: high - np.exp(-t), lambda t: -t
    return lambda x: x / unit, lambda t: t * unit, lambda t: np.log(unit) + 0 * t


@dataclass(frozen=True, eq=False)
class Law:
    name: str
    #: By PyMC's names. A string is an expression of other variables.
    args: dict = field(default_factory=dict)
    parts: tuple = ()

    def __repr__(self):
        inside = [*map(repr, self.parts), *(f"{key}={value}" for key, value in self.args.items())]
        return f"{self.name}({', '.join(inside)})"

    def but(self, **args):
        return replace(self, args=self.args | args)

    def _scipy(self, method, *x):
        distribution, *args = SCIPY[self.name](**self.args)
        return getattr(distribution, method)(*x, *args)

    @cached_property
    def support(self):
        if not self.parts:
            return tuple(map(float, self._scipy("support")))
        lows, highs = zip(*(part.support for part in self.parts), strict=True)
        ends = self.args.get("lower", -INF), self.args.get("upper", INF)
        return max(min(lows), ends[0]), min(max(highs), ends[1])

    def _unstretched(self, x):
        """Where a stretched value came from, and the log of that map's slope."""
        there, back, log_slope = free_scale(*self.support)
        centre, t = there(self.args["about"]), there(np.clip(x, *self.support))
        origin = centre + (t - centre) / self.args["by"]
        return back(origin), log_slope(origin) - log_slope(t) - np.log(self.args["by"])

    def logpdf(self, x):
        if self.name == "Mixture":
            terms = [
                np.log(w) + p.logpdf(x) for w, p in zip(self.args["w"], self.parts, strict=True)
            ]
            return np.logaddexp.reduce(terms)
        if self.name == "Stretched":
            origin, log_slope = self._unstretched(x)
            inside = (self.support[0] < x) & (x < self.support[1])
            return np.where(inside, self.parts[0].logpdf(origin) + log_slope, -INF)
        if self.name in CUT:
            (part,), (low, high) = self.parts, self.support
            mass = part.cdf(high) - part.cdf(low) if self.name == "Truncated" else 1.0
            if not mass > 1e-9:
                return np.full(np.shape(x), np.nan)
            return np.where((low <= x) & (x <= high), part.logpdf(x) - np.log(mass), -INF)
        return self._scipy("logpdf", x)

    def cdf(self, x):
        if self.name == "Mixture":
            return sum(w * part.cdf(x) for w, part in zip(self.args["w"], self.parts, strict=True))
        if self.name == "Stretched":
            return self.parts[0].cdf(self._unstretched(x)[0])
        if self.name in CUT:
            low, high = self.parts[0].cdf(np.array(self.support))
            return (self.parts[0].cdf(np.clip(x, *self.support)) - low) / (high - low)
        return self._scipy("cdf", x)

    def landmarks(self, count):
        """Points between which the density changes little, out to 7 sds' worth of probability."""
        if self.name == "Stretched":
            there, back, _ = free_scale(*self.support)
            centre = there(self.args["about"])
            return back(centre + self.args["by"] * (there(self.parts[0].landmarks(count)) - centre))
        if self.parts:
            each = max(count // len(self.parts), 11)
            return np.concatenate([part.landmarks(each) for part in self.parts])
        args, frame = dict(self.args), (0, 1)
        if self.name in LOCATED.keys() - {"LogNormal", "TruncatedNormal"}:
            frame = [args[key] for key in LOCATED[self.name]]
            args |= dict(zip(LOCATED[self.name], (0, 1), strict=True))
        return frame[0] + frame[1] * _landmarks(self.name, count, **args)

    def moved(self, dial, step, limits=(-INF, INF), about=None):
        """By a step of the centre, or the log of a factor on the width, a shape or the odds."""
        name, p, k = self.name, self.args, np.exp(step)
        if about is not None:
            return Law("Stretched", {"by": k, "about": about}, (self,))
        if dial == "weight":
            widths = [np.subtract(*(part.quantile(q) for q in (0.75, 0.25))) for part in self.parts]
            w = np.array(p["w"]) * np.where(np.arange(len(widths)) == np.argmax(widths), 1, k)
            return self.but(w=w / w.sum())
        if self.parts:
            return replace(self, parts=tuple(part.moved(dial, step) for part in self.parts))
        if dial == "shape":
            key = "nu" if "nu" in p else "alpha"
            return self.but(**{key: p[key] * k})
        shift, k = (step, 1.0) if dial == "centre" else (0.0, k)
        if name in LOCATED:
            location, scale = LOCATED[name]
            return self.but(**{location: _plus(p[location], shift), scale: _times(p[scale], k)})
        if name in SCALED:
            return self.but(**{SCALED[name]: p[SCALED[name]] * k})
        if name == "Uniform" and self.support == (0, 1):
            return Law("Beta", {"alpha": 1, "beta": 1}).moved(dial, step)
        return self.but(**_MOVES[name](np.exp(shift), k, limits, **p))

    def quantile(self, q):
        marks = self.landmarks(15).clip(*self.support)
        if np.isnan(self.cdf(marks[0])):
            return np.nan
        low, high = marks[np.isfinite(marks)].min(), marks[np.isfinite(marks)].max()
        return optimize.brentq(lambda x: self.cdf(x) - q, low, high, xtol=1e-300, maxiter=2000)

    def moment(self, which):
        """The mean or the sd."""
        if not self.parts:
            return float(self._scipy("mean" if which == "mean" else "std"))
        there, back, log_slope = free_scale(*self.support)
        edges = there(self.landmarks(200))
        edges = np.unique(edges[np.isfinite(edges)])
        nodes, shares = special.roots_legendre(4)
        t = edges[:-1, None] + np.diff(edges)[:, None] * (nodes + 1) / 2
        w = np.exp(self.logpdf(back(t)) + log_slope(t)) * np.diff(edges)[:, None] * shares
        if not w.sum() > 0:
            return np.nan
        mean = np.average(back(t), weights=w)
        return mean if which == "mean" else np.average((back(t) - mean) ** 2, weights=w) ** 0.5


@lru_cache(maxsize=256)
def _landmarks(name, count, **args):
    law = Law(name, args)
    there, back, _ = free_scale(*law.support)
    spread = np.sinh(np.linspace(-22, 22, 150))
    table = np.r_[back(spread / 20), back(np.linspace(-30, 30, 61))]
    if "mu" in args and name != "LogNormal":
        table = np.r_[table, args["mu"] + args.get("sigma", 1) * spread]
    wanted = np.sinh(np.linspace(-1.5, 1.5, count)) * 7 / np.sinh(1.5)
    for _ in range(3):
        table = np.unique(table[np.isfinite(there(table))])
        levels = np.nan_to_num(law.cdf(table)).clip(1e-15, 1 - 1e-15)
        found = np.interp(wanted, np.maximum.accumulate(special.ndtri(levels)), there(table))
        table = back(np.interp(np.linspace(0, count - 1, 6 * count), range(count), found))
    return np.r_[back(found), law.support, [args[key] for key in ("c", "mu") if key in args]]


def _plus(value, shift):
    return f"{value} + {shift}" if isinstance(value, str) else value + shift


def _times(value, factor):
    return f"{factor} * ({value})" if isinstance(value, str) else value * factor


def _beta(odds, k, limits, alpha, beta):
    size, mean = (alpha + beta) / k**2, alpha * odds / (alpha * odds + beta)
    return {"alpha": size * mean, "beta": size * (1 - mean)}


def _uniform(_, k, limits, lower, upper):
    fixed = lower if 0 <= lower <= upper / 5 else (lower + upper) / 2
    ends = np.clip(fixed + k * (np.array([lower, upper]) - fixed), *limits)
    return dict(zip(("lower", "upper"), ends, strict=True))


_MOVES = {
    "Beta": _beta,
    "Uniform": _uniform,
    "Exponential": lambda m, k, _, lam: {"lam": lam / k},
    "Gamma": lambda m, k, _, alpha, beta: {"alpha": alpha * m / k**2, "beta": beta / k**2},
    "InverseGamma": lambda m, k, _, alpha, beta: {"alpha": alpha / k**2, "beta": beta * m / k**2},
    "VonMises": lambda m, k, _, mu, kappa: {"kappa": kappa / k**2},
}


def parse(text, stated):
    """A prior as a report prints it. What is stretched, or kept in a mixture, is the stated one."""
    if found := re.fullmatch(r"([\d.]+) \* stated \+ ([\d.]+) \* (.*)", text):
        weights = [float(found[1]), float(found[2])]
        return Law("Mixture", {"w": weights}, (stated, parse(found[3], stated)))
    if found := re.fullmatch(r"Stretched\(.*, by=(\S+), about=(\S+)\)", text):
        return Law("Stretched", {"by": float(found[1]), "about": float(found[2])}, (stated,))
    law = _of_call(ast.parse(re.sub(r"\bw=", "", text), mode="eval").body)
    # A transform is not printed, and stays.
    return replace(stated, parts=(law,)) if stated.name == "Interval" else law


def _of_call(call):
    args = {keyword.arg: _of_value(keyword.value) for keyword in call.keywords}
    parts = [_of_call(each) for each in call.args if isinstance(each, ast.Call)]
    if call.func.id == "Mixture":
        count = len(w := np.array(_of_value(call.args[0]), ndmin=1))
        if len(parts) == 1:
            count = max(count, *map(np.size, parts[0].args.values()))
            columns = {key: np.broadcast_to(v, count) for key, v in parts[0].args.items()}
            parts = [parts[0].but(**{k: v[i] for k, v in columns.items()}) for i in range(count)]
        args["w"] = np.broadcast_to(w, len(parts)) / np.broadcast_to(w, len(parts)).sum()
    return Law(call.func.id, args, tuple(parts))


def _of_value(node):
    try:
        return ast.literal_eval(node)
    except ValueError:
        return ast.unparse(node)
