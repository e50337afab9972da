"""The findings of a prior check as sentences that could go into a paper."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from validation.posterior import chance, moments
from validation.priors.conflict import LEVEL
from validation.wording import interval, number

if TYPE_CHECKING:
    from validation.priors.result import PriorCheck


def opening(check: PriorCheck) -> list[str]:
    """A few sentences for a paper. A conflict comes first, since it undermines the rest."""
    said = [*conflicts(check), conclusion(check)]
    if check.effective_sample_size_method:
        said.append(worth(check))
    if check.conflict.checks and not check.conflict.found:
        rows = "the pooled data" if check.groups else "the data"
        said.append(
            f"The check for conflict between the prior and {rows} found none ({conflict_p(check)})."
        )
    if check.claim.stated and len(check.alternatives) > 1:
        said.append(agreement(check))
    if check.mcmc:
        said.append(f"PyMC cross-check: {check.mcmc.headline}")
    return said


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
        inside = worst.predicted[0] <= worst.observed <= worst.predicted[1]
        gap = " It lies within that range, but where the prior's predictions are sparse." * inside
        yield (
            f"The prior and the data conflict ({conflict_p(check)}): the observed "
            f"{worst.statistic} is {seen}, where the prior's 95% prediction{given} is "
            f"{interval(worst.predicted)}.{gap}"
        )
    level = check.group_level
    if groups := [g for g in check.group_checks if g.conflict_p_value < level]:
        named = [f"{g.name} (p {_is(g.conflict_p_value, level)})" for g in groups]
        yield f"The prior and the data conflict in group {listed(named)}."


def conclusion(check: PriorCheck) -> str:
    after = check.posterior[check.claim.label]
    middle, value = ("mean", after.mean) if math.isfinite(after.mean) else ("median", after.median)
    text = (
        f"After {check.amount(check.n)}{', all groups pooled' if check.groups else ''}, the "
        f"posterior {middle} of "
        f"{check.named(check.claim.label)} is {moments(value, after.sd, after.interval)[0]} "
        f"(95% credible interval {interval(after.interval)})."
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
    size = check.amount(float(f"{check.effective_sample_size:.12g}"))
    weight = (
        f", and has {100 * check.prior_weight:.3g}% of the weight in the posterior"
        if math.isfinite(check.prior_weight)
        else ""
    )
    return (
        f"The prior is worth {size} (by {check.effective_sample_size_method}) beside the data's "
        f"{check.amount(check.n)}{weight}."
    )


def agreement(check: PriorCheck) -> str:
    accepted, others = check.claim_probability >= check.threshold, check.alternatives[1:]
    differ = [
        f"{a.name} (P {_is(a.claim_probability, check.threshold)})"
        for a in others
        if (a.claim_probability >= check.threshold) != accepted
    ]
    if differ:
        return f"The decision is reversed under other priors: {listed(differ)}."
    return (
        "The decision is the same under every other prior tried: "
        f"{listed([a.name for a in others])}."
    )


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
