"""Wider, narrower, sceptical and heavy-tailed versions of one prior, and the answer under each."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from conjugate import UndefinedError
from mcmc_models.priors.hyperparameters import Hyperparameter, Part
from mcmc_models.priors.kinds import Dials
from validation.priors.models.draws import Draws
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.pool import Change, Posterior, log_masses
from validation.priors.models.weights import weight_of_claim

#: A wider prior's width over the stated one's, and the stated one's over a narrower one's.
FACTOR = 4
ROBUST_WEIGHT = 0.2
_HEAVY_NU = 3


@dataclass(frozen=True)
class Variant:
    kind: str
    #: How it was made, in words.
    meaning: str
    change: Change
    #: The share of the stated prior that is kept beside the changed one, as a mixture.
    kept: float = 0.0


def variants(inquiry: Inquiry, part: Part) -> Iterator[Variant]:
    width = part.hyperparameter("stretch")
    if width is None:
        return
    wider = Change.of(width, math.log(FACTOR))
    uniform = [prior.name for prior in part.priors if prior.kind.name == "Uniform"]
    is_held_in = any(np.max(wider.setting[name].stretch) < FACTOR - 1e-6 for name in uniform)
    where = ", as far as the parameter can lie" * is_held_in
    yield Variant("wider", f"{FACTOR} times as wide{where}", wider)
    yield Variant("narrower", f"1/{FACTOR} as wide", Change.of(width, -math.log(FACTOR)))
    if inquiry.claim.stated:
        with suppress(UndefinedError):
            yield from _sceptical(inquiry, part)
    for variant in _heavy_tailed(part, wider):
        if not (variant.kept and inquiry.claim.differs):
            yield variant


def _heavy_tailed(part: Part, wider: Change) -> Iterator[Variant]:
    bend = part.hyperparameter("bend")
    if bend and all(prior.kind.shape == "nu" for prior in part.priors):
        each = [np.ravel(prior.leaves[0].stated["nu"]) for prior in part.priors]
        nus = np.unique(np.concatenate(each))
        if len(nus) == 1 and nus[0] > 1:
            nu = _HEAVY_NU if nus[0] > 1.5 * _HEAVY_NU else 1
            meaning = f"a Student t with nu = {nu}" if nu > 1 else "a Cauchy"
            yield Variant("heavy-tailed", meaning, Change.of(bend, math.log(nu / nus[0])))
    elif not any("Cauchy" in prior.kind.name or prior.reshaped for prior in part.priors):
        meaning = f"as stated, with {ROBUST_WEIGHT:.0%} on the wider prior"
        yield Variant("heavy-tailed", meaning, wider, 1 - ROBUST_WEIGHT)


def _sceptical(inquiry: Inquiry, part: Part) -> Iterator[Variant]:
    centre = part.hyperparameter("shift")
    if inquiry.is_claimed(part):
        yield from _at_the_bound(inquiry, part)
    elif centre and len(part.priors) == 1 and inquiry.claim.has_probability:
        even = inquiry.pool.even
        score = np.nan_to_num(inquiry.pool.log_ratios(even, Change.of(centre, 1e-4)), neginf=0)
        pull = np.mean((even.claimed - even.claimed.mean()) * score)
        towards = math.copysign(1, _bound(inquiry) - inquiry.median) * math.copysign(1, pull)
        # Towards the bound hurts a claim that holds at the median, and helps one that does not.
        step = towards if inquiry.claim.holds(inquiry.median) else -towards
        length = "1 on the log or logit scale" if part.priors[0].kind.logarithmic else "one scale"
        yield Variant("sceptical", f"moved against the claim by {length}", Change.of(centre, step))


def _bound(inquiry: Inquiry) -> float:
    """The value at which the claim turns false, or the nearer of two."""
    return min(inquiry.claim.ends, key=lambda end: abs(end - inquiry.median))


def _at_the_bound(inquiry: Inquiry, part: Part) -> Iterator[Variant]:
    """With its median on the claim's bound, and worth at least a quarter of the data."""
    (prior,), quantity, bound = part.priors, inquiry.quantity, _bound(inquiry)
    width, centre = Hyperparameter(part, "stretch"), part.hyperparameter("shift")
    weight = min(max(weight_of_claim(inquiry), 1e-12), 0.99)
    narrowing = min(0.0, math.log(4 * weight / (1 - weight)) / 2)
    if prior.has_marginal and not prior.kind.logarithmic:
        wanted = 2 * inquiry.posterior.sd / math.sqrt(1 - weight)
        narrowing = min(0.0, math.log(wanted / inquiry.before.spread(quantity)))

    def dials(step: float) -> Dials:
        if centre is None:
            return width.setting(step)[prior.name]
        shift = centre.setting(step)[prior.name].shift
        return width.setting(narrowing)[prior.name]._replace(shift=shift)

    def gap(step: float) -> float:
        if prior.has_marginal:
            return float(prior.marginal(quantity.index, dials(step)).cdf(bound)) - 0.5
        assert centre is not None
        return bound - centre.value(step)

    if not prior.has_marginal and (centre is None or centre.name not in ("mean", "location")):
        return
    steps = np.sinh(np.linspace(-1, 1, 41) * (15 if centre and not prior.kind.logarithmic else 3))
    gaps = np.array([gap(step) for step in steps])
    for index in np.flatnonzero(gaps[:-1] * gaps[1:] <= 0)[:1]:
        step = optimize.brentq(gap, steps[index], steps[index + 1], xtol=1e-14)
        meaning = "centred on the claim's bound"
        if centre:
            meaning += ", and worth at least a quarter of the data"
        change = Change({prior.name: dials(round(step, 12))}, f"sceptic of {part.label}")
        if abs(step) < 1e-9 and narrowing == 0:
            meaning = "centred on the claim's bound like the stated prior, and half as wide"
            change = Change.of(width, -math.log(2))
        yield Variant("sceptical", meaning, change)


def mixed(inquiry: Inquiry, other: Posterior, kept: float) -> Draws:
    """Under a mixture of the stated prior and another, each counts by its evidence."""
    pair = (inquiry.pool.stated, other)
    shares = zip(np.log([kept, 1 - kept]), log_masses(*pair), strict=True)
    values = np.hstack([each.anchor.claimed for each in pair])
    return Draws.weighted(values, np.hstack([share + masses for share, masses in shares]))
