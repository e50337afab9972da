"""Numbers and tables as text, for reprs, the terminal and reports alike."""

import math
import re
from collections.abc import Iterable, Sequence


def number(value: float | None, scale: float | None = None, digits: int = 4) -> str:
    """``digits`` significant digits, and more where a spread ``scale`` needs them to show."""
    if value is None or not math.isfinite(value):
        return "does not exist"
    if value and scale and math.isfinite(scale):
        beyond = math.floor(math.log10(abs(value))) - math.floor(math.log10(abs(scale)))
        digits = min(16, max(digits, beyond + 3))
    if value < 1 and f"{value:.{digits}g}" == "1":
        # A proportion short of 1 must not read as certainty.
        digits = min(17, 1 - math.floor(math.log10(1 - value)))
    if 10**digits <= abs(value) < 1e7:
        return f"{value:.0f}"
    return f"{value + 0.0:.{digits}g}"


def estimated(value: float, scale: float | None = None, digits: int = 4) -> str:
    """A moment from draws, which cannot show that it does not exist."""
    return number(value, scale, digits) if math.isfinite(value) else "not estimated"


def interval(ends: Sequence[float]) -> str:
    low, high = ends
    return " to ".join(
        number(end, (high - low) / 2) if math.isfinite(end) else str(end) for end in ends
    )


def region(intervals: Iterable[Sequence[float]]) -> str:
    return " and ".join(map(interval, intervals))


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    padded = (zip(line, widths, strict=True) for line in lines)
    return "\n".join(
        "  ".join(cell.ljust(width) for cell, width in line).rstrip() for line in padded
    )


def tidy(text: str) -> str:
    """Without the noise of floats, as in 0.015324000000000004."""
    return re.sub(r"\d+\.\d{12,}(e[-+]\d+)?", lambda match: f"{float(match[0]):.10g}", text)
