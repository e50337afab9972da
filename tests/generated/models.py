"""Models of two or three dimensions that nobody picked, as plain data and as PyMC writes them."""

import warnings
from dataclasses import dataclass, field, replace

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from hypothesis import strategies as st
from pymc.distributions import transforms
from scipy import special

from tests.generated.laws import INF, LOCATED, Law

LIMITS = {"real": (-INF, INF), "positive": (0, INF), "share": (0, 1), "angle": (-np.pi, np.pi)}
NUMPY = {"exp": np.exp, "expit": special.expit, "where": np.where, "inf": INF}
_TENSORS = {"exp": pt.exp, "expit": pt.sigmoid, "where": pt.where, "inf": INF}


@dataclass(frozen=True, eq=False)
class Spec:
    """Expressions are Python's, over the variables and the covariate ``x``."""

    #: Parents come first.
    priors: dict
    #: Where each variable can lie, as a key of ``LIMITS``.
    kinds: dict
    likelihood: Law
    x: np.ndarray
    y: np.ndarray = None
    derived: dict = field(default_factory=dict)
    #: An expression, and whether it is "prior" or "likelihood".
    potential: tuple = None
    #: Whether a and b are written as the entries of one vector, v, and whether that is ordered.
    vector: bool = False
    ordered: bool = False
    unit: float = 1.0
    #: The claim's quantity, the variable that it is linear in, and its text with {} for the label.
    quantity: str = "a"
    pivot: str = "a"
    claim: str = "{}"
    threshold: float = 0.975
    #: Rewrites that change nothing.
    in_data: bool = False
    centred: bool = True

    def label(self, name):
        return f"v[{'ab'.index(name)}]" if self.vector and name in "ab" else name

    def is_child(self, name):
        return any(isinstance(value, str) for value in self.priors[name].args.values())

    @property
    def options(self):
        """For ``check_prior``."""
        roles = {"potentials": {"factor": self.potential[1]}} if self.potential else {}
        claim = self.claim.format(self.label(self.quantity))
        return {"claim": claim, "threshold": self.threshold, **roles}


def build(spec):
    with pm.Model() as model, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        values = _TENSORS | {"x": pm.Data("x", spec.x) if spec.in_data else spec.x}
        for name, law in spec.priors.items():
            if name in values:
                continue
            if spec.vector and name == "a":
                how = {"shape": 2}
                if spec.ordered:
                    start = [law.quantile(0.4), law.quantile(0.6)]
                    how |= {"transform": transforms.ordered, "initval": start}
                v = _variable("v", law, values, spec, **how)
                values |= {"a": v[0], "b": v[1]}
            elif spec.is_child(name) and not spec.centred:
                keys = LOCATED[law.name]
                location, scale = (_value(law.args[key], values) for key in keys)
                standard = law.but(**dict(zip(keys, (0, 1), strict=True)))
                offset = _variable(f"{name}_offset", standard, values, spec)
                values[name] = pm.Deterministic(name, location + scale * offset)
            else:
                values[name] = _variable(name, law, values, spec)
        for name, text in spec.derived.items():
            values[name] = pm.Deterministic(name, _value(text, values))
        if spec.potential:
            pm.Potential("factor", _value(spec.potential[0], values))
        args = {key: _value(value, values) for key, value in spec.likelihood.args.items()}
        getattr(pm, spec.likelihood.name)("y", **args, observed=spec.y)
    return model


def _value(value, values):
    return eval(value, dict(values)) if isinstance(value, str) else value


def _variable(name, law, values, spec, **how):
    if law.name == "Interval":
        low, high = (end if np.isfinite(end) else None for end in law.support)
        how = {"default_transform": transforms.Interval(low, high), "initval": law.quantile(0.5)}
        return _variable(name, law.parts[0], values, spec, **how)
    if law.parts and "initval" not in how:
        how["initval"] = np.full(how.get("shape", ()), law.quantile(0.5))
    args = {key: _value(value, values) for key, value in law.args.items()}
    if spec.in_data:
        numbers = {key: v for key, v in law.args.items() if not isinstance(v, str)}
        args |= {key: pm.Data(f"{name}_{key}", np.array(v, float)) for key, v in numbers.items()}
    return _call(law, args, lambda kind: lambda **named: kind(name, **named, **how))


def _call(law, args, maker=lambda kind: kind.dist):
    parts = [_call(part, part.args) for part in law.parts]
    if law.name == "Mixture":
        args = args | {"comp_dists": parts}
    elif parts:
        args = {"lower": None, "upper": None} | args | {"dist": parts[0]}
    return maker(getattr(pm, law.name))(**args)


def _number(random, low, high):
    """Of two digits, evenly on a log scale."""
    return float(f"{low * (high / low) ** random.random():.2g}")


def _plain(random, kind, unit=1.0, among=None):
    at, wide = round(random.uniform(-2, 2), 1) * unit, _number(random, 0.3, 5) * unit
    shape, other = _number(random, 1.2, 6), _number(random, 0.6, 8)
    choices = {
        "real": {
            **{name: dict(zip(keys, (at, wide), strict=True)) for name, keys in LOCATED.items()},
            "Normal": {"mu": at, "sigma": wide} if other > 1 else {"mu": 0, "sigma": unit},
            "StudentT": {"nu": 1 + shape, "mu": at, "sigma": wide},
            "SkewNormal": {"mu": at, "sigma": wide, "alpha": shape - 3},
            "TruncatedNormal": {"mu": at, "sigma": wide, "lower": at - shape * wide / 3},
            "LogNormal": {"mu": round(np.log(wide), 1), "sigma": other / 8},
            "Moyal": {"mu": at, "sigma": wide},
            "ExGaussian": {"mu": at, "sigma": wide, "nu": wide * shape / 2},
            "AsymmetricLaplace": {"kappa": shape / 3, "mu": at, "b": 1 / wide},
            "SkewStudentT": {"a": 1 + shape, "b": 2 + other, "mu": at, "sigma": wide},
            "Uniform": {"lower": at - 2 * wide, "upper": at + wide},
            "Triangular": {"lower": at - 2 * wide, "c": at, "upper": at + shape * wide},
            "HalfNormal": {"sigma": wide},
        },
        "positive": {
            "HalfNormal": {"sigma": wide},
            "HalfStudentT": {"nu": 1 + shape, "sigma": wide},
            "HalfCauchy": {"beta": wide},
            "Exponential": {"lam": 1 / wide},
            "Gamma": {"alpha": other, "beta": other / wide},
            "InverseGamma": {"alpha": 1 + shape, "beta": shape * wide},
            "LogNormal": {"mu": round(np.log(wide), 1), "sigma": shape / 4},
            "Weibull": {"alpha": shape, "beta": wide},
            "Wald": {"mu": wide, "lam": shape * wide},
            "Pareto": {"alpha": shape, "m": wide / 4},
            "Rice": {"nu": wide, "sigma": wide / shape},
            "Uniform": {"lower": 0, "upper": 3 * wide},
        },
        "share": {
            "Beta": {"alpha": shape, "beta": other},
            "Kumaraswamy": {"a": shape, "b": 1 + other},
            "LogitNormal": {"mu": at / 2, "sigma": shape / 4},
            "Uniform": {"lower": random.choice([0, 0, 0.25, 0.5]), "upper": 1},
        },
        "angle": {"VonMises": {"mu": at, "kappa": other / 3}},
    }[kind]
    names = [name for name in choices if name in (among or choices)]
    name = random.choice(names + ["Normal"] * 3 * ("Normal" in names))
    return Law(name, {key: float(f"{value:.3g}") for key, value in choices[name].items()})


_WITH_A_CDF = ["Normal", "StudentT", "Cauchy", "Laplace", "Logistic", "Gumbel", "HalfNormal"]
_WITH_A_CDF += ["Exponential", "LogNormal", "Weibull", "Moyal", "Beta"]


def _law(random, kind, unit=1.0, wrapped=True):
    wrapper = random.choice(
        [None] * 6 + ["Mixture", "Mixture", "Truncated", "Censored", "Interval"]
    )
    if wrapper is None or kind == "angle" or not wrapped:
        return _plain(random, kind, unit)
    if wrapper == "Mixture":
        parts = [_plain(random, kind, unit) for _ in range(random.choice([2, 2, 3]))]
        if kind == "real" and random.random() < 0.3:
            parts[0] = Law("Normal", {"mu": 0, "sigma": unit * random.choice([0.1, 0.01, 1e-4])})
        w = random.choice([[0.5, 0.5], [0.8, 0.2]]) if len(parts) == 2 else [0.5, 0.3, 0.2]
        return Law(wrapper, {"w": w}, tuple(parts))
    part = _plain(random, kind, unit, _WITH_A_CDF)
    ends = {"lower": random.uniform(0.05, 0.4), "upper": random.uniform(0.6, 0.95)}
    if kind == "real" and random.random() < 0.5 and part.support[0] == -INF:
        ends.pop(random.choice(list(ends)))
    return Law(wrapper, {key: float(f"{part.quantile(q):.3g}") for key, q in ends.items()}, (part,))


def _measured(random):
    """Observations on the whole line, whose mean may have several modes or come from a parent."""
    shape = random.choice(["line", "line", "level", "effect", "child", "scaled", "square", "size"])
    unit = 1.0 if shape == "square" else random.choice([1.0, 1.0, 1e-3, 1e4])
    kinds, children = {"a": "real"}, {}
    noise = _number(random, 0.3, 2) * unit
    mean = {"line": "a + b * x", "square": "a * a + b * x", "size": "abs(a) + b * x"}.get(
        shape, "a"
    )
    if "b" in mean.split():
        kinds["b"] = "real"
    if shape in ("level", "effect", "scaled") or random.random() < 0.12:
        kinds["s"], noise = "positive", "s"
    priors = {name: _law(random, kind, unit) for name, kind in kinds.items()}
    if shape == "effect":
        priors["a"], mean = _law(random, "real"), "a * s"
    elif shape == "scaled":
        del priors["a"]
        children["a"] = Law("Normal", {"mu": round(random.uniform(-1, 1), 1) * unit, "sigma": "s"})
    elif shape == "child":
        child = _plain(random, "real", unit, ["Normal", "StudentT", "Laplace", "Logistic"])
        location, scale = LOCATED[child.name]
        children["c"], mean = child.but(**{location: "a"}), "c"
        if noise != "s" and random.random() < 0.4:
            priors["t"], kinds["t"] = _law(random, "positive", unit), "positive"
            children["c"] = children["c"].but(**{scale: "t"})
    name = random.choice(["Normal", "Normal", "StudentT", "Logistic", "Cauchy"])
    args = dict(zip(LOCATED[name], (mean, noise), strict=True))
    likelihood = Law(name, args | ({"nu": 4} if name == "StudentT" else {}))
    return priors | children, kinds | dict.fromkeys(children, "real"), likelihood, unit


def _counted(random):
    """Two arms, with x at 0 or 1, or a regression on a link scale."""
    kind = random.choice(["real", "positive", "share"])
    both = "a + b * x" if kind == "real" else "where(x > 0, b, a)"
    trials = random.choice([3, 10, 30])
    likelihood = random.choice(
        {
            "real": [
                Law("Poisson", {"mu": f"exp({both})"}),
                Law("Binomial", {"n": trials, "p": f"expit({both})"}),
            ],
            "positive": [Law("Poisson", {"mu": both}), Law("Exponential", {"lam": both})],
            "share": [Law("Binomial", {"n": trials, "p": both})],
        }[kind]
    )
    kinds = dict.fromkeys("ab", kind)
    return {name: _law(random, kind) for name in kinds}, kinds, likelihood, 1.0


def _angles(random):
    kinds = {"a": "angle", "s": "positive"}
    priors = {name: _law(random, kind) for name, kind in kinds.items()}
    return priors, kinds, Law("VonMises", {"mu": "a", "kappa": "s"}), 1.0


def _observations(spec, random):
    """From values that the priors allow, or now and then from some way off."""
    rng, values = np.random.default_rng(random.getrandbits(32)), NUMPY | {"x": spec.x}
    for name, law in spec.priors.items():
        law = law.but(**{key: _value(value, values) for key, value in law.args.items()})
        values[name] = law.quantile(rng.uniform(0.05, 0.95))
    if spec.kinds["a"] in ("real", "angle") and rng.random() < 0.2:
        values["a"] += rng.normal(0, 3) * (1 if "a * s" in str(spec.likelihood) else spec.unit)
    p = {key: _value(value, values) for key, value in spec.likelihood.args.items()}
    name, size = spec.likelihood.name, len(spec.x)
    if name in LOCATED:
        location, scale = (p[key] for key in LOCATED[name])
        return location + scale * rng.standard_t(8 if name != "Cauchy" else 2, size)
    return {
        "Poisson": lambda mu: rng.poisson(np.minimum(mu, 200), size),
        "Binomial": lambda n, p: rng.binomial(n, p, size),
        "Exponential": lambda lam: rng.exponential(1 / lam, size),
        "VonMises": lambda mu, kappa: rng.vonmises(mu, kappa, size),
    }[name](**p)


def _with_extras(spec, random):
    """A vector, a Potential or a prediction, and the quantity to make a claim about."""
    priors, kinds, unit = dict(spec.priors), dict(spec.kinds), spec.unit
    if "b" in priors and random.random() < 0.3:
        priors["a"] = priors["b"] = _law(random, kinds["a"], unit, wrapped=False)
        ordered = priors["a"].support == (-INF, INF) and random.random() < 0.4
        spec = replace(spec, vector=True, ordered=ordered)
    if random.random() < 0.2 and not spec.is_child("a"):
        low, middle, high = (float(f"{priors['a'].quantile(q):.2g}") for q in (0.2, 0.6, 0.9))
        bell = f"-0.5 * ((a - {middle}) / {(high - low) / 2:.2g}) ** 2"
        wall = f"where(a > {low}, 0.0, -inf)"
        factors = [(bell, "prior"), (bell, "likelihood"), *[(wall, "prior")] * (not spec.ordered)]
        spec = replace(
            spec, potential=random.choice(factors[: 3 if low < middle < high else 0] or [None])
        )
    options = [(name, name, {}) for name in priors]
    if len(priors) == 2 and kinds["a"] == "real" and random.random() < 0.15:
        priors["new"] = Law("Normal", {"mu": "a", "sigma": "s" if "s" in priors else unit})
        kinds["new"], options = "real", [("new", "new", {})]
    if "b" in priors:
        options += [("d", "a", {"d": "a - b"})] * 2
        if kinds["b"] != "real":
            options.append(("d", "a", {"d": "a / b"}))
        low = float(f"{priors['a'].quantile(0.5):.2g}")
        options.append(("count", "a", {"count": f"1 * (a > {low}) + 1 * (b > {low})"}))
    quantity, pivot, derived = random.choice(options)
    return replace(
        spec, priors=priors, kinds=kinds, quantity=quantity, pivot=pivot, derived=derived
    )


def compose(random):
    """A model with its data. ``oracle.with_claim`` then gives it a claim."""
    with np.errstate(all="ignore"):
        priors, kinds, likelihood, unit = random.choice(
            [*[_measured] * 9, *[_counted] * 6, _angles]
        )(random)
        size = random.randint(2, 8)
        x = np.round([random.uniform(0.2, 1.5) * (-1) ** row for row in range(size)], 1)
        spec = _with_extras(Spec(priors, kinds, likelihood, x, unit=unit), random)
        return replace(
            spec,
            y=_observations(spec, random),
            threshold=random.choice([0.8, 0.9, 0.95, 0.975]),
            in_data=random.random() < 0.3,
            centred=random.random() < 0.6,
        )


specs = st.randoms(use_true_random=False).map(compose)
