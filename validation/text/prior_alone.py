"""A prior with no data in words, for the terminal and the report alike."""

from collections.abc import Iterator

from validation.core.prior_alone import AloneAnswers
from validation.text.amounts import (
    amount,
    figure,
    listed,
    moments,
    of_chance,
    percentage,
    short_call,
    span,
    summary_cells,
    summary_header,
)
from validation.text.blocks import Block, Code, Section, TextTable
from validation.text.story import Story


def story(found: AloneAnswers) -> Story:
    sections = [
        Section("assumed", "What does it assume?", list(_assumed(found))),
        Section("predicted", "What does it predict?", list(_predicted(found))),
    ]
    title = f"The prior for {found.label}, before any data"
    return Story(title, list(_opening(found)), sections)


def _opening(found: AloneAnswers) -> Iterator[str]:
    own = found.prior[found.label]
    median = figure(own.median, (own.interval[1] - own.interval[0]) / 4)
    yield (
        f"The prior median of {found.label} is {median} ({percentage(found.level)} interval "
        f"{span(own.interval)})."
    )
    for claim, probability in found.claims.items():
        yield f"The prior gives {claim} a probability {of_chance(probability)}."
    for name, arm in found.arms.items():
        if arm.effective_sample_size_method:
            whose = f" for {name}" if len(found.arms) > 1 else ""
            size = amount(float(f"{arm.effective_sample_size:.12g}"), found.unit)
            yield f"The prior{whose} is worth {size} (by {arm.effective_sample_size_method})."


def _assumed(found: AloneAnswers) -> Iterator[Block]:
    several = len(found.arms) > 1
    calls = [
        f"{name}: {arm.prior_call}" if several else arm.prior_call
        for name, arm in found.arms.items()
    ]
    yield Code(short_call("\n".join(calls)))
    rows = [[label, *summary_cells(each)] for label, each in found.prior.items()]
    yield TextTable(["parameter", *summary_header(found.level)], rows, "Prior")
    if reason := found.unanswered.get("effective sample size"):
        yield f"No effective sample size: {reason}."


def _predicted(found: AloneAnswers) -> Iterator[Block]:
    given = [f"{name} = {value}".removesuffix(".0") for name, value in found.design.items()]
    rows = [
        [name, *moments(new.mean, new.sd, new.interval)]
        for name, arm in found.arms.items()
        if (new := arm.prediction)
    ]
    caption = "A new observation" + (f" with {listed(given)}" if given else "")
    if rows:
        yield TextTable(["prior for", *summary_header(found.level)[:3]], rows, caption)
    if reason := found.unanswered.get("prediction"):
        yield f"No prediction: {reason}."
    yield "With data, the same check asks whether they conflict with it, and what it decides."
