"""What a referee would ask about first, picked out of a prior check's tables."""

import math
from collections.abc import Iterator

from validation.core.analysis import Answers, Conflicts
from validation.core.findings import Finding
from validation.core.prior_answers import (
    CONFLICT_LEVEL,
    POSSIBLE_CONFLICT,
    STRONG_PRIOR,
    TippingPoint,
)

#: A type I error this many times the threshold's own leads the report.
_INFLATED = 2
_MOST_CUT_OFFS = 3


def findings(check: Answers) -> tuple[Finding, ...]:
    found = [*_of_groups(check), *_of_conflict(check, None)]
    for arm, conflicts in check.conflicts_by_arm.items():
        found += _of_conflict(conflicts, arm)
    if check.fit:
        found += _of_power_scaling(check)
    return (*found, *_of_errors(check), *_of_other_priors(check))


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


def _of_conflict(checked: Conflicts, arm: str | None) -> Iterator[Finding]:
    if checked.conflict.found:
        yield Finding("conflict", arm, details={"conflict": checked.conflict})
    elif checked.borrowing and checked.borrowing.conflict_p_value < CONFLICT_LEVEL:
        yield Finding("absorbed", arm, details={"borrowing": checked.borrowing})
    elif checked.conflict.checks:
        yield Finding("no conflict", arm, details={"conflict": checked.conflict})


def _of_power_scaling(check: Answers) -> Iterator[Finding]:
    """A model has no exact check of conflict, so priorsense's diagnosis takes its place."""
    ranked = sorted(check.sensitivity, key=lambda label: -check.sensitivity[label].prior)
    flagged = bool(check.cut_offs)
    for each in check.cut_offs[:_MOST_CUT_OFFS]:
        yield Finding("cut off", each.label, details={"cut_off": each})
    for kind, diagnosis in (("sensitive", POSSIBLE_CONFLICT), ("strong prior", STRONG_PRIOR)):
        labels = [label for label in ranked if check.sensitivity[label].diagnosis == diagnosis]
        alone = [row for row in check.sensitivity_by_prior if row.diagnosis == diagnosis]
        if labels or alone:
            flagged = True
            yield Finding(kind, details={"labels": labels, "alone": alone})
    if ranked and not flagged:
        yield Finding("insensitive", ranked[0], check.sensitivity[ranked[0]].prior)


def _of_errors(check: Answers) -> Iterator[Finding]:
    rates = [
        (row.acceptance, row.acceptance_error) for row in check.operating if not row.claim_true
    ]
    if rule := check.decision_rule:
        rates.append((rule.type_one_error, rule.type_one_error_mcse))
        rates += [(rule.worst.type_one_error, 0.0)] if rule.worst else []
    inflated = [r for r in rates if r[0] - 2 * r[1] > _INFLATED * (1 - check.threshold)]
    if inflated:
        rate, error = max(inflated)
        yield Finding("type I error", size=rate, details={"error": error})


def _of_other_priors(check: Answers) -> Iterator[Finding]:
    if not check.claim.stated or not check.alternatives:
        return
    stated = check.decision()
    others = [row for row in check.alternatives[1:] if row.prior_call != check.prior_call]
    powers = [row for row in check.power_scaling if check.reverses(row)]
    priors = [*filter(check.reverses, others), *(row for row in powers if row.part == "prior")]
    if priors:
        yield Finding("reversed", details={"rows": priors})
    if stated is None and (clear := [row for row in others if check.decision(row) is not None]):
        yield Finding("decided elsewhere", details={"rows": clear})
    if tipped := nearest_first(check.tipping_points):
        yield Finding("tips", details={"points": tipped})
    frames = list(filter(check.reverses, check.strengths))
    frames.sort(key=lambda frame: round(abs(math.log(frame.strength)), 9))
    if further := [*frames[:1], *(row for row in powers if row.part == "likelihood")]:
        yield Finding("reversed further", details={"rows": further, "also": tipped or priors})
    if check.cut_short:
        yield Finding("cut short")
    if stated is None:
        return
    if same := [row for row in others if check.decision(row) == stated]:
        yield Finding("unchanged", details={"rows": same})
    undecided = [row for row in others if check.decision(row) is None]
    if close := [row for row in undecided if not math.isnan(row.claim_probability)]:
        yield Finding("too close", details={"rows": close})
    if unsound := [row for row in undecided if row.trouble]:
        yield Finding("unsound refits", details={"rows": unsound})


def nearest_first(points: tuple[TippingPoint, ...]) -> list[TippingPoint]:
    """Those that tip, without any that lies beyond another in the same direction."""
    nearest: dict[tuple[str, str, bool], TippingPoint] = {}
    tipped = [point for point in points if point.accepted_above is not None]
    for point in sorted(tipped, key=lambda point: abs(point.value - point.stated)):
        nearest.setdefault((point.variable, point.quantity, point.value > point.stated), point)
    return sorted(nearest.values(), key=_remoteness)


def _remoteness(point: TippingPoint) -> float:
    if not math.isnan(point.distance):
        return round(point.distance, 6)
    return abs(point.value - point.stated) / (abs(point.value) + abs(point.stated) or 1)
