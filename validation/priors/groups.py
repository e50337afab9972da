"""The claim in one group of rows, under the stated prior and the others."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from conjugate import Family, InputError
from validation.exact.observed import Observed
from validation.priors.alternatives import AUTOMATIC, Alternative, alternative, automatic_name
from validation.priors.case import Case
from validation.priors.conflict import Borrowing, borrowing


@dataclass(frozen=True)
class GroupCheck(Alternative):
    #: The claim's probability under each other prior that gives this group a posterior.
    under: dict[str, float] = field(default_factory=dict)
    borrowing: Borrowing | None = None


def check_group(name: str, case: Case, rows: Observed, given: Mapping[str, Family]) -> GroupCheck:
    """The automatic priors are made afresh, since they depend on how much data there is."""
    under, borrowed = {}, None
    for key, other in given.items() if case.claim.stated else ():
        with suppress(InputError):
            under[key] = float(case.claim.probability(other.update(**rows.data)))
    for kind, make in AUTOMATIC.items() if case.claim.stated and rows.n else ():
        with suppress(InputError):
            posterior = make(case).prior.absorb(case.statistics)
            under[automatic_name(kind, given)] = float(case.claim.probability(posterior))
    with suppress(InputError):
        borrowed = borrowing(case) if rows.n else None
    own = alternative(name, case.prior, case.statistics, case.claim)
    return GroupCheck(**vars(own), under=under, borrowing=borrowed)
