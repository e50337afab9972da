"""Probabilities, sizes and summaries as text."""

import math
import re
from collections.abc import Sequence

from validation.core.summaries import Interval, MarginalSummary
from validation.text.wording import estimated, number


def percentage(level: float) -> str:
    return f"{100 * level:.10g}%"


def summary_header(level: float) -> list[str]:
    return [
        "mean",
        "sd",
        f"{percentage(level)} equal-tailed",
        f"{percentage(level)} highest-density",
    ]


def large(value: float, digits: int = 4) -> str:
    """A positive number, with separators once it is in the thousands."""
    return f"{value:,.0f}" if 1000 <= value < 1e7 else number(value, digits=digits)


def with_error(value: float, error: float) -> str:
    """To the first digit of its error; as any other number where that is 0."""
    if not (0 < error < math.inf and math.isfinite(value)):
        return number(value)
    place = math.floor(math.log10(float(f"{error:.1g}")))
    if -7 < place < 5 and abs(value) < 1e9:
        decimals = max(-place, 0)
        return f"{round(value, -place) + 0.0:.{decimals}f} ± {round(error, -place):.{decimals}f}"
    digits = math.floor(math.log10(max(abs(value), error))) - place + 1
    return f"{value:.{max(digits, 1)}g} ± {error:.1g}"


def short_call(call: str, digits: int = 12) -> str:
    """A constructor call without the last digits of its numbers, which rounding has made noise."""
    return re.sub(r"\b\d+\.\d+(?:e[-+]\d+)?", lambda found: f"{float(found[0]):.{digits}g}", call)


def some(items: Sequence[str], most: int) -> str:
    """The first few, and how many more there are."""
    if len(items) <= most + 1:
        return listed(items)
    return f"{', '.join(items[:most])} and {len(items) - most:,} more"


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


def data_amount(size: float, unit: str, outcome: str | None) -> str:
    """Such as "9 observations of wing" or "24 patients with outcome cured"."""
    if not float(size).is_integer() and "exposure" not in unit:
        # An estimate has no count of its own, only the size that its standard error implies.
        return f"data worth {amount(size, unit)}"
    if not outcome:
        return amount(size, unit)
    return f"{amount(size, unit)} {'of' if unit == 'observations' else 'with outcome'} {outcome}"


def on_log_scale(labels: Sequence[str]) -> list[str]:
    """A bound of 1 that was meant for the ratio is met by almost any log ratio."""
    return [
        f"{label} is a log ratio, so no effect is {label} = 0; the ratio itself is exp({label})."
        for label in labels
    ]


def moments(mean: float, sd: float, interval: Interval, sampled: bool = False) -> list[str]:
    """The cells for a mean, an sd and an interval. Those from draws show fewer digits."""
    width = interval[1] - interval[0]
    if sampled:
        centre = (
            rounded(mean, max(width, sd, key=_size)) if math.isfinite(mean) else estimated(mean)
        )
        return [centre, estimated(sd, digits=2), rounded_span(interval, width)]
    return [number(mean, width / 4), number(sd), span(interval)]


def _size(value: float) -> float:
    return value if math.isfinite(value) else 0.0


def rounded(value: float, width: float) -> str:
    """To about a hundredth of an interval's width, which is all that draws can tell."""
    return with_error(value, width / 100).partition(" ±")[0]


def rounded_span(ends: Sequence[float], width: float) -> str:
    """An end far nearer to 0 than the interval is wide keeps two digits of its own."""
    if all(abs(end) < 1e9 and end % 1 == 0 for end in ends):
        return " to ".join(f"{end:.0f}" for end in ends)
    return " to ".join(
        number(end, digits=2) if abs(end) < width / 10 and ends[0] > 0 else rounded(end, width)
        for end in ends
    )


def summary_cells(summary: MarginalSummary, sampled: bool = False) -> list[str]:
    """The text under ``summary_header``."""
    mean, sd, ends = moments(summary.mean, summary.sd, summary.interval, sampled)
    if sampled:
        width = summary.interval[1] - summary.interval[0]
        return [mean, sd, ends, " and ".join(rounded_span(part, width) for part in summary.hdr)]
    note = "" if summary.exact else " (from exact draws)"
    return [mean, sd, ends + note, " and ".join(map(span, summary.hdr)) + note]
