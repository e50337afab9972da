"""The claim in one group of rows, under the stated prior and the others."""

from collections.abc import Mapping
from contextlib import suppress

from conjugate import Family, InputError
from validation.core.prior_answers import GroupCheck
from validation.exact.observed import Observed
from validation.priors.alternatives import AUTOMATIC, alternative, automatic_kinds, automatic_name
from validation.priors.conflict import borrowing
from validation.priors.problem import Problem


def check_group(
    name: str, problem: Problem, rows: Observed, given: Mapping[str, Family]
) -> GroupCheck:
    """The automatic priors are made afresh, since they depend on how much data there is."""
    under = {}
    if problem.claim.has_probability:
        for key, other in given.items():
            with suppress(InputError):
                under[key] = float(problem.probability(other.update(**rows.data)))
        for kind in automatic_kinds(problem) if rows.n else ():
            with suppress(InputError):
                made = AUTOMATIC[kind](problem)
                under[automatic_name(kind, given)] = float(problem.measure(made.prior))
    own = alternative(name, problem, "stated")
    borrowed = None
    with suppress(InputError):
        borrowed = borrowing(problem) if rows.n else None
    return GroupCheck(**vars(own), under=under, borrowing=borrowed)
