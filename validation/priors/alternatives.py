"""The answer under other priors: the user's and automatic ones."""

from collections.abc import Container, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from conjugate import Family, InputError, UndefinedError
from conjugate.appraisal import (
    HasReference,
    centred_at,
    declared,
)
from conjugate.arrays import Array
from conjugate.distributions.roots import crossings
from conjugate.parameters import REAL
from validation.core.prior_answers import Alternative
from validation.priors.conflict import p_values
from validation.priors.problem import Problem
from validation.priors.vague import MOST_PULL, vague
from validation.priors.worth import effective_sample_size

_ROBUST_WEIGHT = 0.2


def alternative(name: str, problem: Problem, kind: str = "given") -> Alternative:
    """The answer under ``problem.prior``."""
    prior, claim = problem.prior, problem.claim
    marginal = problem.posterior.marginal(claim.label)
    low, median, high = marginal.ppf(levels(problem.level)).tolist()
    probability = float(problem.probability(problem.posterior))
    if claim.has_probability and np.isnan(probability):
        raise UndefinedError("its posterior is beyond the range of floating-point numbers")
    conflict = np.nan
    # A reference prior states no belief for the data to contradict.
    if kind != "reference":
        with suppress(InputError):
            conflict = float(p_values(prior, problem.statistics)[0])
    return Alternative(
        prior_call=repr(prior),
        mean=float(marginal.mean()),
        sd=float(marginal.std()),
        median=median,
        interval=(low, high),
        claim_probability=probability,
        bayes_factor=float(problem.measure(prior)) if claim.differs and prior.proper else np.nan,
        name=name,
        conflict_p_value=conflict,
        kind=kind,
    )


def levels(level: float) -> Array:
    """Those of an equal-tailed interval's ends, with the median between."""
    return np.array([0.5 - level / 2, 0.5, 0.5 + level / 2])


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
    centred = "even odds on the claim" if problem.claim.one_sided else "centred on the nearer end"
    candidates = [
        Made(_at_even_odds(problem, heaviest, size), f"{centred}, and {worth}"),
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
    trial = _sized(problem, centred_at(heaviest, problem.label, problem.bound), wanted)
    # ELIR can fall short of the size that the update uses, by a constant.
    return 2 * wanted - effective_sample_size(replace(problem, prior=trial)).size


def _at_even_odds(problem: Problem, heaviest: Family, size: float) -> Family:
    """With its median on the claim's bound. A skewed prior with its mean there takes a side."""
    centred = _sized(problem, centred_at(heaviest, problem.label, problem.bound), size)
    if problem.support is REAL:
        return centred

    def moved(shift: Array) -> Family:
        return _sized(problem, problem.adjusted(centred, shift), size)

    shifts = np.sinh(np.linspace(-6, 6, 49))
    found = crossings(
        lambda shift: moved(shift).marginal(problem.label).cdf(problem.bound) - 0.5, shifts
    ).at
    return moved(found[0]) if found.size else centred


def _robust(problem: Problem) -> Made:
    prior = problem.prior.robust(_ROBUST_WEIGHT, problem.prior.vague(problem.statistics))
    return Made(prior, f"the stated prior, with {_ROBUST_WEIGHT:.0%} on a wider component")


AUTOMATIC = {"vague": _vague, "reference": _reference, "sceptical": _sceptical, "robust": _robust}


def automatic(problem: Problem, kind: str, taken: Container[str]) -> Alternative:
    """``taken`` holds the names of the user's own priors."""
    prior, meaning = AUTOMATIC[kind](problem)
    row = alternative(automatic_name(kind, taken), replace(problem, prior=prior), kind)
    return replace(row, meaning=meaning)


def automatic_kinds(problem: Problem) -> list[str]:
    """Against a point, an improper prior has no Bayes factor and a sceptic has no side to take."""
    if problem.claim.differs:
        return ["vague", "robust"]
    return [kind for kind in AUTOMATIC if problem.prior.proper or kind != "reference"]


def automatic_name(kind: str, taken: Container[str]) -> str:
    return f"automatic {kind}" if kind in taken else kind


def named_alternatives(
    alternatives: Sequence[Any] | Mapping[str, Any], noun: str
) -> Mapping[str, Any]:
    if isinstance(alternatives, Mapping):
        return {str(name): prior for name, prior in alternatives.items()}
    if not isinstance(alternatives, list | tuple):
        raise InputError(f"alternatives must be a list of {noun}s, not {alternatives!r:.60}")
    return {f"{noun} {number}": prior for number, prior in enumerate(alternatives, 2)}
