"""The answer under other priors: the user's, automatic ones, and a sweep of its strength."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from conjugate import Family, InputError, UndefinedError
from conjugate.arrays import Array
from conjugate.distributions.roots import crossings
from conjugate.family import Statistics
from conjugate.parameters import REAL
from validation.core.results import FIGURE
from validation.exact.curves import Curve, peak_scaled, plot_ranges
from validation.exact.marginals import Interval
from validation.priors.case import Case
from validation.priors.claim import Claim
from validation.priors.conflict import p_values
from validation.priors.vague import MOST_PULL, vague
from validation.priors.worth import effective_sample_size

_ROBUST_WEIGHT = 0.2
_STRENGTHS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.75, 1, 1.5, 2, 5, 10, 20, 50, 100]


@dataclass(frozen=True)
class Answer:
    """The posterior of the claim's parameter under one prior."""

    prior_call: str
    mean: float
    sd: float
    median: float
    interval: Interval
    claim_probability: float


@dataclass(frozen=True)
class Alternative(Answer):
    name: str
    conflict_p_value: float
    #: How the prior was made.
    meaning: str = "as given"


@dataclass(frozen=True)
class Strength(Answer):
    #: The prior's worth, as a multiple of the stated prior's.
    strength: float
    curves: dict[str, Curve] = field(metadata=FIGURE, compare=False)


def _answer(prior: Family, posterior: Family, claim: Claim) -> Answer:
    marginal = posterior.marginal(claim.label)
    low, median, high = map(float, marginal.ppf(np.array([0.025, 0.5, 0.975])))
    mean, sd, probability = map(
        float, (marginal.mean(), marginal.std(), claim.probability(posterior))
    )
    if claim.stated and np.isnan(probability):
        raise UndefinedError("its posterior is beyond the range of floating-point numbers")
    return Answer(repr(prior), mean, sd, median, (low, high), probability)


def alternative(name: str, prior: Family, statistics: Statistics, claim: Claim) -> Alternative:
    answer = _answer(prior, prior.absorb(statistics), claim)
    try:
        conflict = float(p_values(prior, statistics)[0])
    except InputError:
        conflict = np.nan
    return Alternative(**vars(answer), name=name, conflict_p_value=conflict)


class Made(NamedTuple):
    """An automatic prior, and how it was made."""

    prior: Family
    meaning: str


def _vague(case: Case) -> Made:
    meaning = f"wider in every parameter, and worth at most {MOST_PULL:.0%} of the data"
    return Made(vague(case), meaning)


def _reference(case: Case) -> Made:
    case.prior.require_proper("other reference prior")
    return Made(case.prior.reference_for(case.statistics), "the family's reference prior")


def _sceptical(case: Case) -> Made:
    """The first of three that makes the claim no more probable than the stated prior does."""
    case.prior.require_proper("centre to move")
    case.claim.require_stated()
    heaviest = max(case.prior.parts, key=lambda part: part[0])[1]
    size = _sceptics_size(case, heaviest)
    worth = "worth at least a quarter of the data"
    candidates = [
        Made(_at_even_odds(case, heaviest, size), f"even odds on the claim, and {worth}"),
        Made(_sized(case, heaviest, size), f"the stated centre, against the claim, and {worth}"),
    ]
    stated = case.claim.probability(case.posterior)
    for made in candidates:
        doubts = case.claim.probability(made.prior) <= 0.5 + 1e-6
        if doubts and case.claim.probability(made.prior.absorb(case.statistics)) <= stated:
            return made
    return Made(case.prior, "the stated prior, since a sceptic's would favour the claim more")


def _sized(case: Case, prior: Family, size: float) -> Family:
    return prior.adjusted(case.label, strength=size / prior.worth(case.label, case.statistics).size)


def _sceptics_size(case: Case, heaviest: Family) -> float:
    # A diffuse prior is sceptical of nothing, wherever it is centred.
    wanted = case.n / 4
    with suppress(UndefinedError):
        wanted = max(wanted, effective_sample_size(case).size)
    trial = _sized(case, heaviest.centred_at(case.label, case.claim.bound), wanted)
    # ELIR can fall short of the size that the update uses, by a constant.
    return 2 * wanted - effective_sample_size(replace(case, prior=trial)).size


def _at_even_odds(case: Case, heaviest: Family, size: float) -> Family:
    """With its median on the claim's bound. A skewed prior with its mean there takes a side."""
    centred = _sized(case, heaviest.centred_at(case.label, case.claim.bound), size)
    if case.support is REAL:
        return centred

    def moved(shift: Array) -> Family:
        return _sized(case, centred.adjusted(case.label, shift), size)

    shifts = np.sinh(np.linspace(-6, 6, 49))
    found = crossings(lambda shift: case.claim.probability(moved(shift)) - 0.5, shifts).at
    return moved(found[0]) if found.size else centred


def _robust(case: Case) -> Made:
    prior = case.prior.robust(_ROBUST_WEIGHT, case.prior.vague(case.statistics))
    return Made(prior, f"the stated prior, with {_ROBUST_WEIGHT:.0%} on a wider component")


AUTOMATIC = {"vague": _vague, "reference": _reference, "sceptical": _sceptical, "robust": _robust}


def automatic(case: Case, kind: str, taken: Container[str]) -> Alternative:
    """``taken`` holds the names of the user's own priors."""
    prior, meaning = AUTOMATIC[kind](case)
    row = alternative(automatic_name(kind, taken), prior, case.statistics, case.claim)
    if kind == "reference":
        # It states no belief for the data to contradict.
        row = replace(row, conflict_p_value=np.nan)
    return replace(row, meaning=meaning)


def automatic_name(kind: str, taken: Container[str]) -> str:
    return f"automatic {kind}" if kind in taken else kind


def strengths(case: Case) -> tuple[Strength, ...]:
    """All on one range of values, so that the curves can be flicked through."""
    case.prior.require_proper("strength to vary")
    priors = case.prior.adjusted(case.label, strength=np.array(_STRENGTHS))
    posteriors = priors.absorb(case.statistics)
    before, after = priors.marginal(case.label), posteriors.marginal(case.label)
    bulk = np.linspace(*plot_ranges(after), 45)
    low, high = bulk.min(), bulk.max()
    whole = np.broadcast_to(np.linspace(low, high, 40)[:, None], (40, len(_STRENGTHS)))
    x = np.r_[whole, bulk, np.linspace(*plot_ranges(before), 30)].clip(low, high)
    # The prior's peak may lie outside the range, and must still set its scale.
    with_peak = np.r_[x, before.median()[None]]
    heights = {"prior": before.logpdf(with_peak), "posterior": after.logpdf(with_peak)}
    lower, median, upper = after.ppf(np.array([[0.025], [0.5], [0.975]])).tolist()
    mean, sd = after.mean().tolist(), after.std().tolist()
    probability = np.broadcast_to(case.claim.probability(posteriors), len(_STRENGTHS)).tolist()
    swept = []
    for i, strength in enumerate(_STRENGTHS):
        points, kept = np.unique(x[:, i], return_index=True)
        curves = {
            name: Curve(points, peak_scaled(with_peak[:, i], height[:, i]).y[kept])
            for name, height in heights.items()
        }
        call = repr(case.prior.adjusted(case.label, strength=strength))
        interval = (lower[i], upper[i])
        swept.append(
            Strength(call, mean[i], sd[i], median[i], interval, probability[i], strength, curves)
        )
    return tuple(swept)
