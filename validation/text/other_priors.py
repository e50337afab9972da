"""The fifth section of a prior check: the answer under other priors."""

import math
from collections.abc import Iterator, Sequence

from validation.core.analysis import Answers
from validation.core.prior_answers import CONFLICT_LEVEL, Alternative, Answer, TippingPoint
from validation.text import decisions, priors
from validation.text.amounts import chance, moments, percentage, short_call, some, with_error
from validation.text.blocks import Block, TextTable
from validation.text.wording import counted, number

_MOST_ROWS = 20
_MOST_SENTENCES = 5


def blocks(check: Answers) -> Iterator[Block]:
    label = check.named(check.claim.label)
    kinds = [kind for kind in priors.OTHER_PRIORS if kind != "tips"]
    yield from priors.said(check, "reversed", *kinds, *priors.GAPS)
    for point in tipping_points(check)[:_MOST_SENTENCES]:
        yield f"Tipping point: {decisions.tipping(check, point)}."
    if shown := alternatives_shown(check):
        caption = f"Posterior of {label} under each prior"
        if len(shown) < len(check.alternatives):
            caption += f": the {len(shown)} of {len(check.alternatives):,} that matter most"
        yield answers_table(check, "prior", shown, caption, CONFLICT_LEVEL)
        rows = [[row.name, row.meaning, _definition(row)] for row in shown]
        yield TextTable(["prior", "meaning", "definition"], rows, "The priors tried")
    yield from _in_groups(check)
    yield from _tipping_table(check)
    yield from _power_scaling(check)
    if check.fit:
        yield (
            f"This took {counted(check.refits, 'refit')}. Other answers reweight draws, which is "
            "done only while enough of them keep their weight. A figure after ± is a Monte Carlo "
            "standard error."
        )


def _definition(row: Alternative) -> str:
    return short_call(row.prior_call, 12 if row.kind in ("stated", "given") else 7)


def tipping_points(check: Answers) -> list[TippingPoint]:
    """The nearest first."""
    found = (finding.details["points"] for finding in check.findings if finding.kind == "tips")
    return next(found, [])


def alternatives_shown(check: Answers, most: int = _MOST_ROWS) -> list[Alternative]:
    """The user's own, those that change the decision, and those that move the answer furthest."""
    rows = check.alternatives
    if len(rows) <= most:
        return list(rows)
    stated = rows[0]

    def rank(place: int) -> tuple[bool, bool, bool, float]:
        row = rows[place]
        moved = abs(row.median - stated.median) + abs(row.sd - stated.sd)
        doubtful = check.decision(row) != check.decision()
        return row.variable is None, check.reverses(row), doubtful, moved if moved > 0 else 0.0

    return [rows[i] for i in sorted(sorted(range(len(rows)), key=rank, reverse=True)[:most])]


def answer_cells(check: Answers, answer: Answer) -> dict[str, str]:
    mean, sd, ends = moments(answer.mean, answer.sd, answer.interval, sampled=bool(check.fit))
    if answer.mean_error > 0:
        mean = with_error(answer.mean, answer.mean_error)
    cells = {"mean": mean, "sd": sd, f"{percentage(check.level)} equal-tailed": ends}
    if check.claim.stated:
        cells[decisions.measure_name(check)] = decisions.measure(check, answer)
    if check.criteria:
        cells["all criteria"] = "met" if check.decision(answer) else "not met"
    return dict.fromkeys(cells, "none") if answer.trouble else cells


def answers_table(
    check: Answers, kind: str, answers: Sequence[Alternative], caption: str, level: float
) -> TextTable:
    header = [kind, *answer_cells(check, answers[0])]
    rows = [[answer.name, *answer_cells(check, answer).values()] for answer in answers]
    if check.fit:
        header.append("found by")
        for row, answer in zip(rows, answers, strict=True):
            row.append(f"a failed fit ({answer.trouble.kind})" if answer.trouble else answer.method)
    if not all(math.isnan(answer.conflict_p_value) for answer in answers):
        header.append("conflict p")
        for row, answer in zip(rows, answers, strict=True):
            row.append(_chance_or_none(answer.conflict_p_value, level))
    return TextTable(header, rows, caption)


def _chance_or_none(probability: float, cut: float) -> str:
    return "none" if math.isnan(probability) else chance(probability, cut)


def _in_groups(check: Answers) -> Iterator[Block]:
    names = list(dict.fromkeys(name for group in check.group_checks for name in group.under))
    rows = []
    for group in check.group_checks:
        each = [group.claim_probability, *(group.under.get(name, math.nan) for name in names)]
        rows.append([group.name, *(_chance_or_none(p, check.threshold) for p in each)])
    if names:
        yield TextTable(["group", "stated", *names], rows, f"P({check.claim}) in each group")


def _tipping_table(check: Answers) -> Iterator[Block]:
    points = list(check.tipping_points)
    if len(points) > _MOST_ROWS:
        idle = [point for point in points if point.accepted_above is None]
        points = tipping_points(check)[:_MOST_ROWS]
        names = [f"the {point.quantity} for {point.variable}" for point in idle]
        if names:
            short = [name for name, point in zip(names, idle, strict=True) if point.undecided]
            note = f"; the search stopped short for {some(short, 4)}" if short else ""
            yield f"No tipping point was found in the range searched of {some(names, 4)}{note}."
    if not points:
        return
    goal = "1" if check.claim.differs else check.threshold
    measure = "the Bayes factor" if check.claim.differs else decisions.measure_name(check)
    caption = f"Tipping points: each change alone brings {measure} to {goal}"
    if check.criteria:
        caption = "Tipping points: each change alone changes whether all criteria are met"
    header = ["quantity", "stated", "tips at", f"claim {decisions.decided(check, True)}"]
    yield TextTable(header, [_tipping_row(check, point) for point in points], caption)
    for point in {point.variable: point for point in points if point.against}.values():
        whose = decisions.prior_of(check, point.variable)
        yield f"The rest of the weight in {whose} is on {short_call(point.against or '', 7)}."


def _tipping_row(check: Answers, point: TippingPoint) -> list[str]:
    quantity = decisions.hyperparameter(check, point.variable, point.quantity)
    quantity = (
        quantity.removeprefix("the ").replace("prior's", "prior").removesuffix(" of the prior")
    )
    low, high = (number(end, abs(end - point.stated), digits=3) for end in point.searched)
    gaps = [f"undecided {side} {low if side == 'below' else high}" for side in point.undecided]
    if point.accepted_above is not None:
        side = "above it" if point.accepted_above else "below it"
        return [quantity, *decisions.tipping_values(point), "; ".join([side, *gaps])]
    always = {True: "always", False: "never", None: "too close to call"}[check.decision()]
    if low == high:
        return [quantity, number(point.stated), "undecided", "undecided"]
    where = "; ".join([f"nowhere from {low} to {high}", *gaps])
    return [quantity, number(point.stated), where, f"{always} in that range" if gaps else always]


def _power_scaling(check: Answers) -> Iterator[Block]:
    header = ["scaled", "power", "mean", "sd", "shift in posterior sds"]
    if check.claim.has_probability:
        header.append(f"P({check.claim})")
    rows = []
    for row in check.power_scaling:
        cells = [row.part, f"{row.power:g}", number(row.mean, row.sd), number(row.sd)]
        cells.append(number(row.shift, digits=3))
        if check.claim.has_probability:
            proper = not math.isnan(row.claim_probability)
            cells.append(decisions.measure(check, row) if proper else "no proper posterior")
        rows.append(cells)
    if rows:
        label = check.named(check.claim.label)
        caption = f"Posterior of {label} with the prior or the likelihood raised to a power"
        yield TextTable(header, rows, caption)
