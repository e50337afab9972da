"""The page that defends a prior."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

import numpy as np

from reports import posterior_summary
from reports.chart import Chart
from reports.forest import Forest
from reports.page import Page, fill
from validation.core.prior_answers import ErrorCurve, Prediction
from validation.priors.result import PriorCheck
from validation.text import decisions, other_priors, prior_sections, priors
from validation.text.amounts import large, percentage

#: Of each kind, however many parameters or priors there are.
_MOST_FIGURES = 4
_MOST_IN_A_FOREST = 10


def page(check: PriorCheck) -> Page:
    figures = {
        "assumed": list(_assumed(check)),
        "concluded": list(_concluded(check)),
        "others": list(_others(check)),
        "helps": list(_helps(check)),
    }
    body = fill(
        "prior_check.html",
        opening=check.opening(),
        tone=_tone(check),
        sections=prior_sections.sections(check),
        figures=figures,
        frames=list(_frames(check)),
        # Imported late, so that a check without MCMC loads nothing that goes with it.
        mcmc=check.mcmc and import_module("reports.comparison").page(check.mcmc).body,
        paragraph=check.paragraph(),
    )
    return Page(priors.title(check), body)


def _tone(check: PriorCheck) -> str | None:
    if check.trouble or check.verdict == "fail":
        return "fail"
    warnings = priors.said(check, *priors.WARNINGS, *priors.IN_GROUPS)
    return "inconclusive" if warnings or check.verdict == "inconclusive" else None


def _with_claim(check: PriorCheck, chart: Chart) -> Chart:
    for end in check.claim.ends:
        chart.rule(x=end)
    return chart


def _assumed(check: PriorCheck) -> Iterator[Chart]:
    if check.prior_prediction:
        yield _predictive(check, "prior", check.prior_prediction)
    for each in check.predictions[:_MOST_FIGURES]:
        chart = Chart(f"What the priors predict for {each.variable}", each.variable, bare_y=True)
        chart.rule(y=0).histogram(each.histogram.x, each.histogram.y, "data")
        draw = chart.points if each.discrete and len(each.curve.x) < 30 else chart.line
        yield draw(each.curve.x, each.curve.y, "prior predictive", "c1")


def _concluded(check: PriorCheck) -> Iterator[Chart]:
    labels = sorted(check.curves, key=lambda label: label != check.claim.label)
    yield from posterior_summary.charts(check, labels[: 1 if len(labels) > _MOST_FIGURES else None])
    if curve := check.evidence_curve:
        caption = f"The Bayes factor for {check.claim}, over the prior's width"
        chart = _over_a_prior(check, curve, caption, "Bayes factor", log_y=True)
        if curve.y.min() < 30 and curve.y.max() > 1 / 30:
            chart.rule(y=1)
        yield chart.points([curve.stated], [check.bayes_factor], "stated", "c1")
    if check.prediction:
        yield _predictive(check, "posterior", check.prediction)


def _predictive(check: PriorCheck, who: str, prediction: Prediction) -> Chart:
    # The curve averages over the rows' designs, where the text speaks of one design.
    target = "rows like those observed" if prediction.design else "a new observation"
    if prediction.statistic:
        target = "a study of this size"
    x_label = prediction.statistic or check.outcome or "observation"
    chart = Chart(f"What the {who} predicts for {target}", x_label, bare_y=True).rule(y=0)
    if prediction.statistic:
        chart.rule(x=prediction.observed, name="observed")
    elif check.histogram:
        chart.histogram(check.histogram.x, check.histogram.y, check.histogram_name)
    draw = chart.points if prediction.discrete and len(prediction.curve.x) < 50 else chart.line
    style = "c1" if who == "prior" else "c0"
    return draw(prediction.curve.x, prediction.curve.y, f"{who} predictive", style)


def _over_a_prior(
    check: PriorCheck, curve: ErrorCurve, caption: str, y_label: str, log_y: bool
) -> Chart:
    x_label = decisions.hyperparameter(check, curve.variable, curve.quantity).removeprefix("the ")
    wide = curve.x.min() > 0 and curve.x.max() > 20 * curve.x.min() and curve.quantity != "weight"
    chart = Chart(caption, x_label, y_label, log_x=bool(wide), log_y=log_y)
    if np.any(curve.error > 0):
        low, high = curve.y - 2 * curve.error, curve.y + 2 * curve.error
        low, high = (low.clip(curve.y / 10), high) if log_y else (low.clip(0), high.clip(0, 1))
        chart.band(curve.x, low, high, "two standard errors")
    return chart.line(curve.x, curve.y, style="c0")


def _others(check: PriorCheck) -> Iterator[Chart | Forest]:
    rows = other_priors.alternatives_shown(check, _MOST_IN_A_FOREST)
    intervals = [(a.name, (a.interval[0], a.median, a.interval[1])) for a in rows if not a.trouble]
    if intervals:
        caption = f"Posterior median and {percentage(check.level)} interval under each prior"
        yield Forest(
            caption, check.named(check.claim.label), intervals, check.claim.bound, check.claim.upper
        )
    goal = 1.0 if check.claim.differs else check.threshold
    drawn: set[tuple[str, str]] = set()
    for point in other_priors.tipping_points(check):
        dial = (point.variable, point.quantity)
        if point.curve is None or dial in drawn or len(drawn) == _MOST_FIGURES:
            continue
        drawn.add(dial)
        name = decisions.hyperparameter(check, *dial)
        caption = f"The decision tips where {name} is {decisions.tipping_values(point)[1]}"
        measure = decisions.measure_name(check)
        curve = replace(point.curve, variable=point.variable)
        chart = _over_a_prior(check, curve, caption, measure, check.claim.differs)
        stated = check.bayes_factor if check.claim.differs else check.claim_probability
        chart.rule(y=goal).points([point.stated], [stated], "stated", "c1")
        yield (
            chart if check.criteria else chart.points([point.value], [goal], "tipping point", "c3")
        )


def _frames(check: PriorCheck) -> Iterator[tuple[float, str, dict[str, str], Chart]]:
    label = check.named(check.claim.label)
    for frame in check.strengths:
        whose = decisions.prior_of(check, frame.variable)
        caption = f"With {whose} at {large(frame.strength)} × its strength"
        chart = posterior_summary.curves_chart(caption, label, frame.curves)
        cells = other_priors.answer_cells(check, frame)
        if check.claim.stated:
            cells["the claim is"] = decisions.decided(check, check.decision(frame))
        yield frame.strength, large(frame.strength), cells, _with_claim(check, chart)


def _helps(check: PriorCheck) -> Iterator[Chart]:
    x_label = f"true {check.named(check.claim.label)}"
    if check.accuracy:
        curve = check.accuracy.curve
        caption = "The posterior mean beats the usual estimator below 1"
        chart = Chart(caption, x_label, "MSE over the estimator's", log_y=bool(curve.y.max() > 5))
        yield (
            chart.line(curve.x, curve.y).rule(y=1).rule(x=check.accuracy.estimate, name="estimate")
        )
    accepting = Chart(
        f"The chance of accepting {check.claim}", x_label, "probability", y_range=(0, 1)
    )
    if check.decision_rule:
        curve = check.decision_rule.curve
        yield _with_claim(check, accepting.line(curve.x, curve.y))
    elif len(check.operating) > 1 and check.claim.has_probability:
        rows = [(row.truth, row.acceptance, 2 * row.acceptance_error) for row in check.operating]
        x, y, error = np.array(sorted(rows)).T
        yield _with_claim(check, accepting.line(x, y).points(x, y, error=error))
