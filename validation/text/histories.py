"""A prior from earlier studies in words, for the terminal and the report alike."""

import math
from collections.abc import Iterator

from validation.core.history_answers import Borrowed, Estimate, HistoryAnswers
from validation.text.amounts import amount, large, percentage, short_call
from validation.text.blocks import Block, Code, Section, TextTable
from validation.text.story import Story
from validation.text.wording import counted, interval, number

#: The studies have left heterogeneity to its prior if doubling that moves it by this factor.
_FOLLOWS_THE_PRIOR = 1.4
_SIZES = {
    "proportion": ("events", "patients"),
    "rate": ("events", "exposure"),
    "mean": ("mean", "standard error"),
}


def story(found: HistoryAnswers) -> Story:
    sections = [
        Section("studies", "What do the earlier studies show?", list(_studies(found))),
        Section("prior", "What is the prior for a new study?", list(_prior(found))),
        Section("heterogeneity", "How much do the studies differ?", list(_heterogeneity(found))),
        Section("sensitivity", "What does the prior on heterogeneity decide?", [*_others(found)]),
    ]
    title = f"A prior for the {subject(found)} from {_how_many(found)}"
    return Story(title, list(_opening(found)), sections, _prior_decides(found))


def subject(found: HistoryAnswers) -> str:
    return found.kind + ("" if found.outcome == found.kind else f" of {found.outcome}")


def _how_many(found: HistoryAnswers) -> str:
    count = len(found.studies)
    return "one earlier study" if count == 1 else f"{count:,} earlier studies"


def _rounded(size: float) -> float:
    return float(f"{size:.3g}")


def _median(estimate: Estimate) -> str:
    return number(estimate.median, (estimate.interval[1] - estimate.interval[0]) / 4)


def _halved_and_doubled(found: HistoryAnswers) -> tuple[Borrowed, Borrowed] | None:
    by_multiple = {row.heterogeneity_sd / found.heterogeneity_sd: row for row in found.sensitivity}
    return (by_multiple[0.5], by_multiple[2]) if {0.5, 2} <= by_multiple.keys() else None


def _prior_decides(found: HistoryAnswers) -> bool:
    if not (pair := _halved_and_doubled(found)):
        return len(found.studies) == 1
    halved, doubled = (row.heterogeneity.median for row in pair)
    return len(found.studies) == 1 or doubled > _FOLLOWS_THE_PRIOR**2 * halved


def _opening(found: HistoryAnswers) -> Iterator[str]:
    new, tau = found.new_study, found.heterogeneity
    level, worth = percentage(found.level), _rounded(found.effective_sample_size)
    yield (
        f"In a new study, the {subject(found)} has a median of {_median(new)} ({level} interval "
        f"{interval(new.interval)})."
    )
    yield (
        f"This prior is worth {amount(worth, found.unit)} (by "
        f"{found.effective_sample_size_method}), where the "
        f"{'study' if len(found.studies) == 1 else 'studies'} had {large(_rounded_total(found))}."
    )
    stated = f"HalfNormal({found.heterogeneity_sd:.6g})"
    if len(found.studies) == 1:
        yield (
            f"One study cannot show how much studies differ, so the prior on heterogeneity, "
            f"{stated}, decides how much is borrowed: the sd between studies has a median of "
            f"{number(found.heterogeneity_before.median, digits=3)} before the study and "
            f"{number(tau.median, digits=3)} after it."
        )
    else:
        decides = ", and leave much of it to its prior" if _prior_decides(found) else ""
        yield (
            "The studies put their heterogeneity, the sd between them, at "
            f"{number(tau.median, digits=3)} on the {found.scale} scale ({level} interval "
            f"{interval(tau.interval)}){decides}."
        )
    if (pair := _halved_and_doubled(found)) and all(r.effective_sample_size_method for r in pair):
        halved, doubled = (amount(_rounded(row.effective_sample_size), found.unit) for row in pair)
        yield (
            f"If the prior on heterogeneity were HalfNormal({pair[0].heterogeneity_sd:.6g}) and "
            f"not {stated}, the worth would be {halved}; under "
            f"HalfNormal({pair[1].heterogeneity_sd:.6g}), {doubled}."
        )
    none = found.kind != "mean" and not any(study.y for study in found.studies)
    if none or (found.kind == "proportion" and all(s.y == s.size for s in found.studies)):
        what, side, far = ("an event", "above", "low") if none else ("a failure", "below", "high")
        yield (
            f"No study had {what}, so they bound the {found.kind} from {side} only. How {far} it "
            "may be, and so the worth, is decided by the prior on their centre."
        )


def _rounded_total(found: HistoryAnswers) -> float:
    return round(found.n) if found.n > 100 else _rounded(found.n)


def _studies(found: HistoryAnswers) -> Iterator[Block]:
    yield (
        f"On the {found.scale} scale, each study's {found.kind} is drawn from a normal "
        f"distribution. Its centre has the prior N({found.centre:.6g}, sd {found.centre_sd:.6g}), "
        f"and its sd, the heterogeneity, HalfNormal({found.heterogeneity_sd:.6g}). A new study is "
        "taken to be one more draw, which holds only if its patients and methods are like theirs."
    )
    first, second = _SIZES[found.kind]
    second = found.unit if found.kind == "proportion" else second
    header = ["study", first, second, "alone", f"{percentage(found.level)} confidence"]
    header += ["given all studies", f"{percentage(found.level)} credible"]
    rows = []
    for study in found.studies:
        scale = study.shrunk_interval[1] - study.shrunk_interval[0]
        ends = [
            " to ".join(number(end, scale, digits=3) for end in pair)
            for pair in (study.interval, study.shrunk_interval)
        ]
        given = [f"{study.y:.10g}", number(study.size)]
        alone, shrunk = (number(x, scale, digits=3) for x in (study.estimate, study.shrunk))
        rows.append([study.name, *given, alone, ends[0], shrunk, ends[1]])
    yield TextTable(header, rows, f"Each study's {found.kind}")


def _cells(estimate: Estimate) -> list[str]:
    scale = (estimate.interval[1] - estimate.interval[0]) / 4
    moments = ["–", "–"]
    if not math.isnan(estimate.sd):
        moments = [number(estimate.mean, scale), number(estimate.sd)]
    return [*moments, _median(estimate), interval(estimate.interval)]


def _header(found: HistoryAnswers) -> list[str]:
    return ["mean", "sd", "median", f"{percentage(found.level)} equal-tailed"]


def _prior(found: HistoryAnswers) -> Iterator[Block]:
    count = found.components
    sd = f"the sd of its {found.scale}" if found.sd_is_on_pooled_scale else "its sd"
    yield (
        f"This mixture of {counted(count, 'component')} stands in for the exact prior: its CDF is "
        f"within {_upwards(found.cdf_error, 4)} everywhere, and {sd} within "
        f"{_upwards(100 * abs(found.sd_error), 1)}%. Paste it as a prior, and add .robust(0.2) to "
        "guard against a new study that is unlike the others."
    )
    yield Code(short_call(found.prior_call, 8))
    if found.code:
        yield Code(found.code.rstrip())
    if found.sd_is_on_pooled_scale:
        yield (
            f"The {found.kind} itself has so long a tail that its sd is infinite, or set by values "
            "too remote to matter, so no mean or sd is given."
        )
    rows = [["a new study", *_cells(found.new_study)]]
    rows.append(["the studies' centre", *_cells(found.typical_study)])
    yield TextTable(
        [found.kind, *_header(found)], rows, "The exact prior, and the centre it is about"
    )


def _upwards(value: float, decimals: int) -> str:
    return f"{max(math.ceil(value * 10**decimals), 1) / 10**decimals:.{decimals}f}"


def _heterogeneity(found: HistoryAnswers) -> Iterator[Block]:
    rows = [
        ["before the studies", *_cells(found.heterogeneity_before)],
        ["after them", *_cells(found.heterogeneity)],
    ]
    caption = f"The sd between studies, on the {found.scale} scale"
    yield TextTable(["heterogeneity", *_header(found)], rows, caption)


def _others(found: HistoryAnswers) -> Iterator[Block]:
    yield (
        "The less the studies may differ, the more a new one borrows from them. The worth is the "
        "effective sample size by ELIR, the expected local information ratio: how much new data "
        "would be as informative as the prior."
    )
    rows = [
        [
            f"HalfNormal({row.heterogeneity_sd:.6g})"
            + (", stated" if row.heterogeneity_sd == found.heterogeneity_sd else ""),
            number(row.heterogeneity.median, digits=3),
            *_cells(row.new_study)[1:],
            "–"
            if math.isnan(row.effective_sample_size)
            else large(_rounded(row.effective_sample_size)),
        ]
        for row in found.sensitivity
    ]
    header = ["prior on heterogeneity", "its posterior median", *_header(found)[1:]]
    yield TextTable([*header, f"worth in {found.unit}"], rows, f"A new study's {found.kind}")
