"""The claim in one group of rows, under the stated prior and the others."""

from collections.abc import Mapping
from contextlib import suppress

from conjugate import Family, InputError
from validation.core.prior_answers import GroupCheck
from validation.exact.observed import Observed
from validation.priors.alternatives import AUTOMATIC, alternative, automatic_name
from validation.priors.conflict import borrowing
from validation.priors.problem import Problem


def check_group(
    name: str, problem: Problem, rows: Observed, given: Mapping[str, Family]
) -> GroupCheck:
    """The automatic priors are made afresh, since they depend on how much data there is."""
    under, borrowed = {}, None
    for key, other in given.items() if problem.claim.stated else ():
        with suppress(InputError):
            under[key] = float(problem.probability(other.update(**rows.data)))
    for kind, make in AUTOMATIC.items() if problem.claim.stated and rows.n else ():
        with suppress(InputError):
            posterior = make(problem).prior.absorb(problem.statistics)
            under[automatic_name(kind, given)] = float(problem.probability(posterior))
    with suppress(InputError):
        borrowed = borrowing(problem) if rows.n else None
    own = alternative(name, problem.prior, problem.statistics, problem.claim)
    return GroupCheck(**vars(own), under=under, borrowing=borrowed)
