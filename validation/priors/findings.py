"""What a referee would ask about first, picked out of a prior check's tables."""

import math
from collections.abc import Iterable, Iterator

from validation.core.analysis import Answers
from validation.core.findings import Finding
from validation.core.prior_answers import CONFLICT_LEVEL, Answer, Scaled

#: A type I error this many times the threshold's own leads the report.
_INFLATED = 2


def findings(check: Answers) -> tuple[Finding, ...]:
    return (*_of_groups(check), *_of_conflict(check), *_of_errors(check), *_of_other_priors(check))


def _of_groups(check: Answers) -> Iterator[Finding]:
    level, rows = check.group_level, check.group_checks
    if found := [row for row in rows if row.conflict_p_value < level]:
        yield Finding("conflict in groups", details={"rows": found})
    for row in rows:
        if row.borrowing and row.borrowing.conflict_p_value < level and row not in found:
            yield Finding("absorbed in group", row.name, details={"borrowing": row.borrowing})
    for row in rows:
        own = check.accepts(row.claim_probability)
        if under := {name: p for name, p in row.under.items() if check.accepts(p) != own}:
            yield Finding("reversed in group", row.name, details={"under": under})


def _of_conflict(check: Answers) -> Iterator[Finding]:
    if check.conflict.found:
        yield Finding("conflict", details={"conflict": check.conflict})
    elif check.borrowing and check.borrowing.conflict_p_value < CONFLICT_LEVEL:
        yield Finding("absorbed", details={"borrowing": check.borrowing})
    elif check.conflict.checks:
        yield Finding("no conflict", details={"conflict": check.conflict})


def _of_errors(check: Answers) -> Iterator[Finding]:
    rule, nominal = check.decision_rule, 1 - check.threshold
    if rule and rule.type_one_error - 2 * rule.type_one_error_mcse > _INFLATED * nominal:
        yield Finding("type I error", size=rule.type_one_error)


def _reversing[Row: Answer | Scaled](check: Answers, rows: Iterable[Row]) -> list[Row]:
    stated = check.accepts(check.claim_probability)
    known = [row for row in rows if not math.isnan(row.claim_probability)]
    return [row for row in known if check.accepts(row.claim_probability) != stated]


def _of_other_priors(check: Answers) -> Iterator[Finding]:
    if not check.claim.stated:
        return
    powers = _reversing(check, check.power_scaling)
    priors = [*_reversing(check, check.alternatives), *(s for s in powers if s.part == "prior")]
    if priors:
        yield Finding("reversed", details={"rows": priors})
    if tipped := [point for point in check.tipping_points if point.prior_call]:
        nearest = min(tipped, key=lambda point: round(point.distance, 6))
        yield Finding("tips", details={"point": nearest})
    frames = _reversing(check, check.strengths)
    frames.sort(key=lambda frame: round(abs(math.log(frame.strength)), 9))
    if further := [*frames[:1], *(s for s in powers if s.part == "likelihood")]:
        yield Finding("reversed further", details={"rows": further, "also": tipped or priors})
    others = [row for row in check.alternatives[1:] if row.prior_call != check.prior_call]
    if same := [row for row in others if row not in priors]:
        yield Finding("unchanged", details={"rows": same})
