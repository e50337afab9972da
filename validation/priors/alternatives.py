"""The answer under other priors: the user's, automatic ones, and a sweep of its strength."""

from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from conjugate import Family, InputError, UndefinedError
from conjugate.family import Statistics
from validation.curves import Curve, bulk_curve, peak_scaled
from validation.marginals import Interval
from validation.priors.case import Case
from validation.priors.claim import Claim
from validation.priors.conflict import p_values
from validation.priors.worth import effective_sample_size
from validation.results import FIGURE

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
    return Answer(repr(prior), mean, sd, median, (low, high), probability)


def alternative(name: str, prior: Family, statistics: Statistics, claim: Claim) -> Alternative:
    answer = _answer(prior, prior.absorb(statistics), claim)
    try:
        conflict = float(p_values(prior, statistics)[0])
    except InputError:
        conflict = np.nan
    return Alternative(**vars(answer), name=name, conflict_p_value=conflict)


def vague(case: Case) -> Family:
    """The one-observation prior or, where the stated one is no stronger, a tenth of that."""
    one = case.prior.vague(case.statistics)
    weaker = max(case.sizes) > one.worth(case.label, case.statistics).size * (1 + 1e-9)
    return one if weaker else case.prior.adjusted(case.label, strength=0.1)


def _sceptical(case: Case) -> Family:
    case.prior.require_proper("centre to move")
    case.claim.require_stated()
    # A diffuse prior is sceptical of nothing, wherever it is centred.
    wanted = case.statistics.n / 4
    with suppress(UndefinedError):
        wanted = max(wanted, effective_sample_size(case).size)
    heaviest = max(case.prior.parts, key=lambda part: part[0])[1]
    centred = heaviest.centred_at(case.label, case.claim.bound)

    def sized(size: float) -> Family:
        own = centred.worth(case.label, case.statistics).size
        return centred.adjusted(case.label, strength=size / own)

    # ELIR can fall short of the size that the update uses, by a constant.
    shortfall = wanted - effective_sample_size(replace(case, prior=sized(wanted))).size
    return sized(wanted + shortfall)


def _robust(case: Case) -> Family:
    return case.prior.robust(_ROBUST_WEIGHT, case.prior.vague(case.statistics))


class _Recipe(NamedTuple):
    build: Callable[[Case], Family]
    meaning: str


AUTOMATIC = {
    "vague": _Recipe(vague, "worth about one observation, or else a tenth of the stated prior"),
    "sceptical": _Recipe(
        _sceptical, "centred on the claim's bound, and worth at least a quarter of the data"
    ),
    "robust": _Recipe(
        _robust, f"the stated prior, with {_ROBUST_WEIGHT:.0%} on a one-observation component"
    ),
}


def automatic(case: Case, kind: str, taken: Container[str]) -> Alternative:
    """``taken`` holds the names of the user's own priors."""
    build, meaning = AUTOMATIC[kind]
    name = f"automatic {kind}" if kind in taken else kind
    return replace(alternative(name, build(case), case.statistics, case.claim), meaning=meaning)


def strengths(case: Case) -> tuple[Strength, ...]:
    """All on one range of values, so that the curves can be flicked through."""
    case.prior.require_proper("strength to vary")
    priors = [case.prior.adjusted(case.label, strength=strength) for strength in _STRENGTHS]
    posteriors = [prior.absorb(case.statistics) for prior in priors]
    bulks = [bulk_curve(posterior, case.label).x for posterior in posteriors]
    low, high = np.min(bulks), np.max(bulks)
    swept = []
    for strength, prior, posterior, bulk in zip(_STRENGTHS, priors, posteriors, bulks, strict=True):
        x = np.r_[np.linspace(low, high, 40), bulk[::2], bulk_curve(prior, case.label).x[::3]]
        x = np.unique(x[(low <= x) & (x <= high)])
        pair = {"prior": prior.marginal(case.label), "posterior": posterior.marginal(case.label)}
        # The prior's peak may lie outside the range, and must still set its scale.
        with_peak = np.r_[x, pair["prior"].median()]
        curves = {
            k: Curve(x, peak_scaled(with_peak, d.logpdf(with_peak)).y[:-1]) for k, d in pair.items()
        }
        swept.append(
            Strength(
                **vars(_answer(prior, posterior, case.claim)), strength=strength, curves=curves
            )
        )
    return tuple(swept)
