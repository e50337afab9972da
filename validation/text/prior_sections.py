"""The six sections of a prior check, for the terminal and the page alike."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from validation.core.analysis import Answers, Conflicts, Worth
from validation.core.prior_answers import CONFLICT_LEVEL, DecisionRule, Predicted, Prediction
from validation.text import decisions, other_priors, posteriors, priors
from validation.text.amounts import (
    amount,
    chance,
    figure,
    listed,
    moments,
    of_chance,
    percentage,
    short_call,
    span,
    summary_cells,
    summary_header,
    with_error,
)
from validation.text.blocks import Block, Code, Section, TextTable
from validation.text.wording import estimated, interval, number

_MOST_ROWS = 15
#: For each section, what to call the answers that it may have to do without.
_SUBJECTS = {
    "assumed": {
        "prior": "summary",
        "prior_claim_probability": "prior probability of the claim",
        "prior_prediction": "prediction",
        "predictions": "predictions",
        "histogram": "histogram",
    },
    "concluded": {
        "bayes_factor": "Bayes factor",
        "evidence_curve": "curve of the Bayes factor",
        "prediction": "prediction",
    },
    "worth": {
        "effective_sample_size": "effective sample size",
        "prior_weight": "weight",
        "weights": "table of weights",
    },
    "conflict": {
        "conflict": "predictive check",
        "borrowing": "check of the informative part",
        "sensitivity": "sensitivity to power-scaling",
        "sensitivity_by_prior": "sensitivity to each prior",
        "cut_offs": "check of the priors' bounds",
    },
    "others": {"power_scaling": "power-scaling", "strengths": "slider"},
    "helps": {
        "accuracy": "comparison of mean squared errors",
        "decision_rule": "type I error and power",
        "operating": "bias, coverage, type I error or power",
    },
}


def sections(check: Answers) -> list[Section]:
    several = bool(check.fit or check.worth_by_arm)
    worth = "How much does each prior weigh?" if several else "How much is the prior worth?"
    questions = [
        ("assumed", "What did I assume?", _assumed),
        ("concluded", "What do I conclude?", _concluded),
        ("worth", worth, _worth),
        ("conflict", "Do prior and data conflict?", _conflict),
        ("others", "Would another prior change my answer?", other_priors.blocks),
        ("helps", "When does this prior help?", _helps),
    ]
    return [
        Section(key, title, [*blocks(check), *_why_not(check, key)])
        for key, title, blocks in questions[: 1 if check.trouble else None]
    ]


def _why_not(check: Answers, section: str) -> Iterator[str]:
    """One sentence for each reason, however many answers it rules out."""
    by_reason: dict[str, list[str]] = {}
    for key, reason in check.unanswered.items():
        name, _, whose = key.partition(" ")
        home = next((s for s, subjects in _SUBJECTS.items() if name in subjects), "others")
        if home != section or key == "mcmc":
            continue
        subject = f"{_SUBJECTS[home].get(name, name.replace('_', ' '))} {whose}".strip()
        by_reason.setdefault(reason, []).append(subject.replace("alternative ", "answer under "))
    for reason, missing in by_reason.items():
        yield f"No {listed(missing, 'or')}: {reason}."


def _caption(caption: str, shown: int, total: int) -> str:
    return f"{caption}: {shown} of {total:,}, and the JSON has all" if shown < total else caption


def _predicted(check: Answers, who: str, prediction: Prediction) -> str:
    given = [
        f"{key} = {np.round(value, 6).tolist()}".removesuffix(".0")
        for key, value in prediction.design.items()
    ]
    new = "a new observation" + (f" with {listed(given)}" if given else "")
    if prediction.statistic:
        new = f"the {prediction.statistic} in another {amount(check.n, check.unit)}"
    text = (
        f"For {new}, the {who}'s {percentage(check.level)} prediction is "
        f"{span(prediction.interval)}"
    )
    mean, sd, _ = moments(prediction.mean, prediction.sd, prediction.interval)
    if math.isfinite(prediction.sd):
        return f"{text} (mean {mean}, sd {sd})."
    return f"{text} (mean {mean})." if math.isfinite(prediction.mean) else f"{text}."


def _assumed(check: Answers) -> Iterator[Block]:
    if check.priors:
        yield from _written_priors(check)
    else:
        yield Code(short_call(check.prior_call))
    if check.prior and check.claim.label in check.prior:
        yield _before(check, check.claim.label)
    if check.prior:
        labels = posteriors.labels_shown(check.prior, check.claim.label)
        header = ["parameter", *summary_header(check.level)]
        sampled = {k: bool(check.fit) and not check.prior[k].exact for k in labels}
        rows = [[check.named(k), *summary_cells(check.prior[k], sampled[k])] for k in labels]
        if not check.fit:
            header.append("variance")
            for row, label in zip(rows, labels, strict=True):
                row.append(number(check.prior[label].sd * check.prior[label].sd))
        yield TextTable(header, rows, _caption("Prior", len(rows), len(check.prior)))
    if check.prior_prediction:
        yield _predicted(check, "prior", check.prior_prediction)
    yield from map(_together, check.predictions)
    yield from priors.absurdities(check)


def _together(predicted: Predicted) -> str:
    name, curve = predicted.variable, predicted.curve
    if predicted.discrete and curve.x.tolist() == [0, 1] and len(predicted.histogram.y) == 2:
        return (
            f"Together the priors predict that {name} is 1 in {curve.y[1]:.0%} of rows on average; "
            f"in the data it is {predicted.histogram.y[1]:.0%}."
        )
    ends = " to ".join(number(end, digits=3) for end in predicted.interval)
    return (
        f"Together the priors predict that 95% of the values of {name} lie from {ends}; the data "
        f"run from {interval(predicted.data_range)}."
    )


def _written_priors(check: Answers) -> Iterator[Block]:
    roles = {"group": "a lower level, left as it is", "flat": "flat", "potential": "a Potential"}
    roles["prediction"] = "a prediction, left as it is"
    rows = [
        [each.variable, each.text, f"{each.entries:,}", roles.get(each.role, "top level")]
        for each in check.priors[: 2 * _MOST_ROWS]
    ]
    caption = _caption("The priors as written", len(rows), len(check.priors))
    yield TextTable(["variable", "prior", "entries", "role"], rows, caption)
    notes = [priors.model_finding(each.note) for each in check.priors if each.note]
    yield from notes[:_MOST_ROWS]
    for name, role in check.guesses.items():
        yield f"The Potential {name} is taken for part of the {role}, which the model does not say."


def _before(check: Answers, label: str) -> str:
    before = (check.prior or {})[label]
    median = figure(before.median, (before.interval[1] - before.interval[0]) / 4)
    text = (
        f"Before the data, {check.named(label)} had a median "
        f"{median if ' ' in median else f'of {median}'} and a {percentage(check.level)} interval "
        f"from {span(before.interval)}."
    )
    if math.isnan(check.prior_claim_probability):
        return text
    shown = decisions.probability(
        check.prior_claim_probability, check.prior_claim_probability_error
    )
    of = "of " if shown[0].isdigit() else ""
    return f"{text} The prior gives {check.claim} a probability {of}{shown}."


def _concluded(check: Answers) -> Iterator[Block]:
    if calls := posteriors.calls(check):
        yield Code(calls)
    yield decisions.conclusion(check)
    if check.evidence:
        meaning = "It is how many times more probable the data are under the one than the other."
        if check.evidence.point is not None:
            meaning += " Against a point, a wider prior always lowers it in the end."
        yield f"{decisions.evidence(check, check.evidence)} {meaning}"
    if check.prediction:
        yield _predicted(check, "posterior", check.prediction)
    if fit := check.fit:
        yield (
            f"The fit is by {decisions.how_fitted(fit)}. For {check.claim.label} it is worth "
            f"{fit.ess:,.0f} independent draws."
        )
    pooled = bool(check.group_checks)
    yield from posteriors.tables(check, check.claim.label, pooled=pooled, sampled=bool(check.fit))
    if pooled:
        level = check.group_level
        caption = f"Each group: p below {level:.3g} is called a conflict"
        yield other_priors.answers_table(check, "group", check.group_checks, caption, level)


def _worth(check: Answers) -> Iterator[Block]:
    yield from priors.worths(check)
    worths: Mapping[str, Worth] = check.worth_by_arm or {"": check}
    if any(worth.effective_sample_size_method == "ELIR" for worth in worths.values()):
        yield (
            "ELIR, the expected local information ratio, is the prior's information over one "
            "observation's."
        )
    for arm, worth in worths.items():
        whose = f" for {arm}" if arm else ""
        if worth.effective_sample_size_note:
            yield f"ELIR is not used{whose}: {worth.effective_sample_size_note}."
        pairs = enumerate(worth.mixture_weights, 1)
        if rows := [[str(i), number(before), number(after)] for i, (before, after) in pairs]:
            yield TextTable(["component", "prior", "posterior"], rows, f"Mixture weights{whose}")
    if check.weights:
        yield "A weight is how far the posterior mean moves for each step of the prior mean."
        claimed = [row for row in check.weights[_MOST_ROWS:] if row.label == check.claim.label]
        digits = 2 if check.fit else 4
        rows = [
            [
                check.named(row.label),
                with_error(row.weight, row.error),
                (estimated if check.fit else number)(row.prior_sd, digits=digits + 1),
                number(row.posterior_sd, digits=digits),
            ]
            for row in [*check.weights[:_MOST_ROWS], *claimed]
        ]
        caption = _caption("The prior's weight, heaviest first", len(rows), len(check.weights))
        yield TextTable(["parameter", "weight", "prior sd", "posterior sd"], rows, caption)


def _conflict(check: Answers) -> Iterator[Block]:
    by_arm: Mapping[str, Conflicts] = check.conflicts_by_arm or {"": check}
    for arm, conflicts in by_arm.items():
        if conflicts.conflict.checks:
            yield from _predictive_check(check, conflicts, arm)
    yield from priors.said(check, "absorbed", "cut off", "sensitive", "strong prior", "insensitive")
    if priors.said(check, *priors.CONFLICTS):
        yield (
            "What to do: check that the prior is on the data's scale and in their units. If it "
            "states real knowledge, ask why these data differ, and report the answer under a wider "
            "or heavier-tailed prior beside it (section 5). If it was only a default, widen it. "
            "Do not move it onto the data, which would count them twice."
        )
    if check.sensitivity:
        yield from _sensitivity(check)


def _predictive_check(check: Answers, conflicts: Conflicts, arm: str) -> Iterator[Block]:
    conflict, borrowing = conflicts.conflict, conflicts.borrowing
    answer = "None was found"
    if conflict.found:
        answer = "Yes"
    elif borrowing and borrowing.conflict_p_value < CONFLICT_LEVEL:
        answer = "Not with the mixture as a whole"
    text = f"{f'For {arm}: {answer.lower()}' if arm else answer} ({priors.conflict_p(conflict)})."
    if arm in ("", next(iter(check.conflicts_by_arm), "")):
        text += (
            " This is the prior's probability of data at least as surprising as these; "
            f"below {CONFLICT_LEVEL} is called a conflict."
        )
    if len(conflict.checks) > 1:
        text += " It allows for the several statistics checked, each given those before it."
    if conflict.caveat:
        text += f" It is approximate: {conflict.caveat}."
    yield text
    most_surprising = sorted(conflict.checks, key=lambda each: each.p_value)[:_MOST_ROWS]
    rows = [
        [
            each.statistic,
            number(each.observed, (each.predicted[1] - each.predicted[0]) / 4),
            span(each.predicted),
            chance(each.p_value, CONFLICT_LEVEL),
        ]
        for each in conflict.checks
        if each in most_surprising
    ]
    header = ["statistic", "observed", f"{percentage(check.level)} prior prediction", "p"]
    caption = "Evans–Moshonov check" + (f" for {arm}" if arm else "")
    yield TextTable(header, rows, _caption(caption, len(rows), len(conflict.checks)))


def _sensitivity(check: Answers) -> Iterator[Block]:
    text = (
        "A sensitivity is how far a posterior moves when the prior or the likelihood is raised to "
        "a power near 1, as priorsense and ArviZ measure it. They flag 0.05 and above."
    )
    if not check.fit:
        text += " That flags any prior with real weight, so the predictive check is the test."
    yield text
    ranked = sorted(check.sensitivity, key=lambda label: -check.sensitivity[label].prior)
    rows = []
    for label in dict.fromkeys([*ranked[:_MOST_ROWS], check.claim.label]):
        if each := check.sensitivity.get(label):
            prior = _sensitivity_cell(each.prior, each.prior_error)
            likelihood = _sensitivity_cell(each.likelihood, each.likelihood_error)
            rows.append([check.named(label), prior, likelihood, each.diagnosis])
    caption = _caption("Sensitivity to power-scaling", len(rows), len(ranked))
    yield TextTable(["parameter", "prior", "likelihood", "diagnosis"], rows, caption)
    rows = [
        [
            row.variable,
            row.label,
            _sensitivity_cell(row.prior, row.prior_error),
            f"{row.of_claim:.3f}",
            row.diagnosis,
        ]
        for row in check.sensitivity_by_prior[:_MOST_ROWS]
    ]
    if len(rows) > 1:
        header = ["prior on", "moves most", "by", f"moves {check.claim.label} by", "diagnosis"]
        caption = _caption("Each prior scaled alone", len(rows), len(check.sensitivity_by_prior))
        yield TextTable(header, rows, caption)


def _sensitivity_cell(value: float, error: float) -> str:
    return f"{value:.3f} ± {max(error, 0.001):.3f}" if error > 0 else f"{value:.3f}"


def _repeats(check: Answers, given: str) -> str:
    size = amount(check.n, check.unit) if decisions.is_counted(check) else ""
    details = "; ".join(filter(None, [size, given]))
    return f"In repeats of this study ({details})" if details else "In repeats of this study"


def _helps(check: Answers) -> Iterator[Block]:
    label = check.named(check.claim.label)
    if found := check.accuracy:
        wins = found.posterior_mean_wins
        where = f"for no true {label} in {interval(found.searched)}"
        if wins == (found.searched,):
            where = f"throughout the range searched, {interval(found.searched)}"
        elif wins:
            where = f"when the true {label} lies in {' or '.join(map(interval, wins))}"
        text = (
            f"{_repeats(check, found.given)}, the posterior mean has a smaller mean squared error "
            f"than the usual estimator {where}."
        )
        if wins != (found.searched,) and any(
            end in found.searched for ends in wins for end in ends
        ):
            text += f" The search covered {interval(found.searched)}."
        yield text
    if check.decision_rule:
        yield from _decision_rule(check, check.decision_rule)
    if check.operating:
        yield from _simulated(check)


def _decision_rule(check: Answers, rule: DecisionRule) -> Iterator[Block]:
    accepting = f"accepting {check.claim} when its probability reaches {check.threshold}"
    if check.criteria:
        accepting = "accepting when every criterion is met"
    text = (
        f"{_repeats(check, rule.given)}, {accepting} has a type I error "
        f"{of_chance(rule.type_one_error)}."
    )
    if rule.type_one_error_mcse:
        text += (
            " This is partly simulated, with a fixed seed; its standard error is at most "
            f"{rule.type_one_error_mcse:.2g}."
        )
    yield text
    yield from priors.drift(check)
    if not rule.power and rule.type_one_error < 0.5:
        yield "No true value in the range searched brings the chance of accepting up to 50%."
    bound = check.claim.bound if math.isnan(rule.at) else rule.at
    points = [(bound, rule.type_one_error, rule.type_one_error_mcse)]
    points += [(each.truth, each.power, each.error) for each in rule.power]
    scale = float(np.ptp(rule.curve.x)) / 10
    rows = [[number(x, scale), decisions.probability(p, error)] for x, p, error in points]
    header = [f"true {check.named(check.claim.label)}", "chance of accepting the claim"]
    yield TextTable(header, rows, "Type I error and power")


def _simulated(check: Answers) -> Iterator[Block]:
    yield (
        f"{_repeats(check, check.operating_given)}, the model was refitted to data simulated at "
        "each true value. Accepting a false claim is a type I error; accepting a true one is power."
    )
    header = [f"true {check.claim.label}", "fits", "bias", "MSE"]
    header.append(f"coverage of the {percentage(check.level)} interval")
    if check.claim.has_probability:
        header += ["claim accepted", "which is"]
    rows = []
    for each in check.operating:
        fits = f"{each.replicates:,}" + (f" ({each.failed:,} failed)" if each.failed else "")
        row = [number(each.truth), fits, with_error(each.bias, each.bias_error)]
        row.append(with_error(each.mse, each.mse_error))
        row.append(decisions.probability(each.coverage, each.coverage_error))
        if check.claim.has_probability:
            row.append(decisions.probability(each.acceptance, each.acceptance_error))
            row.append("power" if each.claim_true else "type I error")
        rows.append(row)
    yield TextTable(header, rows, "The posterior mean and the decision, over simulated data")
