"""The page for a planned trial."""

from collections.abc import Iterator

import numpy as np

from reports.chart import Chart
from reports.page import Page, fill
from validation.core.plan_answers import Appraisal
from validation.text import plans
from validation.trials.plans import Plan


def page(plan: Plan) -> Page:
    found = plan.appraisal
    story = plans.story(found)
    figures = {"rule": list(_boundary(found)), "errors": [_power(found)], "drift": _drift(found)}
    return Page(story.title, fill("story.html", story=story, figures=figures))


def _boundary(plan: Appraisal) -> Iterator[Chart]:
    given, low, high = np.array([(row.given, row.low, row.high) for row in plan.boundary]).T
    if len(plan.boundary_arms) == 1 or np.isnan(low).all():
        return
    lead, other = plan.boundary_arms
    chart = Chart(
        "The outcomes with which the trial succeeds",
        f"{plan.outcome} in {other}",
        f"{plan.outcome} in {lead}",
    )
    draw = chart.points if plan.discrete else chart.line
    for ends, limit, name in zip((low, high), plan.outcome_range, ("least", "most"), strict=True):
        if np.any(np.isfinite(ends) & (ends != limit)):
            draw(given, ends, f"the {name} that succeeds")
    yield chart


def _power(plan: Appraisal) -> Chart:
    chart = Chart(
        "The chance of success, with the claim's bound dashed",
        f"true {plan.quantity}",
        "probability",
        log_x=plan.is_ratio,
        y_range=(0, 1),
    )
    for each in plan.candidates:
        chart.line(each.curve.x, each.curve.y, each.name)
    return chart.rule(x=plan.bound)


def _drift(plan: Appraisal) -> list[Chart]:
    if not plan.control:
        return []
    x_label = f"true {plan.control}"
    highest = np.nanmax(
        [plan.nominal, *(e for each in plan.candidates for e in each.type_one_errors)]
    )
    given = " given the interim result" if plan.seen else ""
    errors = Chart(f"Type I error{given}", x_label, "probability", y_range=(0, highest))
    powers = Chart(f"Power{given}", x_label, "probability", y_range=(0, 1))
    for each in plan.candidates:
        errors.line(plan.drift, each.type_one_errors, each.name)
        powers.line(plan.drift, each.powers, each.name)
    errors.rule(y=plan.nominal, name="1 − threshold")
    return [chart.rule(x=plan.truth[plan.control]) for chart in (errors, powers)]
