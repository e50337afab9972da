"""What a family's file in ``cases`` builds its problems from."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files

import numpy as np
from arviz_stats.base import array_stats
from scipy import special

from conjugate import Family
from conjugate.arrays import Array, Values


@dataclass(frozen=True)
class Quantity:
    """A number that both the exact posterior and its draws, by label, can give."""

    name: str
    exact: Callable[[Family], Array]
    from_draws: Callable[[Values], Array] | None = None


@dataclass(frozen=True)
class Published:
    quantity: Quantity
    printed: str
    #: Where the source slipped: the right digits, and what went wrong.
    corrected: str | None = None
    slip: str | None = None


@dataclass(frozen=True, eq=False)
class Case:
    name: str
    prior: Family
    #: The arguments of ``prior.update``.
    data: Values
    source: str | None = None
    published: tuple[Published, ...] = ()


@dataclass(frozen=True)
class Setting:
    """One point of the sweep. A family ignores what has no meaning for it."""

    n: int
    #: Roughly, how many observations the prior is worth.
    strength: float
    #: The data's unit, and their distance from 0 in that unit.
    scale: float = 1.0
    offset: float = 0.0
    #: How far the prior sits from the truth, in sds of one observation.
    conflict: float = 0.0
    #: Picks among a family's designs.
    variant: int = 0

    @property
    def origin(self) -> float:
        return self.offset * self.scale


def mean(label: str = "theta") -> Quantity:
    return Quantity(
        f"mean of {label}", lambda p: p.marginal(label).mean(), lambda d: d[label].mean()
    )


def variance(label: str = "theta") -> Quantity:
    return Quantity(
        f"variance of {label}", lambda p: p.marginal(label).var(), lambda d: d[label].var()
    )


def quantile(q: float, label: str = "theta") -> Quantity:
    return Quantity(
        f"{q:.1%} quantile of {label}",
        lambda p: p.marginal(label).ppf(q),
        lambda d: np.quantile(d[label], q),
    )


def above(threshold: float, label: str = "theta") -> Quantity:
    return Quantity(
        f"P({label} > {threshold:g})",
        lambda p: p.marginal(label).sf(threshold),
        lambda d: (d[label] > threshold).mean(),
    )


def greater_than(other: Family, label: str = "theta") -> Quantity:
    return Quantity(
        f"P({label} > that of {other!r})",
        lambda posterior: posterior.probability_greater(other, label),
        lambda draws: other.marginal(label).cdf(draws[label]).mean(),
    )


def interval(low: str, high: str) -> tuple[Published, Published]:
    return Published(quantile(0.025), low), Published(quantile(0.975), high)


def hdi_end(end: int, label: str = "theta") -> Quantity:
    return Quantity(
        f"{('lower', 'upper')[end]} end of the 95% HDI of {label}",
        lambda posterior: posterior.marginal(label).hdi()[end],
        lambda draws: array_stats.hdi(draws[label].ravel(), 0.95)[end],
    )


def of_the_data(name: str, value: float) -> Quantity:
    return Quantity(name, lambda posterior: value)


def column(file: str, name: str) -> Array:
    """Of one of the textbook data sets."""
    with (files("validation") / "data" / file).open() as table:
        return np.array(np.genfromtxt(table, delimiter=",", names=True)[name])


def observations_with(n: int, mean: float, sd: float) -> Array:
    """Normal-looking observations that have exactly this summary."""
    scores = special.ndtri((np.arange(n) + 0.5) / n)
    return mean + sd * scores / scores.std(ddof=1)
