"""One variable's prior as plain numbers: how it reads, and what it becomes when dials turn."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

import numpy as np
from scipy import special, stats

from mcmc_models.priors.kinds import KINDS, STRETCHED, Dials, Kind, Parameters
from mcmc_models.priors.marginal import Marginal, Numbers

STATED = Dials()
_MOST_LISTED = 4


class Role(StrEnum):
    PRIOR = "prior"
    #: A distribution of groups, whose own parameters have the priors.
    GROUP = "group"
    #: No observation depends on it.
    PREDICTION = "prediction"
    FLAT = "flat"
    POTENTIAL = "potential"


@dataclass(frozen=True, eq=False)
class Leaf:
    """One distribution within a prior. Most priors are just one."""

    kind: Kind
    #: A parameter that depends on other variables has its value at the model's initial point.
    stated: Parameters
    #: How to write each such parameter as users give it: a variable's name, or ``f(names)``.
    random: dict[str, str]

    def __str__(self) -> str:
        return _call(self, self.stated)


@dataclass(frozen=True, eq=False)
class Prior:
    name: str
    role: Role
    shape: tuple[int, ...]
    #: As the user wrote it.
    written: str
    leaves: tuple[Leaf, ...] = ()
    #: The name of a distribution that is made of the leaves, such as ``Mixture``.
    outer: str | None = None
    weights: Numbers = None
    ends: tuple[float, float] = (-math.inf, math.inf)
    #: True where an ordering or a potential reshapes the distribution as written.
    reshaped: bool = False
    #: The data that its parameters are computed from, in words.
    from_data: tuple[str, ...] = ()
    #: The free variables that it depends on directly, and those that its width does.
    parents: tuple[str, ...] = ()
    widened_by: tuple[str, ...] = ()
    #: Whether it has a parent that the data see only through it or its like.
    learnt: bool = False
    #: The Potentials that would reshape it, if they are part of the prior, which is not known.
    guessed: tuple[str, ...] = ()
    #: The ends of its support, where it has some and the model gives it no transform.
    bounds: tuple[float | None, float | None] | None = None
    #: What it is stretched about, in the sampler's coordinates.
    centre: Numbers = None
    #: How far a uniform's range can grow downwards and upwards, in multiples of itself.
    room: tuple[float, float] = (math.inf, math.inf)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def changeable(self) -> bool:
        return self.role is Role.PRIOR and bool(self.leaves)

    @property
    def kind(self) -> Kind:
        return self.leaves[0].kind

    @property
    def is_stretched(self) -> bool:
        return bool(self.leaves) and self.kind is STRETCHED

    @property
    def centred_on_zero(self) -> bool:
        """As a hierarchy's offsets are."""
        if not self.leaves or self.outer or self.conditional:
            return False
        centred = ("Normal", "StudentT", "Cauchy", "Laplace", "Logistic", "ZeroSumNormal")
        location = self.leaves[0].stated.get(self.kind.location, 0)
        return self.kind.name in centred and not np.any(location)

    @property
    def conditional(self) -> bool:
        """Whether it depends on other variables, as a conjugate prior on a mean does."""
        return any(leaf.random for leaf in self.leaves)

    @property
    def independent_entries(self) -> bool:
        return self.changeable and self.outer in (None, "Truncated") and bool(self.kind.scipy)

    @property
    def separable(self) -> bool:
        """Whether one entry's prior can change while the others' stay."""
        return self.independent_entries or (self._is_multivariate and len(self.shape) == 1)

    @property
    def _is_multivariate(self) -> bool:
        return self.changeable and self.outer is None and self.kind.name == "MvNormal"

    def parameters(self, dials: Dials = STATED, index: int | None = None) -> list[Parameters]:
        """Each leaf's, for all entries or for one."""
        if self._is_multivariate and not np.ndim(dials.stretch):
            dials = dials._replace(stretch=dials.stretch * np.eye(self.shape[-1]))
        changed = []
        for position, leaf in enumerate(self.leaves):
            own = dials if position == 0 and self.outer != "Mixture" else dials._replace(bend=1.0)
            changed.append(leaf.kind.changed(leaf.stated, own))
        if index is None or not self.independent_entries:
            return changed
        return [{k: np.broadcast_to(v, self.shape).flat[index] for k, v in changed[0].items()}]

    def turned(self, dial: str, amount: Numbers, index: int | None = None) -> Dials:
        """With one dial turned, for all entries or for one. A turn of 0 leaves it as stated."""
        if self._is_multivariate:
            return self._turned_multivariate(dial, amount, index)
        if dial == "tilt":
            widths = [np.ptp(part.ppf([0.25, 0.75])) for part in self._components(STATED, 0)]
            return Dials(tilt=amount * (np.arange(len(widths)) != np.argmax(widths)))
        if index is not None:
            amount = amount * (np.arange(self.size) == index).reshape(self.shape)
        if self.kind.name == "Uniform":
            return self._turned_uniform(np.exp(amount))
        return Dials(**{dial: amount if dial == "shift" else np.exp(amount)})

    def _turned_uniform(self, factor: Numbers) -> Dials:
        """About its middle or from its lower end, as far as there is room."""
        lower, upper = (self.leaves[0].stated[end] for end in ("lower", "upper"))
        share = np.where(is_anchored(lower, upper), 0, 0.5)
        below = np.minimum(share * (factor - 1), self.room[0])
        above = np.minimum((1 - share) * (factor - 1), self.room[1])
        return Dials(shift=-below * (upper - lower), stretch=1 + below + above)

    def _turned_multivariate(self, dial: str, amount: Numbers, index: int | None) -> Dials:
        identity = np.eye(self.shape[-1])
        if index is None:
            if dial == "shift":
                return Dials(shift=amount, stretch=identity)
            return Dials(stretch=np.exp(amount) * identity)
        # The prior of the other entries, given this one, stays as it is.
        cov = self.leaves[0].stated["cov"]
        along = cov[:, index] / cov[index, index]
        if dial == "shift":
            return Dials(shift=amount * along, stretch=identity)
        return Dials(stretch=identity + np.expm1(amount) * np.outer(along, identity[index]))

    def mixture_weights(self, dials: Dials = STATED) -> Numbers:
        return special.softmax(np.log(self.weights) + dials.tilt)

    def _components(self, dials: Dials, index: int) -> list[Any]:
        pairs = list(zip(self.leaves, self.parameters(dials, index), strict=True))
        if self.outer == "Mixture" and len(pairs) == 1:
            # One distribution holds all the components, along its last axis.
            leaf, values = pairs[0]
            count = len(self.weights)
            columns = {k: np.broadcast_to(v, (*self.shape, count)) for k, v in values.items()}
            rows = {k: v.reshape(-1, count)[index] for k, v in columns.items()}
            pairs = [(leaf, {k: v[i] for k, v in rows.items()}) for i in range(count)]
        elif self.outer == "Mixture":
            pairs = [
                (leaf, {k: np.broadcast_to(v, self.shape).flat[index] for k, v in values.items()})
                for leaf, values in pairs
            ]
        return [leaf.kind.scipy(**values) for leaf, values in pairs if leaf.kind.scipy]

    @property
    def has_marginal(self) -> bool:
        """Whether each entry's distribution is known exactly, rather than from draws."""
        if not self.changeable or self.conditional or self.reshaped:
            return False
        if self.outer == "Mixture":
            return self.weights is not None and all(leaf.kind.scipy for leaf in self.leaves)
        return self.separable

    def marginal(self, index: int, dials: Dials = STATED) -> Marginal:
        if self._is_multivariate:
            entry = _entry_of(self.parameters(dials)[0], index)
            return Marginal([stats.norm(entry["mu"], entry["sigma"])])
        weights = (1.0,) if self.weights is None else self.mixture_weights(dials)
        return Marginal(self._components(dials, index), weights, self.ends)

    def text(self, dials: Dials = STATED, index: int | None = None) -> str:
        """Such as ``Normal(mu=0, sigma=0.25)``."""
        values = self.parameters(dials, index)
        if self.is_stretched:
            by, about = shown(values[0]["by"]), shown(values[0]["about"])
            return (
                self.written if by == "1" else f"Stretched({self.written}, by={by}, about={about})"
            )
        if self._is_multivariate and index is not None:
            leaf = self.leaves[0]
            random = {{"cov": "sigma"}.get(key, key): text for key, text in leaf.random.items()}
            entry = Leaf(KINDS["NormalRV"], _entry_of(leaf.stated, index), random)
            return _call(entry, _entry_of(values[0], index))
        calls = [_call(leaf, each) for leaf, each in zip(self.leaves, values, strict=True)]
        if self.outer == "Truncated":
            ends = zip(("lower", "upper"), self.ends, strict=True)
            calls += [f"{name}={shown(end)}" for name, end in ends if math.isfinite(end)]
        if self.weights is not None:
            calls.insert(0, f"w={shown(self.mixture_weights(dials))}")
        if self.outer:
            return f"{self.outer}({', '.join(calls)})"
        return calls[0] if len(calls) == 1 else f"{calls[0][:-1]}, sd_dist={calls[1]})"


def is_anchored(lower: Numbers, upper: Numbers) -> Numbers:
    """A range that starts at 0, or just above, is a scale's, which must not turn negative."""
    return (lower >= 0) & (lower <= upper / 5)


def _entry_of(multivariate: Parameters, index: int) -> Parameters:
    sds = np.sqrt(np.diag(multivariate["cov"]))
    return {"mu": np.broadcast_to(multivariate["mu"], sds.shape)[index], "sigma": sds[index]}


def _call(leaf: Leaf, values: Parameters) -> str:
    kind, name = leaf.kind, leaf.kind.name
    names = [key for key in kind.parameters if key in values and key not in kind.hidden]
    if "nu" in kind.hidden and np.any(values.get("nu", np.inf) < 1e9):
        name, names = name.replace("Normal", "StudentT"), ["nu", *names]
    arguments = []
    for key in names:
        stated, value = (
            v ** (-1.0 if key in kind.inverted else 1) for v in (leaf.stated[key], values[key])
        )
        if key in leaf.random:
            is_location = key in ("mu", kind.location)
            text = _random(leaf.random[key], stated, value, is_location)
        elif np.all(np.isinf(value)):
            continue
        else:
            text = shown(value)
        arguments.append(f"{kind.inverted.get(key, key)}={text}")
    return f"{name}({', '.join(arguments)})"


def _random(text: str, stated: Numbers, changed: Numbers, is_location: bool) -> str:
    if np.any(np.isclose(stated, changed, rtol=1e-9, atol=0) & (stated != 0)):
        return text
    if is_location:
        shift = np.max(changed) - np.max(stated)
        return f"{text} {'+' if shift > 0 else '-'} {shown(abs(shift))}" if shift else text
    return f"{shown(np.max(changed) / np.max(stated))} * {text}".replace("* 1 /", "/")


def shown(value: Numbers) -> str:
    """A number, a short list, or the range of a long one."""
    value = np.asarray(value, float)
    texts = [f"{x + 0.0:.4g}" if abs(x) < 1e4 else f"{x:.6g}" for x in value.ravel()[:10_000]]
    if len(set(texts)) == 1:
        return texts[0]
    if value.size <= _MOST_LISTED and value.squeeze().ndim == 1:
        return f"[{', '.join(texts)}]"
    return f"<{shown(value.min())} to {shown(value.max())}>"
