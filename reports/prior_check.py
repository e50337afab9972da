"""The page that defends a prior."""

from collections.abc import Iterator
from importlib import import_module

from reports import posterior_summary
from reports.chart import Chart
from reports.forest import Forest
from reports.page import Page, fill
from validation.core.prior_answers import Prediction
from validation.priors.result import PriorCheck
from validation.text import prior_sections, priors


def page(check: PriorCheck) -> Page:
    label = check.named(check.claim.label)
    intervals = [(a.name, (a.interval[0], a.median, a.interval[1])) for a in check.alternatives]
    figures = {
        "assumed": list(_predictive(check, "prior", check.prior_prediction)),
        "concluded": [
            *posterior_summary.charts(check),
            *_predictive(check, "posterior", check.prediction),
        ],
        "others": [
            Forest(
                "Posterior median and 95% interval under each prior",
                label,
                intervals,
                check.claim.bound,
            )
        ],
        "helps": list(_helps(check, f"true {label}")),
    }
    frames = [
        (
            frame.strength,
            prior_sections.answer_cells(check, frame),
            posterior_summary.curves_chart(
                "Try a weaker or a stronger prior", label, frame.curves
            ).rule(x=check.claim.bound),
        )
        for frame in check.strengths
    ]
    conflict = priors.said(check, *priors.WARNINGS, *priors.IN_GROUPS)
    body = fill(
        "prior_check.html",
        opening=check.opening(),
        tone=check.verdict
        if check.verdict not in (None, "pass")
        else "inconclusive"
        if conflict
        else None,
        sections=prior_sections.sections(check),
        figures=figures,
        frames=frames,
        # Imported late, so that a check without MCMC loads nothing that goes with it.
        mcmc=check.mcmc and import_module("reports.comparison").page(check.mcmc).body,
    )
    return Page("Prior check", body)


def _predictive(check: PriorCheck, who: str, prediction: Prediction | None) -> Iterator[Chart]:
    if prediction:
        # The curve averages over the rows' designs, where the text speaks of one design.
        target = "rows like those observed" if prediction.design else "a new observation"
        chart = Chart(f"What the {who} predicts for {target}", "observation", bare_y=True)
        chart.rule(y=0)
        if check.histogram:
            chart.histogram(check.histogram.x, check.histogram.y, check.histogram_name)
        draw = chart.points if prediction.discrete and len(prediction.curve.x) < 50 else chart.line
        yield draw(
            prediction.curve.x,
            prediction.curve.y,
            f"{who} predictive",
            "c1" if who == "prior" else "c0",
        )


def _helps(check: PriorCheck, x_label: str) -> Iterator[Chart]:
    if check.accuracy:
        curve = check.accuracy.curve
        chart = Chart(
            "The posterior mean wins below the dashed line",
            x_label,
            "MSE over the usual estimator's",
            y_range=(min(curve.y.min(), 1), min(max(curve.y.max(), 1), 3)),
        )
        yield chart.line(curve.x[curve.y <= 3], curve.y[curve.y <= 3]).rule(y=1)
    if check.decision_rule:
        curve = check.decision_rule.curve
        chart = Chart(
            f"The chance of accepting {check.claim}", x_label, "probability", y_range=(0, 1)
        )
        yield chart.line(curve.x, curve.y).rule(x=check.claim.bound)
