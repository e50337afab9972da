"""The posterior under any changed prior: from draws at hand while that is reliable, or refitted."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from scipy import special

from conjugate import UndefinedError
from conjugate.arrays import Array
from mcmc_models.priors.changeable import ChangeableModel, Setting
from mcmc_models.priors.hyperparameters import Hyperparameter
from mcmc_models.priors.quantity import Quantity
from validation.core.findings import Finding
from validation.core.seeds import stream
from validation.priors.models.draws import Draws, Estimate, reliable_weights
from validation.references.importance.climbing import Peak
from validation.references.importance.modes import misses_a_mode
from validation.references.importance.weighing import weigh
from validation.references.posterior import PosteriorDraws, posterior_draws

#: Reweighted draws must be worth this share of a refit's.
_LEAST_WORTH = 0.4
#: The stated prior's fit is this many times as long as a refit, since most answers rest on it.
STATED_LENGTH = 4
#: Beyond this, an evidence takes longer than the rest of the check, and seldom succeeds.
MOST_FOR_EVIDENCE = 40
#: Where modes cannot be sought, draws that lose this many nats of evidence may miss a new one.
_MOST_LOST = 3
#: The share of a changed posterior that may lie where the draws' own has no density.
_MOST_UNSEEN = 1e-5
#: Refits are kept for reweighting while their points hold no more numbers than this.
_MOST_NUMBERS = 30_000_000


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
    fit: PosteriorDraws
    #: The claim's quantity at each draw.
    claimed: Array
    seed: int
    #: Free variables at each draw, and each prior's log density there, filled as needed.
    values: dict[str, Array] = field(default_factory=dict)
    log_priors: dict[str, Array] = field(default_factory=dict)
    #: On each path, the steps between which no other mode was found.
    cleared: dict[str, tuple[float, float]] = field(default_factory=dict)

    @cached_property
    def log_scale(self) -> Array | None:
        """For each group, what makes its mean weight an estimate of the evidence."""
        fit, size = self.fit, self.fit.target.program.dimension
        if not fit.chains:
            return np.zeros((len(fit.points), 1))
        if not fit.modes or size > MOST_FOR_EVIDENCE:
            return None
        rng = stream(self.seed, "evidence", self.change.path, repr(self.change.step))
        # Precision costs far more in many dimensions.
        weighing = weigh(fit.modes, lambda each: each.log_evidence()[1], size / 1000, rng)
        if weighing.doubts or not weighing.points:
            return None
        log_weights = weighing.points.log_weights
        return special.logsumexp(log_weights, 1, b=1 / log_weights.shape[1], keepdims=True)


@dataclass(frozen=True, eq=False)
class Posterior:
    anchor: Anchor
    log_weights: Array
    #: "fit" under the stated prior, "refitted" or "reweighted".
    method: str

    @cached_property
    def draws(self) -> Draws:
        return Draws.weighted(self.anchor.claimed, self.log_weights)


def log_masses(one: Posterior, other: Posterior) -> list[Array]:
    """Each one's log weights, on a scale where their sums are as the two evidences."""
    masses = []
    for each in (one, other):
        scale = 0.0 if one.anchor is other.anchor else each.anchor.log_scale
        if scale is None:
            raise UndefinedError("the marginal likelihood cannot be integrated reliably")
        masses.append(each.log_weights + scale - math.log(each.log_weights.size))
    return masses


def log_evidence_ratio(top: Posterior, bottom: Posterior) -> Estimate:
    groups = [special.logsumexp(each, 1) for each in log_masses(top, bottom)]
    gaps = np.subtract(*map(special.softmax, groups))
    value = special.logsumexp(groups[0]) - special.logsumexp(groups[1])
    return Estimate(float(value), float(gaps.std(ddof=1) * math.sqrt(len(gaps))))


class Pool:
    """Every fit of one model so far. ``spike`` is as for ``ChangeableModel.target``.

    A refit is worth ``count`` draws. ``near`` is a like posterior to start from.
    """

    def __init__(
        self,
        model: ChangeableModel,
        quantity: Quantity,
        count: int,
        seed: int,
        spike: tuple[float, float] | None = None,
        near: PosteriorDraws | None = None,
    ) -> None:
        self.model, self.quantity, self.seed = model, quantity, seed
        self.count, self._spike = count, spike
        self.refits = self.reweightings = 0
        self._anchors: list[Anchor] = []
        self._failures: dict[tuple[str, float], Finding] = {}
        self.first, self._stated = self._fit(STATED, STATED_LENGTH, near)
        #: Why nothing may be concluded under the stated priors.
        self.trouble = self._stated if isinstance(self._stated, Finding) else None

    def _fit(
        self, change: Change, length: int, near: PosteriorDraws | None
    ) -> tuple[PosteriorDraws, Anchor | Finding]:
        rng = stream(self.seed, change.path, repr((change.step, length, self._spike)))
        target = self.model.target(change.setting, self._spike)
        watched = (self.quantity.label, self.quantity.at)
        fit = posterior_draws(target, rng, length * self.count, near=near, watched=watched)
        if fit.doubts:
            return fit, fit.doubts[0]
        claimed = self.quantity.at(target, fit.points)
        if fit.weights[~np.isfinite(claimed)].sum() > 1e-9:
            return fit, Finding("not finite", self.quantity.label)
        return fit, Anchor(change, fit, np.nan_to_num(claimed).clip(-1e150, 1e150), self.seed)

    @cached_property
    def stated(self) -> Posterior:
        if isinstance(self._stated, Finding):
            raise Unsound(self._stated)
        return Posterior(self._stated, self.first.log_weights, "fit")

    @cached_property
    def even(self) -> Anchor:
        """The stated posterior as draws of equal weight."""
        each = STATED_LENGTH * self.count // len(self.first.points)
        points = self.first.resampled(each, stream(self.seed, "resampling"))
        fit = replace(self.first, points=points, log_weights=np.zeros(points.shape[:2]))
        return Anchor(STATED, fit, self.quantity.at(fit.target, points), self.seed)

    def under(self, change: Change) -> Posterior:
        """Raises ``Unsound`` if it takes a refit, and that fails."""
        return self.reweighted(change) or self.refitted(change)

    def refitted(self, change: Change, length: int = 1) -> Posterior:
        key = (change.path, change.step)
        if key in self._failures:
            raise Unsound(self._failures[key])
        self.refits += 1
        fit, anchor = self._fit(change, length, self.first)
        if isinstance(anchor, Finding):
            self._failures[key] = anchor
            raise Unsound(anchor)
        self._anchors.insert(0, anchor)
        sizes = np.cumsum([each.fit.points.size for each in self._anchors])
        del self._anchors[max(int((sizes <= _MOST_NUMBERS).sum()), 2) :]
        return Posterior(anchor, fit.log_weights, "refitted")

    def reweighted(self, change: Change) -> Posterior | None:
        """None if no fit so far is near enough."""
        stated = self.stated
        if not change.setting:
            return stated
        refits = [anchor for anchor in self._anchors if anchor.change.path == change.path]
        refits.sort(key=lambda anchor: abs(anchor.change.step - change.step))
        if refits and refits[0].change.step == change.step:
            return Posterior(refits[0], refits[0].fit.log_weights, "refitted")
        tried = (self._from_anchor(anchor, change) for anchor in (stated.anchor, *refits[:2]))
        for found in sorted(filter(None, tried), key=lambda each: -each.draws.worth):
            if self._is_whole(found, change):
                self.reweightings += 1
                return found
        return None

    def _from_anchor(self, anchor: Anchor, change: Change) -> Posterior | None:
        if self._reaches_further(change, anchor):
            return None
        ratios, fit = self.log_ratios(anchor, change), anchor.fit
        # Where a light point has rounded onto a bound, its neighbours' weights speak for it.
        ratios[~(ratios < np.inf) & (fit.weights < 1e-12)] = -np.inf
        log_weights = fit.log_weights + ratios
        # A proposal reaches far into the tails, so there a heavy weight would show (Ionides 2008).
        harmless = math.sqrt(log_weights.size) / 4 if fit.weighed else 0
        is_reliable = reliable_weights(log_weights, _LEAST_WORTH * self.count, harmless)
        return Posterior(anchor, log_weights, "reweighted") if is_reliable else None

    def _is_whole(self, found: Posterior, change: Change) -> bool:
        """Whether the changed posterior has no mass where these draws are not."""
        fit, log_sum = found.anchor.fit, special.logsumexp(found.log_weights)
        if not fit.modes:
            return bool(log_sum - special.logsumexp(fit.log_weights) > -_MOST_LOST)
        # A uniform's range moves the coordinates themselves, and has been seen to only shrink.
        if fit.weighed and all(self.model.priors[k].kind.name != "Uniform" for k in change.setting):
            unseen = fit.weighed.log_mass_unseen(self.model.target(change.setting, self._spike))
            if unseen > log_sum + math.log(_MOST_UNSEEN / fit.log_weights.size):
                return False
        return self._keeps_its_modes(found, change)

    def _keeps_its_modes(self, found: Posterior, change: Change) -> bool:
        """No weights can show a mode where there are no draws, so one is sought from the prior."""
        anchor, fit = found.anchor, found.anchor.fit
        low, high = anchor.cleared.get(change.path, (anchor.change.step,) * 2)
        # A mixture's narrow part can pass through the posterior between two steps.
        is_mixed = any("Mixture" in self.model.priors[name].written for name in change.setting)
        if low <= change.step <= high and low < high and not is_mixed:
            return True

        def is_reached(peak: Peak) -> bool:
            """A point there would weigh little more than the heaviest that there is."""
            if not (is_mixed and fit.weighed):
                return True
            log_weight = peak.height - fit.weighed.proposal.log_density(peak.row[None])[0]
            return bool(log_weight < found.log_weights.max() + 1)

        assert fit.modes is not None
        rng = stream(self.seed, "modes", change.path, repr((change.step, anchor.change.step)))
        if misses_a_mode(
            fit.modes, self.model.target(change.setting, self._spike), rng, is_reached
        ):
            return False
        anchor.cleared[change.path] = min(low, change.step), max(high, change.step)
        return True

    def _reaches_further(self, change: Change, anchor: Anchor) -> bool:
        """No weights can show what lies past a prior's old edge, which a stretched one may have."""
        for name, dials in change.setting.items():
            prior, origin = self.model.priors[name], anchor.change.setting
            if prior.kind.name == "Uniform" or (prior.is_stretched and anchor.fit.chains):
                before = origin[name].stretch if name in origin else 1.0
                if np.any(dials.stretch > before):
                    return True
        return False

    def log_ratios(self, anchor: Anchor, change: Change) -> Array:
        """The changed priors' log density less the anchor's, shaped (group, draw)."""
        total = np.zeros(anchor.claimed.size)
        if change.setting.keys() <= self.model.looping:
            rows = anchor.fit.points.reshape(total.size, -1)
            total += self.model.target(change.setting, self._spike).log_density(rows)
            return (total - anchor.fit.target.log_density(rows)).reshape(anchor.claimed.shape)
        for name in dict.fromkeys([*change.setting, *anchor.change.setting]):
            own = self.log_prior(anchor, name)
            with np.errstate(invalid="ignore"):
                total += (self.model.log_prior(name, anchor.values, change.setting) - own).sum(1)
        return total.reshape(anchor.claimed.shape)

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
        """A variable at each of the anchor's draws, group after group."""
        if name not in anchor.values:
            rows = anchor.fit.points.reshape(anchor.claimed.size, -1)
            anchor.values[name] = anchor.fit.target.constrain(rows, [name])[name]
        return anchor.values[name]
