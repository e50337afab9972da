"""Probabilities, sizes and summaries as text."""

from collections.abc import Sequence

from validation.core.summaries import Interval, MarginalSummary
from validation.text import wording
from validation.text.wording import number

SUMMARY_HEADER = ["mean", "sd", "95% equal-tailed", "95% highest-density"]


def chance(probability: float, cut: float = 0.0) -> str:
    """A probability that rounds neither to certainty, nor onto or across a decision's ``cut``."""
    if probability < 1e-12:
        return "below 1e-12"
    if probability > 0.9999 >= cut:
        return "above 0.9999"
    if probability > 1 - 1e-12:
        return "above 0.999999999999"
    for digits in range(4, 18):
        shown = float(text := f"{probability:#.{digits}g}")
        if shown < 1 and (shown >= cut) == (probability >= cut):
            break
    return text


def listed(items: Sequence[str], word: str = "and") -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


def chance_is(probability: float, cut: float = 0.0) -> str:
    text = chance(probability, cut)
    return text.replace("below", "<").replace("above", ">") if " " in text else f"= {text}"


def of_chance(probability: float) -> str:
    return chance_is(probability).replace("=", "of").replace("<", "below").replace(">", "above")


def figure(value: float, scale: float | None = None) -> str:
    """A quantile, which exists even where it is too large to hold."""
    if abs(value) < 1e300:
        return number(value, scale)
    return "below -1e300" if value < 0 else "above 1e300"


def span(ends: Sequence[float]) -> str:
    return " to ".join(figure(end, (ends[1] - ends[0]) / 2) for end in ends)


def amount(size: float, unit: str) -> str:
    """``unit`` is in the plural, such as "units of exposure"."""
    noun, space, rest = unit.partition(" ")
    digits = f"{size:,.0f}" if float(size).is_integer() else number(size, digits=3)
    return f"{digits} {noun.removesuffix('s') if size == 1 else noun}{space}{rest}"


def moments(mean: float, sd: float, interval: Interval) -> list[str]:
    """The cells for a mean, an sd and an interval."""
    return [
        wording.number(mean, (interval[1] - interval[0]) / 4),
        wording.number(sd),
        wording.interval(interval),
    ]


def summary_cells(summary: MarginalSummary) -> list[str]:
    """The text under ``SUMMARY_HEADER``."""
    note = "" if summary.exact else " (from exact draws)"
    mean, sd, ends = moments(summary.mean, summary.sd, summary.interval)
    return [mean, sd, ends + note, wording.region(summary.hdr) + note]
