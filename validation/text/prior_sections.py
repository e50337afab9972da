"""The six sections of a prior check, for the terminal and the report alike."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from validation.core.analysis import Answers
from validation.core.prior_answers import (
    CONFLICT_LEVEL,
    Alternative,
    Answer,
    Prediction,
    TippingPoint,
)
from validation.text import posteriors, priors
from validation.text.amounts import (
    SUMMARY_HEADER,
    amount,
    chance,
    figure,
    listed,
    moments,
    of_chance,
    span,
    summary_cells,
)
from validation.text.blocks import Block, Code, Section, TextTable
from validation.text.wording import interval, number


def sections(check: Answers) -> list[Section]:
    return [
        Section("assumed", "What did I assume?", list(_assumed(check))),
        Section("concluded", "What do I conclude?", list(_concluded(check))),
        Section("worth", "How much is the prior worth?", list(_worth(check))),
        Section("conflict", "Do prior and data conflict?", list(_conflict(check))),
        Section("others", "Would another prior change my answer?", list(_others(check))),
        Section("helps", "When does this prior help?", list(_helps(check))),
    ]


def _why_not(check: Answers, **subjects: str) -> Iterator[str]:
    """One sentence for each reason, however many answers it rules out."""
    by_reason: dict[str, list[str]] = {}
    for key, subject in subjects.items():
        if key in check.unanswered:
            by_reason.setdefault(check.unanswered[key], []).append(subject)
    for reason, missing in by_reason.items():
        yield f"No {listed(missing, 'or')}: {reason}."


def _predicted(who: str, prediction: Prediction) -> str:
    given = [
        f"{key} = {np.round(value, 6).tolist()}".removesuffix(".0")
        for key, value in prediction.design.items()
    ]
    new = "a new observation" + (f" with {listed(given)}" if given else "")
    text = f"For {new}, the {who}'s 95% prediction is {span(prediction.interval)}"
    mean, sd, _ = moments(prediction.mean, prediction.sd, prediction.interval)
    if math.isfinite(prediction.sd):
        return f"{text} (mean {mean}, sd {sd})."
    return f"{text} (mean {mean})." if math.isfinite(prediction.mean) else f"{text}."


def _assumed(check: Answers) -> Iterator[Block]:
    yield Code(check.prior_call)
    if check.prior:
        before = check.prior[check.claim.label]
        low, high = before.interval
        text = (
            f"Before the data, {check.named(check.claim.label)} had a median of "
            f"{figure(before.median, (high - low) / 4)} and a 95% interval from "
            f"{span(before.interval)}."
        ).replace("of above", "above")
        if check.claim.stated:
            chance_before = of_chance(check.prior_claim_probability)
            text += f" The prior gives {check.claim} a probability {chance_before}."
        yield text
        rows = [
            [check.named(label), *summary_cells(each), number(each.sd * each.sd)]
            for label, each in check.prior.items()
        ]
        yield TextTable(["parameter", *SUMMARY_HEADER, "variance"], rows, "Prior")
    if check.prior_prediction:
        yield _predicted("prior", check.prior_prediction)
    yield from _why_not(check, prior="summary", prior_prediction="prediction")


def _concluded(check: Answers) -> Iterator[Block]:
    yield Code(posteriors.calls(check))
    yield priors.conclusion(check)
    if check.prediction:
        yield _predicted("posterior", check.prediction)
    yield from _why_not(check, prediction="prediction")
    yield from posteriors.tables(check)
    if check.group_checks:
        caption = f"Each group: p below {check.group_level:.3g} is called a conflict"
        yield _answers(check, "group", check.group_checks, caption, check.group_level)


def _worth(check: Answers) -> Iterator[Block]:
    if check.effective_sample_size_method:
        note = check.effective_sample_size_note
        yield priors.worth(check) + (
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
        yield TextTable(["component", "prior", "posterior"], rows, "Mixture weights")
    yield from _why_not(check, effective_sample_size="effective sample size", prior_weight="weight")


def _conflict(check: Answers) -> Iterator[Block]:
    conflict = check.conflict
    if conflict.checks:
        answer = "None was found"
        if conflict.found:
            answer = "Yes"
        elif priors.said(check, "absorbed"):
            answer = "Not with the mixture as a whole"
        yield (
            f"{answer} ({priors.conflict_p(conflict)}). "
            "This is the prior's probability of data at least as surprising as these; "
            f"below {CONFLICT_LEVEL} is called a conflict."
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
                chance(c.p_value, CONFLICT_LEVEL),
            ]
            for c in conflict.checks
        ]
        yield TextTable(
            ["statistic", "observed", "95% prior prediction", "p"], rows, "Evans–Moshonov check"
        )
    yield from priors.said(check, "absorbed")
    yield from _why_not(check, conflict="check", borrowing="check of the informative part")


def answer_cells(check: Answers, answer: Answer) -> dict[str, str]:
    cells = dict(
        zip(SUMMARY_HEADER, moments(answer.mean, answer.sd, answer.interval), strict=False)
    )
    if check.claim.stated:
        cells[f"P({check.claim})"] = chance(answer.claim_probability, check.threshold)
    return cells


def _answers(
    check: Answers, kind: str, answers: Sequence[Alternative], caption: str, level: float
) -> TextTable:
    rows = [
        [
            a.name,
            *answer_cells(check, a).values(),
            "none" if math.isnan(a.conflict_p_value) else chance(a.conflict_p_value, level),
        ]
        for a in answers
    ]
    return TextTable([kind, *answer_cells(check, answers[0]), "conflict p"], rows, caption)


_QUANTITIES = {
    "weight": "weight on the informative part",
    "strength": "prior strength (stated = 1)",
}


def _others(check: Answers) -> Iterator[Block]:
    label = check.named(check.claim.label)
    yield from priors.said(check, "reversed", *priors.SENSITIVITY)
    caption = f"Posterior of {label} under each prior"
    yield _answers(check, "prior", check.alternatives, caption, CONFLICT_LEVEL)
    rows = [[a.name, a.meaning, a.prior_call] for a in check.alternatives]
    yield TextTable(["prior", "meaning", "definition"], rows, "The priors tried")
    if names := list(dict.fromkeys(name for group in check.group_checks for name in group.under)):
        rows = []
        for group in check.group_checks:
            each = [group.claim_probability, *(group.under.get(name, math.nan) for name in names)]
            cells = ["none" if math.isnan(p) else chance(p, check.threshold) for p in each]
            rows.append([group.name, *cells])
        yield TextTable(["group", "stated", *names], rows, f"P({check.claim}) in each group")
    if check.tipping_points:
        caption = f"Tipping points: each change alone brings P({check.claim}) to {check.threshold}"
        yield TextTable(
            ["quantity", "stated", "tips at", "claim accepted"],
            [_tipping(check, point) for point in check.tipping_points],
            caption,
        )
        against = check.tipping_points[-1].against
        yield f"The weight that is not on the informative part is on {against}."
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
                chance(s.claim_probability, check.threshold)
                if math.isfinite(s.claim_probability)
                else "no proper posterior",
            ][: len(header)]
            for s in check.power_scaling
        ]
        yield TextTable(
            header, rows, f"Posterior of {label} with the prior or the likelihood raised to a power"
        )
    yield from _why_not(
        check,
        vague_prior="vague prior",
        reference_prior="reference prior",
        sceptical_prior="sceptical prior",
        robust_prior="robust prior",
        tipping_points="tipping points",
        power_scaling="power-scaling",
        strengths="slider",
        **{key: f"answer under {key.partition(' ')[2]}" for key in check.unanswered if " " in key},
    )


def _tipping(check: Answers, point: TippingPoint) -> list[str]:
    quantity = _QUANTITIES.get(point.quantity, f"prior {point.quantity}")
    if point.accepted_above is None:
        low, high = (number(end, digits=3) for end in point.searched)
        accepted = "always" if check.claim_probability >= check.threshold else "never"
        return [quantity, number(point.stated), f"nowhere from {low} to {high}", accepted]
    accepted = "above it" if point.accepted_above else "below it"
    return [quantity, *priors.tipping_values(point), accepted]


def _given(check: Answers, given: str) -> str:
    return (
        f"In repeats of this study ({amount(check.n, check.unit)}{'; ' + given if given else ''})"
    )


def _helps(check: Answers) -> Iterator[Block]:
    label = check.named(check.claim.label)
    if found := check.accuracy:
        wins = found.posterior_mean_wins
        where = (
            f"when the true {label} lies in {' or '.join(map(interval, wins))}"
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
            f"{check.threshold} has a type I error {of_chance(rule.type_one_error)}."
            + (
                " This is partly simulated, with a fixed seed; its standard error is at most "
                f"{rule.type_one_error_mcse:.2g}."
                if rule.type_one_error_mcse
                else ""
            )
        )
        if not rule.power and rule.type_one_error < 0.5:
            yield "No true value in the range searched brings the chance of accepting up to 50%."
        points = [(check.claim.bound, rule.type_one_error, rule.type_one_error_mcse)]
        points += [(p.truth, p.power, p.error) for p in rule.power]
        scale = float(np.ptp(rule.curve.x)) / 10
        rows = [
            [number(truth, scale), chance(power) + (f" ± {error:.2g}" if error else "")]
            for truth, power, error in points
        ]
        yield TextTable(
            [f"true {label}", "chance of accepting the claim"], rows, "Type I error and power"
        )
    yield from _why_not(
        check, accuracy="comparison of mean squared errors", decision_rule="type I error and power"
    )
