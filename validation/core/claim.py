"""A claim about one quantity: on one side of a bound, within an interval, or away from a point."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from conjugate import UndefinedError
from conjugate.arrays import Array


class Tails(Protocol):
    """As much of a distribution as a claim needs."""

    def cdf(self, x: Array) -> Array: ...

    def sf(self, x: Array) -> Array: ...


@dataclass(frozen=True)
class Claim:
    #: A parameter's label, or any text that the analysis understands, such as "active - placebo".
    label: str
    #: nan where only the quantity was named.
    bound: float = math.nan
    above: bool = True
    #: The upper end of an interval, which starts at ``bound``.
    upper: float = math.nan
    #: Whether it says only that the quantity is not ``bound``.
    differs: bool = False
    #: Whether ``bound`` and ``upper`` themselves satisfy it, which matters for a count.
    closed: tuple[bool, bool] = (False, False)

    @property
    def stated(self) -> bool:
        return not math.isnan(self.bound)

    @property
    def has_probability(self) -> bool:
        """A continuous prior is already sure that the quantity is not at any one point."""
        return self.stated and not self.differs

    @property
    def one_sided(self) -> bool:
        return self.has_probability and math.isnan(self.upper)

    @property
    def point(self) -> float | None:
        return self.bound if self.differs else None

    @property
    def low(self) -> float:
        return self.bound if self.above else -math.inf

    @property
    def high(self) -> float:
        if not self.above:
            return self.bound
        return math.inf if math.isnan(self.upper) else self.upper

    @property
    def ends(self) -> list[float]:
        """The one or two values at which it turns from true to false."""
        return [end for end in (self.bound, self.upper) if not math.isnan(end)]

    def require_stated(self) -> None:
        if not self.stated:
            raise UndefinedError(f'this needs a claim, such as "{self.label} > 0.5"')

    def require_probability(self) -> None:
        self.require_stated()
        if self.differs:
            raise UndefinedError("a claim against a point has a Bayes factor, but no probability")

    def holds(self, values: Array) -> Array:
        if self.differs:
            return np.not_equal(values, self.bound)
        at_an_end = [end for end, closed in zip(self.ends, self.closed, strict=False) if closed]
        return ((self.low < values) & (values < self.high)) | np.isin(values, at_an_end)

    def probability(self, distribution: Tails) -> Array:
        if not self.has_probability:
            return math.nan
        if self.one_sided:
            return distribution.sf(self.bound) if self.above else distribution.cdf(self.bound)
        # Measured from the nearer tail, a small probability keeps its digits.
        below, beyond = distribution.cdf(self.upper), distribution.sf(self.bound)
        from_below = below - distribution.cdf(self.bound)
        from_above = beyond - distribution.sf(self.upper)
        return np.where(below < beyond, from_below, from_above).clip(0, 1)[()]

    def probability_against(self, distribution: Tails) -> Array:
        """One less the probability, with the digits that the subtraction would lose."""
        below = distribution.cdf(self.low) if self.low > -math.inf else 0.0
        return below + (distribution.sf(self.high) if self.high < math.inf else 0.0)

    def __str__(self) -> str:
        first, second = ("=" * closed for closed in self.closed)
        if not math.isnan(self.upper):
            return f"{self.bound:.15g} <{first} {self.label} <{second} {self.upper:.15g}"
        sign = "!=" if self.differs else ">" if self.above else "<"
        return f"{self.label} {sign}{first} {self.bound:.15g}"
