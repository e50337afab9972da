"""A claim about one quantity, such as ``theta > 0``."""

import math
from dataclasses import dataclass

from conjugate import UndefinedError
from conjugate.arrays import Array
from conjugate.distributions import Distribution


@dataclass(frozen=True)
class Claim:
    label: str
    #: nan where only the parameter was named.
    bound: float = math.nan
    above: bool = True

    @property
    def stated(self) -> bool:
        return not math.isnan(self.bound)

    def require_stated(self) -> None:
        if not self.stated:
            raise UndefinedError(f'this needs a claim, such as "{self.label} > 0.5"')

    def probability(self, marginal: Distribution) -> Array:
        if not self.stated:
            return math.nan
        return marginal.sf(self.bound) if self.above else marginal.cdf(self.bound)

    def __str__(self) -> str:
        return f"{self.label} {'>' if self.above else '<'} {self.bound:.15g}"
