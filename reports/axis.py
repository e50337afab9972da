"""One axis of a chart: where values fall on it, and its tick labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    #: The positions of ``low`` and ``high`` on the page.
    ends: tuple[float, float]
    log: bool

    @classmethod
    def fit(cls, values: Any, start: float, stop: float, log: bool, padding: float) -> "Axis":
        values = _scaled(values, log)
        values = values[np.isfinite(values)]
        low, high = (values.min(), values.max()) if values.size else (0.0, 1.0)
        margin = padding * (high - low) if high > low else abs(high) / 2 or 1.0
        return cls(low - margin * (low != 0 or high == low), high + margin, (start, stop), log)

    def place(self, values: Any) -> Any:
        share = np.clip((_scaled(values, self.log) - self.low) / (self.high - self.low), 0, 1)
        return np.round(self.ends[0] + share * (self.ends[1] - self.ends[0]), 1)

    def _tick_values(self) -> Any:
        if self.log and self.high - self.low >= 1:
            step = np.ceil((self.high - self.low) / 5)
            decades = 10 ** np.arange(np.floor(self.low), self.high + 1e-9, step)
            values = np.outer(decades, [1, 2, 5] if self.high - self.low < 2.1 else [1]).ravel()
            return values[
                abs(np.log10(values) - (self.low + self.high) / 2)
                <= (self.high - self.low) / 2 + 1e-9
            ]
        low, high = (10**self.low, 10**self.high) if self.log else (self.low, self.high)
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10((high - low) / 5))
        step = steps[np.argmax(steps >= (high - low) / 5.5)]
        return (np.ceil(low / step - 1e-9) + np.arange(7))[
            : int(np.floor(high / step + 1e-9) - np.ceil(low / step - 1e-9)) + 1
        ] * step

    def _offset(self) -> float:
        """What to subtract from ticks that differ only in their last digits."""
        values = self._tick_values()
        crowded = values.size and abs(values[0]) > 1e4 * np.ptp(values) > 0
        return float(values[0]) if crowded else 0.0

    @property
    def note(self) -> str:
        offset = self._offset()
        return f" {'−' if offset > 0 else '+'} {abs(offset):.15g}" if offset else ""

    def ticks(self) -> list[tuple[float, str]]:
        values, offset = self._tick_values(), self._offset()
        labels = [_label(value - offset, 3 if offset else 6) for value in values]
        return list(zip(self.place(values).tolist(), labels, strict=True))


def _scaled(values: Any, log: bool) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log10(values) if log else np.asarray(values, float)


def _label(value: float, digits: int) -> str:
    text = f"{value + 0.0:.{digits}g}"
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-").replace("-", "−")
