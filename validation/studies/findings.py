"""The first sentences of a study: what it found about one parameter."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

from validation.core.grammar import split_claim
from validation.studies.estimates import EQUAL_TAILED, MEAN
from validation.studies.row import Row
from validation.text.wording import number


def findings(
    rows: Sequence[Row], names: Mapping[str, str], probability: float, claim: str | None
) -> list[str]:
    """``rows`` are one parameter's, and ``names`` gives each prior a short name."""
    varied = [key for key in rows[0].truth if len({row.truth[key] for row in rows}) > 1]

    def place(row: Row) -> str:
        parts = [f"true {key} = {row.truth[key]:.6g}" for key in varied[:3]]
        if len({each.n for each in rows}) > 1:
            parts.append(f"n = {row.n:,}")
        text = f" at {', '.join(parts)}" if parts else ""
        return text + (f" under {names[row.prior]}" if len(names) > 1 else "")

    def measured(measure: str, method: str | None = None) -> list[Row]:
        chosen = [row for row in rows if row.measure == measure and method in (None, row.method)]
        return [row for row in chosen if math.isfinite(row.estimate)]

    return [
        *(_acceptance(measured("acceptance"), claim, place) if claim else []),
        *_coverage(measured("coverage", EQUAL_TAILED), probability, place),
        *_accuracy(measured("mse ratio", MEAN), measured("bias", MEAN), place),
    ]


def _share(row: Row) -> str:
    return f"{100 * row.estimate:.1f}% ± {100 * row.mcse:.1f}"


def _extremes(rows: Sequence[Row], place: Callable[[Row], str]) -> str:
    low, high = (pick(rows, key=lambda row: row.estimate) for pick in (min, max))
    if len(rows) == 1:
        return f"{_share(low)} of the time{place(low)}"
    if low.estimate == high.estimate:
        return f"{_share(low)} of the time at every point"
    return f"from {_share(low)} of the time{place(low)} to {_share(high)}{place(high)}"


def _acceptance(rows: Sequence[Row], claim: str, place: Callable[[Row], str]) -> Iterator[str]:
    holds = split_claim(claim).holds
    for is_true, name in ((False, "false (the type I error)"), (True, "true (the power)")):
        if some := [row for row in rows if holds(row.truth[row.parameter]) == is_true]:
            yield f"Where {claim} is {name}, it is accepted {_extremes(some, place)}."


def _coverage(
    rows: Sequence[Row], probability: float, place: Callable[[Row], str]
) -> Iterator[str]:
    if rows:
        yield (
            f"The {100 * probability:g}% interval for {rows[0].parameter} covers the truth "
            f"{_extremes(rows, place)}."
        )


def _accuracy(
    ratios: Sequence[Row], biases: Sequence[Row], place: Callable[[Row], str]
) -> Iterator[str]:
    if ratios:
        low, high = (pick(ratios, key=lambda row: row.estimate) for pick in (min, max))
        times = f"{number(low.estimate, digits=2)} times that of the frequentist estimator"
        if low is not high:
            times += f"{place(low)}, and up to {number(high.estimate, digits=2)} times{place(high)}"
        yield f"The mean squared error of the posterior mean of {low.parameter} is {times}."
    elif biases:
        worst = max(biases, key=lambda row: abs(row.estimate))
        largest = "largest " if len(biases) > 1 else ""
        yield (
            f"The {largest}bias of the posterior mean of {worst.parameter} is "
            f"{worst.text()}{place(worst)}."
        )
