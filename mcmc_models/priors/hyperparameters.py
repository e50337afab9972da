"""The things about a prior that can be varied, each along a line of steps from the stated value."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mcmc_models.priors.kinds import Dials, Kind
from mcmc_models.priors.marginal import Numbers
from mcmc_models.priors.prior import STATED, Prior, is_anchored


@dataclass(frozen=True, eq=False)
class Part:
    """What one change applies to: a variable's prior, one entry of it, or several priors."""

    label: str
    priors: tuple[Prior, ...]
    #: The entry of the one prior, in C order; None for all entries.
    index: int | None = None

    def text(self, setting: Mapping[str, Dials]) -> str:
        """The changed prior as it would be written."""
        texts = {p.name: p.text(setting.get(p.name, STATED), self.index) for p in self.priors}
        if len(set(texts.values())) == 1:
            return f"{self.label} ~ {texts[self.priors[0].name]}"
        return "; ".join(f"{name} ~ {text}" for name, text in texts.items())

    def distance(self, setting: Mapping[str, Dials]) -> float:
        """The most by which its first entry's CDF differs from the stated one; nan if unknown."""
        prior = self.priors[0]
        if not prior.has_marginal:
            return math.nan
        pair = [prior.marginal(self.index or 0, dials) for dials in (STATED, setting[prior.name])]
        x = np.concatenate([each.ppf(np.linspace(0.005, 0.995, 100)) for each in pair])
        return float(np.max(abs(pair[0].cdf(x) - pair[1].cdf(x))))

    def hyperparameter(self, dial: str) -> "Hyperparameter | None":
        able = all(dial in _dials_of(prior) for prior in self.priors)
        return Hyperparameter(self, dial) if able else None

    @cached_property
    def alike(self) -> bool:
        """Whether all its entries have the same prior, so that one number describes them."""
        first = self.priors[0]
        if self.index is not None:
            return True
        if len({prior.written for prior in self.priors}) > 1 or first.kind.name == "MvNormal":
            return False
        if first.is_stretched:
            return False
        if first.outer == "Mixture":
            return first.size == 1
        values = [value for leaf in first.leaves for value in leaf.stated.values()]
        return all(np.all(value == value.flat[0]) for value in values)


def _dials_of(prior: Prior) -> Sequence[str]:
    kinds = [leaf.kind for leaf in prior.leaves]
    same_scale = len({kind.logarithmic for kind in kinds}) == 1
    able = {
        "shift": same_scale and all(kind.centre for kind in kinds),
        "stretch": any(kind.width for kind in kinds),
        "bend": prior.outer is None and kinds[0].shape not in (None, *prior.leaves[0].random),
        "tilt": prior.outer == "Mixture" and prior.has_marginal,
    }
    return [dial for dial, can in able.items() if can]


@dataclass(frozen=True, eq=False)
class Hyperparameter:
    """A step of 0 is the stated prior.

    A step of the centre is one of the prior's scales, or 1 on a log or logit scale. For the other
    dials, a step is the log of a factor.
    """

    part: Part
    dial: str

    def setting(self, step: float) -> dict[str, Dials]:
        return {
            prior.name: prior.turned(self.dial, step * self._unit(prior), self.part.index)
            for prior in self.part.priors
        }

    def _unit(self, prior: Prior) -> Numbers:
        leaf = prior.leaves[0]
        if self.dial != "shift" or leaf.kind.logarithmic:
            return 1.0
        scale = leaf.stated[leaf.kind.scale]
        if prior.outer == "Mixture":
            return max(each.stated[each.kind.scale].max() for each in prior.leaves)
        if leaf.kind.name == "MvNormal":
            sds = np.sqrt(np.diagonal(scale, axis1=-2, axis2=-1)).reshape(-1, prior.shape[-1])[0]
            return sds if self.part.index is None else sds[self.part.index]
        return scale

    @property
    def is_logarithmic(self) -> bool:
        return self._prior.kind.logarithmic

    @property
    def _prior(self) -> Prior:
        return self.part.priors[0]

    @property
    def _kind(self) -> Kind:
        kinds = [leaf.kind for leaf in self._prior.leaves]
        return next(kind for kind in kinds if kind.width or self.dial != "stretch")

    @cached_property
    def _reading(self) -> tuple[str, str]:
        """Its name, and the parameter or moment that gives its value."""
        prior, kind = self._prior, self._kind
        relative = {
            "shift": ("shift", "step"),
            "stretch": ("width", "factor"),
            "bend": (f"multiple of {kind.shape}", "factor"),
        }
        if self.dial == "tilt":
            return "weight", "weight"
        if not self.part.alike:
            return relative[self.dial]
        if self.dial == "bend":
            return str(kind.shape), str(kind.shape)
        name, source = (kind.centre if self.dial == "shift" else kind.width) or ("", "")
        if kind.name == "Uniform":
            stated = prior.parameters(STATED, self.part.index or 0)[0]
            return (name, source) if is_anchored(**stated) else ("range", "range")
        if source in prior.leaves[0].random:
            return relative[self.dial]
        if source != "strength" and (prior.outer == "Mixture" or source == "cov"):
            name = source = "mean" if self.dial == "shift" else "sd"
        if source in ("mean", "sd", "median"):
            if prior.conditional or (prior.outer == "Mixture" and prior.weights is None):
                return relative[self.dial]
            if not math.isfinite(self._read(source, 0.0)):
                return ("median", "median") if self.dial == "shift" else relative[self.dial]
            # As its parts narrow, a mixture's sd can fall and then rise, and so name two priors.
            if prior.outer and (np.diff([self._read(source, x) for x in range(-8, 3)]) < 0).any():
                return relative[self.dial]
        return name, source

    @property
    def name(self) -> str:
        """Such as "sd". "width" is a multiple of the stated one, and "shift" is in its scales."""
        return self._reading[0]

    def value(self, step: float) -> float:
        return self._read(self._reading[1], step)

    def _read(self, source: str, step: float) -> float:
        if source == "step":
            return step
        if source in ("factor", "strength"):
            return math.exp(step if source == "factor" else -2 * step)
        prior, index = self._prior, self.part.index or 0
        dials = self.setting(step)[prior.name]
        if source == "weight":
            return float(prior.mixture_weights(dials) @ (prior.turned("tilt", 1.0).tilt))
        if source == "range":
            return float(np.ptp(prior.marginal(index, dials).support()))
        if source in ("mean", "sd", "median"):
            return float(getattr(prior.marginal(index, dials), source)())
        values = next(each for each in prior.parameters(dials) if source in each)
        entries = np.ravel(values[source])
        return float(entries[index if entries.size > 1 else 0])
