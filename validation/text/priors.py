"""The findings of a prior check as sentences that could go into a paper."""

import math
from collections.abc import Callable, Iterator
from functools import partial

from validation.core.analysis import Answers
from validation.core.findings import Finding
from validation.core.prior_answers import (
    CONFLICT_LEVEL,
    Alternative,
    Answer,
    Borrowing,
    Conflict,
    Scaled,
    Strength,
    TippingPoint,
)
from validation.core.summaries import MarginalSummary
from validation.text.amounts import amount, chance, chance_is, figure, listed, of_chance, span
from validation.text.findings import word
from validation.text.wording import number

#: The kinds of finding that undermine the conclusion, and so come before it.
IN_GROUPS = ("conflict in groups", "absorbed in group", "reversed in group")
WARNINGS = ("conflict", "absorbed", "type I error", "reversed")
SENSITIVITY = ("tips", "reversed further", "unchanged")
_MOST_NAMED = 6


def opening(check: Answers) -> list[str]:
    pooled = [*said(check, *WARNINGS), conclusion(check), *said(check, *SENSITIVITY)]
    if check.effective_sample_size_method:
        pooled.append(worth(check))
    pooled += said(check, "no conflict")
    if not check.groups:
        return pooled
    return [
        *groups(check),
        *said(check, *IN_GROUPS),
        "The rest is about all groups pooled.",
        *pooled,
    ]


def said(check: Answers, *kinds: str) -> list[str]:
    """The findings of these kinds, in words."""
    phrases = {kind: partial(phrase, check) for kind, phrase in PHRASES.items()}
    return [word(finding, phrases) for finding in check.findings if finding.kind in kinds]


def _type_one_error(check: Answers, finding: Finding) -> str:
    return (
        f"With this prior, accepting {check.claim} at a probability of {check.threshold} has a "
        f"type I error {of_chance(finding.size or 0)}, where that threshold suggests "
        f"{1 - check.threshold:.4g}."
    )


def _decided(check: Answers, probability: float) -> str:
    return "accepted" if check.accepts(probability) else "not accepted"


def _with_p(check: Answers, name: str, probability: float) -> str:
    return f"{name} (P {chance_is(probability, check.threshold)})"


def _name(row: Alternative | Strength | Scaled) -> str:
    if isinstance(row, Alternative):
        return row.name
    if isinstance(row, Strength):
        return f"the prior at {row.strength:g} times its strength"
    return f"the {'stated prior' if row.part == 'prior' else row.part} to the power {row.power:g}"


def _rows(check: Answers, finding: Finding) -> str:
    return listed([_with_p(check, _name(r), r.claim_probability) for r in finding.details["rows"]])


def _reversed(check: Answers, finding: Finding) -> str:
    stated = _with_p(check, _decided(check, check.claim_probability), check.claim_probability)
    return (
        f"The decision is reversed under other priors: {_rows(check, finding)}. Under the stated "
        f"prior, {check.claim} is {stated}."
    )


def _reversed_further(check: Answers, finding: Finding) -> str:
    also = "also " if finding.details["also"] else ""
    return f"The decision is {also}reversed by {_rows(check, finding)}."


def _unchanged(check: Answers, finding: Finding) -> str:
    names = [row.name for row in finding.details["rows"]]
    return f"The decision is unchanged under these priors: {listed(names)}."


def _tips(check: Answers, finding: Finding) -> str:
    nearest = tipping(check, finding.details["point"])
    return f"The nearest prior found that tips the decision {nearest}."


def _conflict_in_groups(check: Answers, finding: Finding) -> str:
    rows = finding.details["rows"]
    named = [f"{g.name} (p {chance_is(g.conflict_p_value, check.group_level)})" for g in rows]
    return f"The prior and the data conflict in group {listed(named)}."


def _reversed_in_group(check: Answers, finding: Finding) -> str:
    others = [_with_p(check, name, p) for name, p in finding.details["under"].items()]
    return f"In group {finding.label}, the decision is reversed under: {listed(others)}."


def _absorbed(check: Answers, finding: Finding) -> str:
    borrowing = finding.details["borrowing"]
    start, level = "The", CONFLICT_LEVEL
    if finding.label is not None:
        start, level = f"In group {finding.label}, the", check.group_level
    return (
        f"{start} prior's vague part absorbed a conflict: the data contradict its informative part "
        f"(prior predictive p {chance_is(borrowing.conflict_p_value, level)}), {_moved(borrowing)}."
    )


def _conflict(check: Answers, finding: Finding) -> str:
    conflict = finding.details["conflict"]
    worst = min(conflict.checks, key=lambda each: each.p_value)
    earlier = [each.statistic for each in conflict.checks[: conflict.checks.index(worst)]]
    given = ""
    if earlier:
        given = f", given the {listed(earlier) if len(earlier) < 3 else 'other estimates'},"
    seen = number(worst.observed, (worst.predicted[1] - worst.predicted[0]) / 4)
    text = (
        f"The prior and the data conflict ({conflict_p(conflict)}): the observed {worst.statistic} "
        f"is {seen}, where the prior's 95% prediction{given} is {span(worst.predicted)}."
    )
    if worst.predicted[0] <= worst.observed <= worst.predicted[1]:
        text += " It lies within that range, but where the prior's predictions are sparse."
    return text


def _no_conflict(check: Answers, finding: Finding) -> str:
    rows, p = "the pooled data" if check.groups else "the data", conflict_p(check.conflict)
    return f"The check for conflict between the prior and {rows} found none ({p})."


def conflict_p(conflict: Conflict) -> str:
    kind = "approximate prior predictive" if conflict.caveat else "prior predictive"
    return f"{kind} p {chance_is(conflict.p_value, CONFLICT_LEVEL)}"


def tipping(check: Answers, point: TippingPoint) -> str:
    """What sets a tipping prior apart, as the end of a sentence."""
    stated, value = tipping_values(point)
    if point.quantity == "weight":
        return f"has a weight of {value} on the informative part, in place of {stated}"
    if point.quantity == "strength":
        return f"has {value} times the stated strength"
    article = "an" if point.quantity == "sd" else "a"
    return f"has {article} {point.quantity} of {value} in place of {stated}"


def tipping_values(point: TippingPoint) -> tuple[str, str]:
    """The stated value and the tipping one, with the digits that tell them apart."""
    if point.vague_weight < 1e-6:
        rest = f"1 − {point.vague_weight:.2g}" if point.vague_weight > 1e-300 else "just under 1"
        return number(point.stated), rest
    scale = abs(point.value - point.stated)
    return number(point.stated, scale), number(point.value, scale)


def groups(check: Answers) -> Iterator[str]:
    """Each group's answer, how the groups differ, and what undermines either."""
    label, rows = check.named(check.claim.label), check.group_checks
    for row in rows if len(rows) <= _MOST_NAMED else ():
        own = check.groups[row.name]
        text = f"In group {row.name} ({amount(own.n, check.unit)}), {_estimate(label, row)}"
        if check.claim.stated:
            text += f", and {check.claim} is {_decided(check, row.claim_probability)}"
            text += f" (P {chance_is(row.claim_probability, check.threshold)})"
        yield f"{text}."
    if len(rows) > _MOST_NAMED:
        ranked = sorted(rows, key=lambda row: row.median)
        yield (
            f"Over {len(rows)} groups, the posterior median of {label} runs from "
            f"{figure(ranked[0].median)} ({ranked[0].name}) to {figure(ranked[-1].median)} "
            f"({ranked[-1].name})."
        )
        if check.claim.stated:
            accepted = [row.name for row in rows if check.accepts(row.claim_probability)]
            which = f"{len(accepted)} of them: {listed(accepted)}" if accepted else "none of them"
            yield f"The claim {check.claim} is accepted in {which}."
    for gap in check.differences if len(check.differences) <= 3 else ():
        yield (
            f"The probability that {label} is higher in {gap.first} than in {gap.second} is "
            f"{chance(gap.probability_above_zero)} (95% credible interval for the difference "
            f"{span(gap.interval)})."
        )


def _moved(borrowing: Borrowing) -> str:
    verb = "fell" if borrowing.weight_after < borrowing.weight_before else "rose"
    after = borrowing.weight_after
    return (
        f"whose weight {verb} from {number(borrowing.weight_before, digits=3)} to "
        f"{number(after, digits=2) if after > 1e-12 else 'below 1e-12'}"
    )


def _estimate(label: str, after: Answer | MarginalSummary) -> str:
    middle, value = ("mean", after.mean) if math.isfinite(after.mean) else ("median", after.median)
    shown = figure(value, (after.interval[1] - after.interval[0]) / 4)
    return (
        f"the posterior {middle} of {label} is {shown} "
        f"(95% credible interval {span(after.interval)})"
    )


def conclusion(check: Answers) -> str:
    estimate = _estimate(check.named(check.claim.label), check.posterior[check.claim.label])
    pooled = ", all groups pooled" if check.groups else ""
    text = f"After {amount(check.n, check.unit)}{pooled}, {estimate}."
    if not check.claim.stated:
        return text
    reaches = "reaches" if check.claim_probability >= check.threshold else "falls short of"
    return (
        f"{text} The probability that {check.claim} is "
        f"{chance(check.claim_probability, check.threshold)}, which {reaches} the threshold of "
        f"{check.threshold}."
    )


def worth(check: Answers) -> str:
    size, data = (
        amount(float(f"{n:.12g}"), check.unit)
        for n in (check.effective_sample_size, check.data_size)
    )
    beside = f"the data's {data}"
    if not math.isclose(check.data_size, check.n):
        beside = f"data that are worth {data} of the same kind"
    text = f"The prior is worth {size} (by {check.effective_sample_size_method}) beside {beside}"
    if math.isfinite(check.prior_weight):
        text += f", and has {100 * check.prior_weight:.3g}% of the weight in the posterior"
    if check.borrowing:
        text += ". That worth is before the data, and comes from the informative part, " + _moved(
            check.borrowing
        )
    return f"{text}."


PHRASES: dict[str, Callable[[Answers, Finding], str]] = {
    "conflict in groups": _conflict_in_groups,
    "absorbed in group": _absorbed,
    "reversed in group": _reversed_in_group,
    "conflict": _conflict,
    "absorbed": _absorbed,
    "no conflict": _no_conflict,
    "type I error": _type_one_error,
    "reversed": _reversed,
    "tips": _tips,
    "reversed further": _reversed_further,
    "unchanged": _unchanged,
}
