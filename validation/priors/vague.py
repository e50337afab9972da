"""Vague priors: the one to try in place of the stated prior, and the vague part of a mixture."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import special

from conjugate import Family, Mixture
from conjugate.appraisal import (
    Pulling,
    Weighable,
    declared,
    weakened,
)
from conjugate.family import Statistics
from validation.priors.problem import Problem
from validation.priors.worth import prior_weight

#: The most that a vague prior adds to any sum of the update, as a share of what the data add.
MOST_PULL = 0.05
#: The same for a mixture's component, which must also keep a chance against the informative one.
_MOST_PULL_AS_COMPONENT = 0.1
#: A user's component is vague if it is worth no more observations and has no more weight than this.
_MOST_OBSERVATIONS = 3
_MOST_WEIGHT = 1 / 3


class Split(NamedTuple):
    """A prior as ``weight`` on an informative part and the rest on a wide one."""

    informative: Family
    wide: Family
    weight: float
    #: The wide part's places among the stated prior's components.
    places: tuple[int, ...] = ()


def vague(problem: Problem) -> Family:
    """Wider than the stated prior in every parameter, and of little weight beside the data."""
    return _light(problem.prior.vague(problem.statistics), problem.statistics, MOST_PULL)


def _light(prior: Family, statistics: Statistics, most: float) -> Family:
    pull = declared(prior, Pulling).pull(statistics)
    return prior if pull <= most else weakened(prior, most / pull)


def own_split(problem: Problem) -> Split | None:
    """The stated mixture's vague components against its others, if it has both kinds."""
    parts = problem.prior.parts
    if len(parts) == 1:
        return None
    return _split(problem, [i for i, (_, part) in enumerate(parts) if _is_vague(problem, part)])


def widest_split(problem: Problem) -> Split | None:
    """The same, or else the weakest component against the others, if it is far weaker."""
    if found := own_split(problem):
        return found
    if min(problem.sizes) > max(problem.sizes) / 4:
        return None
    return _split(problem, [int(np.argmin(problem.sizes))])


def weight_split(problem: Problem) -> Split:
    """The stated mixture's own split, or the whole prior against a vague one at the bound."""
    if found := own_split(problem):
        return found
    wide = problem.prior.vague(problem.statistics, **{problem.label: problem.bound})
    return Split(problem.prior, _light(wide, problem.statistics, _MOST_PULL_AS_COMPONENT), 1.0)


def _is_vague(problem: Problem, part: Family) -> bool:
    others = [p.name for p in part.parameters if not p.shape]
    worths = [
        declared(part, Weighable).worth(label, problem.statistics)
        for label in {problem.label, *others}
    ]
    if any(worth.size * worth.per_unit > _MOST_OBSERVATIONS for worth in worths):
        return False
    return prior_weight(replace(problem, prior=part)) <= _MOST_WEIGHT + 1e-9


def _split(problem: Problem, places: list[int]) -> Split | None:
    parts = problem.prior.parts
    wide = [parts[i] for i in places]
    informative = [part for i, part in enumerate(parts) if i not in places]
    weight = sum(np.exp(log_weight) for log_weight, _ in informative)
    if not wide or not weight:
        return None
    return Split(_joined(informative), _joined(wide), float(weight), tuple(places))


def _joined(parts: list[tuple[float, Family]]) -> Family:
    if len(parts) == 1:
        return parts[0][1]
    log_weights = np.maximum([log_weight for log_weight, _ in parts], -1e300)
    return Mixture(special.softmax(log_weights), [part for _, part in parts])
