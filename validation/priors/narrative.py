"""A prior check in words and tables, for the terminal and the report alike."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from validation import wording
from validation.marginals import SUMMARY_HEADER
from validation.posterior import Table, chance, moments
from validation.priors.alternatives import ROBUST_WEIGHT, Alternative, Answer
from validation.priors.conflict import LEVEL
from validation.priors.prediction import Prediction
from validation.priors.tipping import TippingPoint
from validation.wording import interval, number

if TYPE_CHECKING:
    from validation.priors.result import PriorCheck


class Code(str):
    """A constructor call."""

    is_code = True


type Block = str | Table


class Section(NamedTuple):
    key: str
    title: str
    blocks: list[Block]


def opening(check: PriorCheck) -> list[str]:
    """A few sentences for a paper. A conflict comes first, since it undermines the rest."""
    sentences = [*conflicts(check), _conclusion(check)]
    if check.effective_sample_size_method:
        sentences.append(_size(check))
    if check.conflict.checks and not check.conflict.found:
        rows = "the pooled data" if check.groups else "the data"
        sentences.append(
            f"The check for conflict between the prior and {rows} found none ({_p(check)})."
        )
    if check.claim.stated and len(check.alternatives) > 1:
        sentences.append(_agreement(check))
    if check.mcmc:
        sentences.append(f"PyMC cross-check: {check.mcmc.headline}")
    return sentences


def sections(check: PriorCheck) -> list[Section]:
    return [
        Section("assumed", "What did I assume?", list(_assumed(check))),
        Section("concluded", "What do I conclude?", list(_concluded(check))),
        Section("worth", "How much is the prior worth?", list(_worth(check))),
        Section("conflict", "Do prior and data conflict?", list(_conflict(check))),
        Section("others", "Would another prior change my answer?", list(_others(check))),
        Section("helps", "When does this prior help?", list(_helps(check))),
    ]


def _why_not(check: PriorCheck, **subjects: str) -> Iterator[str]:
    """One sentence for each reason, however many answers it rules out."""
    by_reason: dict[str, list[str]] = {}
    for key, subject in subjects.items():
        if key in check.unanswered:
            by_reason.setdefault(check.unanswered[key], []).append(subject)
    for reason, missing in by_reason.items():
        yield f"No {_listed(missing, 'or')}: {reason}."


def _listed(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


def _is(probability: float) -> str:
    text = chance(probability)
    return text.replace("below", "<").replace("above", ">") if " " in text else f"= {text}"


def _p(check: PriorCheck) -> str:
    return (
        f"{'approximate ' if check.conflict.caveat else ''}prior predictive p "
        f"{_is(check.conflict.p_value)}"
    )


def conflicts(check: PriorCheck) -> Iterator[str]:
    if check.conflict.found:
        worst = min(check.conflict.checks, key=lambda each: each.p_value)
        earlier = [c.statistic for c in check.conflict.checks[: check.conflict.checks.index(worst)]]
        given = (
            f", given the {_listed(earlier) if len(earlier) < 3 else 'other estimates'},"
            if earlier
            else ""
        )
        seen = number(worst.observed, (worst.predicted[1] - worst.predicted[0]) / 4)
        yield (
            f"The prior and the data conflict ({_p(check)}): the observed {worst.statistic} is "
            f"{seen}, "
            f"where the prior's 95% prediction{given} is {interval(worst.predicted)}."
        )
    # The groups share the level, or with enough of them one would always seem to conflict.
    count = len(check.group_checks)
    if groups := [g for g in check.group_checks if g.conflict_p_value < LEVEL / count]:
        named = [f"{g.name} (p {_is(g.conflict_p_value)})" for g in groups]
        yield f"The prior and the data conflict in group {_listed(named)}."


def _conclusion(check: PriorCheck) -> str:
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
        f"{text} The probability that {check.claim} is {chance(check.claim_probability)}, which "
        f"{reaches} the threshold of {check.threshold:g}."
    )


def _size(check: PriorCheck) -> str:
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


def _agreement(check: PriorCheck) -> str:
    accepted, others = check.claim_probability >= check.threshold, check.alternatives[1:]
    differ = [
        f"{a.name} (P {_is(a.claim_probability)})"
        for a in others
        if (a.claim_probability >= check.threshold) != accepted
    ]
    if differ:
        return f"The decision is reversed under other priors: {_listed(differ)}."
    return (
        "The decision is the same under every other prior tried: "
        f"{_listed([a.name for a in others])}."
    )


def _predicted(who: str, prediction: Prediction) -> str:
    given = [
        f"{key} = {np.round(value, 6).tolist()}".removesuffix(".0")
        for key, value in prediction.design.items()
    ]
    mean, sd, ends = moments(prediction.mean, prediction.sd, prediction.interval)
    return (
        f"For a new observation{' with ' + _listed(given) if given else ''}, the {who}'s 95% "
        f"prediction is {ends} (mean {mean}, sd {sd})."
    )


def _assumed(check: PriorCheck) -> Iterator[Block]:
    yield Code(check.prior_call)
    if check.prior:
        before = check.prior[check.claim.label]
        yield (
            f"Before the data, {check.named(check.claim.label)} was as likely to lie below "
            f"{moments(before.median, before.sd, before.interval)[0]} as above, and 95% sure to "
            f"lie in {interval(before.interval)}."
            + (
                f" The prior already gives {check.claim} a probability "
                f"{_of(check.prior_claim_probability)}."
                if check.claim.stated
                else ""
            )
        )
        rows = [
            [check.named(label), *each.cells(), number(each.sd * each.sd)]
            for label, each in check.prior.items()
        ]
        yield Table(["parameter", *SUMMARY_HEADER, "variance"], rows, "Prior")
    if check.prior_prediction:
        yield _predicted("prior", check.prior_prediction)
    yield from _why_not(check, prior="summary", prior_prediction="prediction")


def _of(probability: float) -> str:
    return _is(probability).replace("=", "of").replace("<", "below").replace(">", "above")


def _concluded(check: PriorCheck) -> Iterator[Block]:
    yield Code(check.calls())
    yield _conclusion(check)
    yield _predicted("posterior", check.prediction)
    yield from check.tables()
    if check.group_checks:
        yield _answers(check, "group", check.group_checks, "Claim and conflict in each group")


def _worth(check: PriorCheck) -> Iterator[Block]:
    if check.effective_sample_size_method:
        note = check.effective_sample_size_note
        yield _size(check) + (
            f" ELIR is not used: {note}."
            if note
            else " ELIR, the expected local information ratio, is the prior's information "
            "over one observation's."
        )
    if check.mixture_weights:
        rows = [
            [str(i), number(before), number(after)]
            for i, (before, after) in enumerate(check.mixture_weights, 1)
        ]
        yield Table(["component", "prior", "posterior"], rows, "Mixture weights")
    yield from _why_not(check, effective_sample_size="effective sample size", prior_weight="weight")


def _conflict(check: PriorCheck) -> Iterator[Block]:
    conflict = check.conflict
    if conflict.checks:
        yield (
            f"{'Yes' if conflict.found else 'None was found'} ({_p(check)}). This is the prior's "
            "probability "
            f"of data at least as surprising as these; below {LEVEL} is called a conflict."
            + (
                " It allows for the several statistics checked, each given those above it."
                if len(conflict.checks) > 1
                else ""
            )
            + (f" It is approximate: {conflict.caveat}." if conflict.caveat else "")
        )
        rows = [
            [
                c.statistic,
                number(c.observed, (c.predicted[1] - c.predicted[0]) / 4),
                interval(c.predicted),
                chance(c.p_value),
            ]
            for c in conflict.checks
        ]
        yield Table(
            ["statistic", "observed", "95% prior prediction", "p"], rows, "Evans–Moshonov check"
        )
    yield from _why_not(check, conflict="check")


def answer_cells(check: PriorCheck, answer: Answer) -> dict[str, str]:
    cells = dict(
        zip(SUMMARY_HEADER, moments(answer.mean, answer.sd, answer.interval), strict=False)
    )
    return cells | (
        {f"P({check.claim})": chance(answer.claim_probability)} if check.claim.stated else {}
    )


def _answers(check: PriorCheck, kind: str, answers: Sequence[Alternative], caption: str) -> Table:
    rows = [
        [
            a.name,
            *answer_cells(check, a).values(),
            "none" if math.isnan(a.conflict_p_value) else chance(a.conflict_p_value),
        ]
        for a in answers
    ]
    return Table([kind, *answer_cells(check, answers[0]), "conflict p"], rows, caption)


_MEANINGS = {
    "vague": "worth about one observation, or else a tenth of the stated prior",
    "sceptical": "centred on the claim's bound, and worth at least a quarter of the data",
    "robust": f"the stated prior, with {ROBUST_WEIGHT:.0%} on a one-observation component",
}
_QUANTITIES = {
    "weight": "weight on the informative part",
    "strength": "prior strength (stated = 1)",
}


def _others(check: PriorCheck) -> Iterator[Block]:
    label = check.named(check.claim.label)
    if check.claim.stated and len(check.alternatives) > 1:
        yield _agreement(check)
    yield _answers(check, "prior", check.alternatives, f"Posterior of {label} under each prior")
    rows = [[a.name, _MEANINGS.get(a.name, "as given"), a.prior_call] for a in check.alternatives]
    yield Table(["prior", "meaning", "definition"], rows, "The priors tried")
    if check.tipping_points:
        caption = f"Tipping points: each change alone brings P({check.claim}) to {check.threshold}"
        yield Table(
            ["quantity", "stated", "tips at", "claim accepted"],
            [_tipping(check, point) for point in check.tipping_points],
            caption,
        )
    if check.power_scaling:
        header = ["scaled", "power", "mean", "sd", "shift in posterior sds"]
        header += [f"P({check.claim})"] * check.claim.stated
        rows = [
            [
                s.part,
                f"{s.power:g}",
                number(s.mean, s.sd),
                number(s.sd),
                number(s.shift, digits=3),
                chance(s.claim_probability)
                if math.isfinite(s.claim_probability)
                else "no proper posterior",
            ][: len(header)]
            for s in check.power_scaling
        ]
        yield Table(
            header, rows, f"Posterior of {label} with the prior or the likelihood raised to a power"
        )
    yield from _why_not(
        check,
        vague_prior="vague prior",
        sceptical_prior="sceptical prior",
        robust_prior="robust prior",
        tipping_points="tipping points",
        power_scaling="power-scaling",
        strengths="slider",
    )


def _tipping(check: PriorCheck, point: TippingPoint) -> list[str]:
    quantity = _QUANTITIES.get(point.quantity, f"prior {point.quantity}")
    if point.accepted_above is None:
        low, high = (number(end, digits=3) for end in point.searched)
        tips, accepted = (
            f"nowhere from {low} to {high}",
            "always" if check.claim_probability >= check.threshold else "never",
        )
    else:
        scale = abs(point.value - point.stated)
        tips, accepted = (
            number(point.value, scale),
            "above it" if point.accepted_above else "below it",
        )
    return [quantity, number(point.stated), tips, accepted]


def _given(check: PriorCheck, given: str) -> str:
    return f"In repeats of this study ({check.amount(check.n)}{'; ' + given if given else ''})"


def _helps(check: PriorCheck) -> Iterator[Block]:
    label = check.named(check.claim.label)
    if found := check.accuracy:
        wins = found.posterior_mean_wins
        where = (
            f"when the true {label} lies in {wording.region(wins)}"
            if wins
            else f"for no true {label} in {interval(found.searched)}"
        )
        open_ended = any(end in found.searched for ends in wins for end in ends)
        yield (
            f"{_given(check, found.given)}, the posterior mean has a smaller mean squared error "
            f"than the usual estimator {where}."
            + (f" The search covered {interval(found.searched)}." if open_ended else "")
        )
    if rule := check.decision_rule:
        yield (
            f"{_given(check, rule.given)}, accepting {check.claim} when its probability reaches "
            f"{check.threshold:g} "
            f"has a type I error {_of(rule.type_one_error)}."
            + (
                " This is partly simulated, with a fixed seed; its standard error is at most "
                f"{rule.type_one_error_mcse:.2g}."
                if rule.type_one_error_mcse
                else ""
            )
        )
        if not rule.power:
            yield "No true value in the range searched brings the chance of accepting up to 50%."
        points = [(check.claim.bound, rule.type_one_error, rule.type_one_error_mcse)]
        points += [(p.truth, p.power, p.error) for p in rule.power]
        scale = float(np.ptp(rule.curve.x)) / 10
        rows = [
            [number(truth, scale), chance(power) + (f" ± {error:.2g}" if error else "")]
            for truth, power, error in points
        ]
        yield Table(
            [f"true {label}", "chance of accepting the claim"], rows, "Type I error and power"
        )
    yield from _why_not(
        check, accuracy="comparison of mean squared errors", decision_rule="type I error and power"
    )
