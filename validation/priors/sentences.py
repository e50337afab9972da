"""The findings of a prior check as sentences that could go into a paper."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from validation.exact.marginals import MarginalSummary
from validation.exact.posterior import chance
from validation.priors.alternatives import Answer
from validation.priors.conflict import LEVEL, Borrowing
from validation.priors.tipping import TippingPoint
from validation.text.wording import number

if TYPE_CHECKING:
    from validation.priors.result import PriorCheck

#: A type I error this many times the threshold's own leads the report.
_INFLATED = 2
_MOST_NAMED = 6


def opening(check: PriorCheck) -> list[str]:
    """A few sentences for a paper. What would undermine the conclusion comes before it."""
    pooled = [*warnings(check), conclusion(check), *sensitivity(check)]
    if check.effective_sample_size_method:
        pooled.append(worth(check))
    if check.conflict.checks and not any(conflicts(check)):
        rows = "the pooled data" if check.groups else "the data"
        pooled.append(
            f"The check for conflict between the prior and {rows} found none ({conflict_p(check)})."
        )
    if check.mcmc:
        pooled.append(f"PyMC cross-check: {check.mcmc.headline}")
    elif "mcmc" in check.unanswered:
        pooled.append(f"The PyMC cross-check gave no verdict: {check.unanswered['mcmc']}.")
    if not check.groups:
        return pooled
    return [*groups(check), "The rest is about all groups pooled.", *pooled]


def warnings(check: PriorCheck) -> Iterator[str]:
    yield from conflicts(check)
    rule, nominal = check.decision_rule, 1 - check.threshold
    if rule and rule.type_one_error - 2 * rule.type_one_error_mcse > _INFLATED * nominal:
        yield (
            f"With this prior, accepting {check.claim} at a probability of {check.threshold} has a "
            f"type I error {of_chance(rule.type_one_error)}, where that threshold suggests "
            f"{nominal:.4g}."
        )
    yield from reversal(check)


def reversal(check: PriorCheck) -> Iterator[str]:
    if reversed_by := _reversing_priors(check):
        yield (
            f"The decision is reversed under other priors: {listed(reversed_by)}. Under the stated "
            f"prior, {check.claim} is {_decided(check, check.claim_probability)} "
            f"(P {_is(check.claim_probability, check.threshold)})."
        )


def _decided(check: PriorCheck, probability: float) -> str:
    return "accepted" if check.accepts(probability) else "not accepted"


def _with_p(check: PriorCheck, name: str, probability: float) -> str:
    return f"{name} (P {_is(probability, check.threshold)})"


def _reversing_powers(check: PriorCheck, part: str) -> list[str]:
    rows = [
        s for s in check.power_scaling if s.part == part and check.reverses(s.claim_probability)
    ]
    whose = "the stated prior" if part == "prior" else "the likelihood"
    return [_with_p(check, f"{whose} to the power {s.power:g}", s.claim_probability) for s in rows]


def _reversing_priors(check: PriorCheck) -> list[str]:
    rows = [a for a in check.alternatives if check.reverses(a.claim_probability)]
    named = [_with_p(check, a.name, a.claim_probability) for a in rows]
    return named + _reversing_powers(check, "prior")


def sensitivity(check: PriorCheck) -> Iterator[str]:
    """What the tables of other priors show, besides the reversals that lead the report."""
    if not check.claim.stated:
        return
    if tipped := [point for point in check.tipping_points if point.prior_call]:
        nearest = min(tipped, key=lambda point: round(point.distance, 6))
        yield f"The nearest prior found that tips the decision {tipping(check, nearest)}."
    changes = _reversing_powers(check, "likelihood")
    frames = [frame for frame in check.strengths if check.reverses(frame.claim_probability)]
    if frames:
        frame = min(frames, key=lambda frame: round(abs(math.log(frame.strength)), 9))
        name = f"the prior at {frame.strength:g} times its strength"
        changes.insert(0, _with_p(check, name, frame.claim_probability))
    if changes:
        also = "also " if tipped or _reversing_priors(check) else ""
        yield f"The decision is {also}reversed by {listed(changes)}."
    others = [a for a in check.alternatives[1:] if a.prior_call != check.prior_call]
    if same := [a.name for a in others if not check.reverses(a.claim_probability)]:
        yield f"The decision is unchanged under these priors: {listed(same)}."


def tipping(check: PriorCheck, point: TippingPoint) -> str:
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


def groups(check: PriorCheck) -> Iterator[str]:
    """Each group's answer, how the groups differ, and what undermines either."""
    label, rows = check.named(check.claim.label), check.group_checks
    for row in rows if len(rows) <= _MOST_NAMED else ():
        own = check.groups[row.name]
        text = f"In group {row.name} ({check.amount(own.n)}), {_estimate(label, row)}"
        if check.claim.stated:
            text += f", and {check.claim} is {_decided(check, row.claim_probability)}"
            text += f" (P {_is(row.claim_probability, check.threshold)})"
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
    yield from group_warnings(check)


def group_warnings(check: PriorCheck) -> Iterator[str]:
    level, rows = check.group_level, check.group_checks
    if found := [g for g in rows if g.conflict_p_value < level]:
        named = [f"{g.name} (p {_is(g.conflict_p_value, level)})" for g in found]
        yield f"The prior and the data conflict in group {listed(named)}."
    for row in rows:
        if row.borrowing and row.borrowing.conflict_p_value < level and row not in found:
            yield f"In group {row.name}, {_absorbed(row.borrowing, level)}"
    for row in rows:
        own = check.accepts(row.claim_probability)
        if others := [
            _with_p(check, k, p) for k, p in row.under.items() if check.accepts(p) != own
        ]:
            yield f"In group {row.name}, the decision is reversed under: {listed(others)}."


def _absorbed(borrowing: Borrowing, level: float) -> str:
    return (
        "the prior's vague part absorbed a conflict: the data contradict its informative part "
        f"(prior predictive p {_is(borrowing.conflict_p_value, level)}), {_moved(borrowing)}."
    )


def _moved(borrowing: Borrowing) -> str:
    verb = "fell" if borrowing.weight_after < borrowing.weight_before else "rose"
    after = borrowing.weight_after
    return (
        f"whose weight {verb} from {number(borrowing.weight_before, digits=3)} to "
        f"{number(after, digits=2) if after > 1e-12 else 'below 1e-12'}"
    )


def conflicts(check: PriorCheck) -> Iterator[str]:
    if check.conflict.found:
        worst = min(check.conflict.checks, key=lambda each: each.p_value)
        earlier = [c.statistic for c in check.conflict.checks[: check.conflict.checks.index(worst)]]
        given = (
            f", given the {listed(earlier) if len(earlier) < 3 else 'other estimates'},"
            if earlier
            else ""
        )
        seen = number(worst.observed, (worst.predicted[1] - worst.predicted[0]) / 4)
        text = (
            f"The prior and the data conflict ({conflict_p(check)}): the observed "
            f"{worst.statistic} is {seen}, where the prior's 95% prediction{given} is "
            f"{span(worst.predicted)}."
        )
        if worst.predicted[0] <= worst.observed <= worst.predicted[1]:
            text += " It lies within that range, but where the prior's predictions are sparse."
        yield text
    elif check.borrowing and check.borrowing.conflict_p_value < LEVEL:
        yield "T" + _absorbed(check.borrowing, LEVEL)[1:]


def figure(value: float, scale: float | None = None) -> str:
    """A quantile, which exists even where it is too large to hold."""
    if abs(value) < 1e300:
        return number(value, scale)
    return "below -1e300" if value < 0 else "above 1e300"


def span(ends: Sequence[float]) -> str:
    return " to ".join(figure(end, (ends[1] - ends[0]) / 2) for end in ends)


def _estimate(label: str, after: Answer | MarginalSummary) -> str:
    middle, value = ("mean", after.mean) if math.isfinite(after.mean) else ("median", after.median)
    shown = figure(value, (after.interval[1] - after.interval[0]) / 4)
    return (
        f"the posterior {middle} of {label} is {shown} "
        f"(95% credible interval {span(after.interval)})"
    )


def conclusion(check: PriorCheck) -> str:
    estimate = _estimate(check.named(check.claim.label), check.posterior[check.claim.label])
    text = (
        f"After {check.amount(check.n)}{', all groups pooled' if check.groups else ''}, {estimate}."
    )
    if not check.claim.stated:
        return text
    reaches = "reaches" if check.claim_probability >= check.threshold else "falls short of"
    return (
        f"{text} The probability that {check.claim} is "
        f"{chance(check.claim_probability, check.threshold)}, which {reaches} the threshold of "
        f"{check.threshold}."
    )


def worth(check: PriorCheck) -> str:
    size, data = (
        check.amount(float(f"{n:.12g}")) for n in (check.effective_sample_size, check.data_size)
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


def conflict_p(check: PriorCheck) -> str:
    return (
        f"{'approximate ' if check.conflict.caveat else ''}prior predictive p "
        f"{_is(check.conflict.p_value, LEVEL)}"
    )


def listed(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


def _is(probability: float, cut: float = 0.0) -> str:
    text = chance(probability, cut)
    return text.replace("below", "<").replace("above", ">") if " " in text else f"= {text}"


def of_chance(probability: float) -> str:
    return _is(probability).replace("=", "of").replace("<", "below").replace(">", "above")
