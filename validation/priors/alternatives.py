"""The answer under other priors: the user's, automatic ones, and a sweep of its strength."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from conjugate import Family, InputError, UndefinedError
from conjugate.appraisal import (
    HasReference,
    centred_at,
    declared,
)
from conjugate.arrays import Array
from conjugate.distributions.roots import crossings
from conjugate.family import Statistics
from conjugate.parameters import REAL
from validation.core.claim import Claim
from validation.core.prior_answers import Alternative, Answer, Strength
from validation.core.summaries import Curve
from validation.exact.curves import peak_scaled, plot_ranges
from validation.priors.conflict import p_values
from validation.priors.problem import Problem
from validation.priors.vague import MOST_PULL, vague
from validation.priors.worth import effective_sample_size

_ROBUST_WEIGHT = 0.2
_STRENGTHS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.75, 1, 1.5, 2, 5, 10, 20, 50, 100]


def _answer(prior: Family, posterior: Family, claim: Claim) -> Answer:
    marginal = posterior.marginal(claim.label)
    low, median, high = map(float, marginal.ppf(np.array([0.025, 0.5, 0.975])))
    mean, sd, probability = map(
        float, (marginal.mean(), marginal.std(), claim.probability(marginal))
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


def _vague(problem: Problem) -> Made:
    meaning = f"wider in every parameter, and worth at most {MOST_PULL:.0%} of the data"
    return Made(vague(problem), meaning)


def _reference(problem: Problem) -> Made:
    problem.prior.require_proper("other reference prior")
    return Made(
        declared(problem.prior, HasReference).reference_for(problem.statistics),
        "the family's reference prior",
    )


def _sceptical(problem: Problem) -> Made:
    """The first of three that makes the claim no more probable than the stated prior does."""
    problem.prior.require_proper("centre to move")
    problem.claim.require_stated()
    heaviest = max(problem.prior.parts, key=lambda part: part[0])[1]
    size = _sceptics_size(problem, heaviest)
    worth = "worth at least a quarter of the data"
    candidates = [
        Made(_at_even_odds(problem, heaviest, size), f"even odds on the claim, and {worth}"),
        Made(_sized(problem, heaviest, size), f"the stated centre, against the claim, and {worth}"),
    ]
    stated = problem.probability(problem.posterior)
    for made in candidates:
        doubts = problem.probability(made.prior) <= 0.5 + 1e-6
        if doubts and problem.probability(made.prior.absorb(problem.statistics)) <= stated:
            return made
    return Made(problem.prior, "the stated prior, since a sceptic's would favour the claim more")


def _sized(problem: Problem, prior: Family, size: float) -> Family:
    return problem.adjusted(prior, strength=size / problem.worth(prior).size)


def _sceptics_size(problem: Problem, heaviest: Family) -> float:
    # A diffuse prior is sceptical of nothing, wherever it is centred.
    wanted = problem.n / 4
    with suppress(UndefinedError):
        wanted = max(wanted, effective_sample_size(problem).size)
    trial = _sized(problem, centred_at(heaviest, problem.label, problem.claim.bound), wanted)
    # ELIR can fall short of the size that the update uses, by a constant.
    return 2 * wanted - effective_sample_size(replace(problem, prior=trial)).size


def _at_even_odds(problem: Problem, heaviest: Family, size: float) -> Family:
    """With its median on the claim's bound. A skewed prior with its mean there takes a side."""
    centred = _sized(problem, centred_at(heaviest, problem.label, problem.claim.bound), size)
    if problem.support is REAL:
        return centred

    def moved(shift: Array) -> Family:
        return _sized(problem, problem.adjusted(centred, shift), size)

    shifts = np.sinh(np.linspace(-6, 6, 49))
    found = crossings(lambda shift: problem.probability(moved(shift)) - 0.5, shifts).at
    return moved(found[0]) if found.size else centred


def _robust(problem: Problem) -> Made:
    prior = problem.prior.robust(_ROBUST_WEIGHT, problem.prior.vague(problem.statistics))
    return Made(prior, f"the stated prior, with {_ROBUST_WEIGHT:.0%} on a wider component")


AUTOMATIC = {"vague": _vague, "reference": _reference, "sceptical": _sceptical, "robust": _robust}


def automatic(problem: Problem, kind: str, taken: Container[str]) -> Alternative:
    """``taken`` holds the names of the user's own priors."""
    prior, meaning = AUTOMATIC[kind](problem)
    row = alternative(automatic_name(kind, taken), prior, problem.statistics, problem.claim)
    if kind == "reference":
        # It states no belief for the data to contradict.
        row = replace(row, conflict_p_value=np.nan)
    return replace(row, meaning=meaning)


def automatic_name(kind: str, taken: Container[str]) -> str:
    return f"automatic {kind}" if kind in taken else kind


def strengths(problem: Problem) -> tuple[Strength, ...]:
    """All on one range of values, so that the curves can be flicked through."""
    problem.prior.require_proper("strength to vary")
    priors = problem.adjusted(problem.prior, strength=np.array(_STRENGTHS))
    posteriors = priors.absorb(problem.statistics)
    before, after = priors.marginal(problem.label), posteriors.marginal(problem.label)
    bulk = np.linspace(*plot_ranges(after), 45)
    low, high = bulk.min(), bulk.max()
    whole = np.broadcast_to(np.linspace(low, high, 40)[:, None], (40, len(_STRENGTHS)))
    x = np.r_[whole, bulk, np.linspace(*plot_ranges(before), 30)].clip(low, high)
    # The prior's peak may lie outside the range, and must still set its scale.
    with_peak = np.r_[x, before.median()[None]]
    heights = {"prior": before.logpdf(with_peak), "posterior": after.logpdf(with_peak)}
    lower, median, upper = after.ppf(np.array([[0.025], [0.5], [0.975]])).tolist()
    mean, sd = after.mean().tolist(), after.std().tolist()
    probability = np.broadcast_to(problem.probability(posteriors), len(_STRENGTHS)).tolist()
    swept = []
    for i, strength in enumerate(_STRENGTHS):
        points, kept = np.unique(x[:, i], return_index=True)
        curves = {
            name: Curve(points, peak_scaled(with_peak[:, i], height[:, i]).y[kept])
            for name, height in heights.items()
        }
        call = repr(problem.adjusted(problem.prior, strength=strength))
        interval = (lower[i], upper[i])
        swept.append(
            Strength(
                call,
                mean[i],
                sd[i],
                median[i],
                interval,
                probability[i],
                strength=strength,
                curves=curves,
            )
        )
    return tuple(swept)
