"""The posterior under any changed prior: from draws at hand while that is reliable, or refitted."""

import math
from dataclasses import dataclass, field

import numpy as np
from scipy import special

from conjugate.arrays import Array
from mcmc_models.priors.changeable import ChangeableModel, Setting
from mcmc_models.priors.hyperparameters import Hyperparameter, Part
from mcmc_models.priors.quantity import Quantity
from mcmc_models.priors.starts import Started
from validation.core.findings import Finding
from validation.core.seeds import stream
from validation.priors.models import fits
from validation.priors.models.draws import Draws, Estimate, error_of_mean, reliable_weights
from validation.priors.models.fits import Fit

#: Reweighted draws must be worth this share of a refit's.
_LEAST_WORTH = 0.4
#: The stated prior's fit is this many times as long as a refit, since most answers rest on it.
STATED_LENGTH = 4


class Unsound(Exception):
    """A fit failed its diagnostics, so it gives no number."""

    def __init__(self, trouble: Finding) -> None:
        super().__init__(trouble.kind)
        self.trouble = trouble


@dataclass(frozen=True, eq=False)
class Change:
    """Other priors. Changes on one ``path`` lend each other their draws, nearest step first."""

    setting: Setting
    path: str
    step: float = 0.0

    @classmethod
    def of(cls, hyperparameter: Hyperparameter, step: float) -> "Change":
        if step == 0:
            return STATED
        path = f"{hyperparameter.dial} of {hyperparameter.part.label}"
        return cls(hyperparameter.setting(step), path, float(step))


STATED = Change({}, "stated")


@dataclass(frozen=True, eq=False)
class Anchor:
    """A sound fit, ready to be reweighted."""

    change: Change
    fit: Fit
    #: Free variables at each draw, and each prior's log density there, filled as needed.
    values: dict[str, Array] = field(default_factory=dict)
    log_priors: dict[str, Array] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Posterior:
    draws: Draws
    anchor: Anchor
    #: "fit" under the stated prior, "refitted" or "reweighted".
    method: str
    #: The log of the evidence under this prior over the evidence under the anchor's.
    log_evidence_ratio: Estimate = Estimate(0.0, 0.0)  # noqa: RUF009


class Pool:
    """Every fit of one model so far. ``spike`` is as for ``ChangeableModel.target``."""

    def __init__(
        self,
        model: ChangeableModel,
        quantity: Quantity,
        draws: int,
        seed: int,
        spike: tuple[float, float] | None = None,
    ) -> None:
        self.model, self.quantity, self.seed = model, quantity, seed
        self._draws, self._spike = draws, spike
        self.refits = self.reweightings = 0
        rng = stream(seed, "stated", repr(spike))
        self.first = fits.first_fit(model.target({}, spike), quantity, STATED_LENGTH * draws, rng)
        self._stated = Anchor(STATED, self.first)
        self._anchors: dict[str, list[Anchor]] = {}
        self._known: dict[tuple[str, float], Posterior | Finding] = {}

    @property
    def stated(self) -> Posterior:
        if self.first.trouble:
            raise Unsound(self.first.trouble)
        return Posterior(Draws.equally(self.first.values), self._stated, "fit")

    def under(self, change: Change) -> Posterior:
        """Raises ``Unsound`` if it takes a refit, and that fails."""
        if found := self.reweighted(change):
            return found
        key = (change.path, change.step)
        if key not in self._known:
            self._known[key] = self._refit(change)
        known = self._known[key]
        if isinstance(known, Finding):
            raise Unsound(known)
        return known

    def at_length(self, change: Change) -> Posterior:
        """From a refit as long as the stated prior's fit."""
        found = self._refit(change, STATED_LENGTH)
        if isinstance(found, Finding):
            raise Unsound(found)
        return found

    def _refit(self, change: Change, length: int = 1) -> Posterior | Finding:
        self.refits += 1
        rng = stream(self.seed, change.path, repr((change.step, length, self._spike)))
        # A prior far from the data can make a mode of its own. Chains from both ends reveal it.
        target = self.model.target(change.setting, self._spike)
        target = Started(target, self.first.points[:, -1], share=0.5)
        draws = length * self._draws
        found = fits.fit(target, self.quantity, draws, rng, self.first.effort, insist=False)
        if found.trouble:
            return found.trouble
        anchor = Anchor(change, found)
        self._anchors.setdefault(change.path, []).append(anchor)
        return Posterior(Draws.equally(found.values), anchor, "refitted")

    def reweighted(self, change: Change) -> Posterior | None:
        """None if no fit so far is near enough."""
        stated = self.stated
        if not change.setting:
            return stated
        known = self._known.get((change.path, change.step))
        if isinstance(known, Posterior):
            return known
        refits = self._anchors.get(change.path, [])
        nearest = sorted(refits, key=lambda anchor: abs(anchor.change.step - change.step))
        for anchor in [stated.anchor, *nearest[:2]]:
            if found := self.from_anchor(anchor, change):
                self.reweightings += 1
                return found
        return None

    def from_anchor(self, anchor: Anchor, change: Change) -> Posterior | None:
        if self._reaches_further(change, anchor.change):
            return None
        log_ratios = self.log_ratios(anchor, change)
        weights = reliable_weights(log_ratios, _LEAST_WORTH * fits.CHAINS * self._draws)
        if weights is None:
            return None
        log_mean = float(special.logsumexp(log_ratios)) - math.log(log_ratios.size)
        ratio = Estimate(log_mean, error_of_mean(weights))
        return Posterior(Draws(anchor.fit.values, weights), anchor, "reweighted", ratio)

    def _reaches_further(self, change: Change, origin: Change) -> bool:
        """No weights can show what lies outside a uniform prior's old range."""
        for name, dials in change.setting.items():
            if any(leaf.kind.name == "Uniform" for leaf in self.model.priors[name].leaves):
                before = origin.setting[name].stretch if name in origin.setting else 1.0
                if np.any(dials.stretch > before):
                    return True
        return False

    def log_ratios(self, anchor: Anchor, change: Change) -> Array:
        """The changed priors' log density less the anchor's, shaped (chain, draw)."""
        total = np.zeros(anchor.fit.values.size)
        for name in dict.fromkeys([*change.setting, *anchor.change.setting]):
            own = self.log_prior(anchor, name)
            with np.errstate(invalid="ignore"):
                total += (self.model.log_prior(name, anchor.values, change.setting) - own).sum(1)
        return total.reshape(anchor.fit.values.shape)

    def log_prior(self, anchor: Anchor, name: str) -> Array:
        """At each of the anchor's draws, under its own setting."""
        if name not in anchor.log_priors:
            for each in self.model.needs(name):
                self.values(anchor, each)
            anchor.log_priors[name] = self.model.log_prior(
                name, anchor.values, anchor.change.setting
            )
        return anchor.log_priors[name]

    def values(self, anchor: Anchor, name: str) -> Array:
        """A variable at each of the anchor's draws, chain after chain."""
        if name not in anchor.values:
            rows = anchor.fit.points.reshape(anchor.fit.values.size, -1)
            anchor.values[name] = anchor.fit.target.constrain(rows, [name])[name]
        return anchor.values[name]

    def forget(self, part: Part) -> None:
        """Free the refits of a prior that is done with."""
        paths = {path for path in self._anchors if path.partition(" of ")[2] == part.label}
        self._anchors = {path: each for path, each in self._anchors.items() if path not in paths}
        self._known = {key: known for key, known in self._known.items() if key[0] not in paths}
