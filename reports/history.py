"""The page for a prior from earlier studies."""

import math

from reports.chart import Chart
from reports.forest import Forest
from reports.page import Page, fill
from validation.text import histories
from validation.trials.earlier_studies import History


def page(found: History) -> Page:
    story = histories.story(found)
    figures = {
        "studies": _forests(found),
        "prior": [
            _densities(
                found, "The prior for a new study", histories.subject(found), "exact", "mixture"
            )
        ],
        "heterogeneity": [
            _densities(
                found,
                "The sd between studies",
                f"heterogeneity on the {found.scale} scale",
                "heterogeneity after",
                "heterogeneity before",
            )
        ],
        "sensitivity": [_sensitivity(found)],
    }
    return Page(story.title, fill("story.html", story=story, figures=figures))


def _forests(found: History) -> list[Forest]:
    new = found.new_study
    alone = [(s.name, (s.interval[0], s.estimate, s.interval[1])) for s in found.studies]
    shrunk = [
        (s.name, (s.shrunk_interval[0], s.shrunk, s.shrunk_interval[1])) for s in found.studies
    ]
    first = ("a new study", (new.interval[0], new.median, new.interval[1]))
    level = f"{100 * found.level:.10g}%"
    return [
        Forest(
            f"Each study alone, with {level} intervals",
            histories.subject(found),
            [first, *alone],
            math.nan,
        ),
        Forest(
            "Each study, given all of them", histories.subject(found), [first, *shrunk], math.nan
        ),
    ]


def _densities(found: History, caption: str, x_label: str, *keys: str) -> Chart:
    chart = Chart(caption, x_label, bare_y=True).rule(y=0)
    for key in keys:
        chart.line(found.curves[key].x, found.curves[key].y, key)
    return chart


def _sensitivity(found: History) -> Forest:
    rows = [
        (f"HalfNormal({row.heterogeneity_sd:.3g})", (new.interval[0], new.median, new.interval[1]))
        for row in sorted(
            found.sensitivity, key=lambda r: r.heterogeneity_sd != found.heterogeneity_sd
        )
        if (new := row.new_study)
    ]
    return Forest(
        "A new study, under each prior on heterogeneity", histories.subject(found), rows, math.nan
    )
