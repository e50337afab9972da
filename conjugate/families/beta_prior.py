"""θ ~ Beta(a, b), updated by successes and failures however they were sampled."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from conjugate import checks
from conjugate.appraisal import Worth
from conjugate.arrays import Array, Floats, Numbers, Shape, Values
from conjugate.distributions import Beta
from conjugate.distributions.special import deviance
from conjugate.export import Law
from conjugate.families import elicitation
from conjugate.families.vagueness import VAGUE_SHARE, least
from conjugate.family import Conditional, Family
from conjugate.parameters import UNIT_INTERVAL, Parameter


class Outcomes(NamedTuple):
    """The sufficient statistics of a proportion."""

    successes: Array
    failures: Array

    @property
    def n(self) -> Array:
        return self.successes + self.failures


class BetaPrior(Family):
    """θ ~ Beta(a, b): the half that families of successes and failures share.

    A family derives from it and declares its likelihood, with ``Outcomes`` as its statistics.
    """

    parameters = (Parameter("theta", UNIT_INTERVAL),)
    unit = "trials"

    a: Floats
    b: Floats

    def __init__(self, a: ArrayLike, b: ArrayLike) -> None:
        self._set(a=checks.positive("a", a), b=checks.positive("b", b))

    @classmethod
    def from_interval(cls, lower: float, upper: float, probability: float = 0.95) -> Self:
        """The prior with this equal-tailed interval.

        Parameters
        ----------
        lower, upper : float
            The ends of the interval, between 0 and 1.
        probability : float
            The prior probability between them.

        Examples
        --------
        >>> from conjugate import BetaBinomial
        >>> prior = BetaBinomial.from_interval(0.1, 0.4)
        >>> print(f"{prior.a:.2f} {prior.b:.2f}")
        6.67 22.04
        """
        return cls(*elicitation.beta(*elicitation.stated(lower, upper, probability, UNIT_INTERVAL)))

    def absorb(self, statistics: Outcomes, power: Numbers = 1.0) -> Self:
        successes, failures = statistics
        return self._unchecked(a=self.a + power * successes, b=self.b + power * failures)

    def log_kernel(self, values: Values, statistics: Outcomes) -> Floats:
        n, theta = statistics.n, values["theta"]
        return -deviance(statistics.successes, n * theta) - deviance(
            statistics.failures, n * (1 - theta)
        )

    def conditionals(self, values: Values) -> list[Conditional]:
        return [Conditional("theta", values["theta"], Beta(self.a, self.b))]

    def laws(self) -> list[Law]:
        return [Law("theta", "beta", (self.a, self.b))]

    def centre(self) -> dict[str, Floats]:
        return {"theta": UNIT_INTERVAL.interior(self.a / (self.a + self.b))}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        return {"theta": Beta(self.a, self.b).draw(shape, rng)}

    def _marginal(self, name: str, index: Shape) -> Beta:
        return Beta(self.a, self.b)

    def estimate(self, statistics: Outcomes) -> dict[str, Floats]:
        return {"theta": statistics.successes / statistics.n}

    def adjusted(self, label: str, shift: Numbers = 0.0, strength: Numbers = 1.0) -> Self:
        odds, size = np.log(self.a / self.b) + shift, strength * (self.a + self.b)
        return self._unchecked(a=size * special.expit(odds), b=size * special.expit(-odds))

    def tempered(self, power: float) -> Self:
        return self._unchecked(a=power * (self.a - 1) + 1, b=power * (self.b - 1) + 1)

    def covering(self, stated: Family, centre: Values, statistics: Outcomes | None) -> Self:
        """The uniform, as in RBesT, whatever the centre; U-shaped where the uniform is no wider."""
        parts = stated.members
        size = least(part.a + part.b for part in parts)
        # The a + b of the symmetric beta with the stated variance, which for the uniform is 2.
        matched = np.maximum(0.25 / stated.marginal("theta").var() - 1, 1e-12)
        size = np.minimum(size, matched)
        shape = np.where(size > 2, 1.0, VAGUE_SHARE * size / 2)[()]
        return self._unchecked(a=shape, b=shape)

    def pull(self, statistics: Outcomes) -> Floats:
        return (self.a + self.b) / statistics.n

    def worth(self, label: str, statistics: Outcomes | None = None) -> Worth:
        bounded = self._unchecked(a=np.maximum(self.a, 1), b=np.maximum(self.b, 1))
        return Worth(self.a + self.b, self.a + self.b, without_pole=bounded)

    def unit_variance(self, label: str, values: Values, statistics: Outcomes) -> Floats:
        return values["theta"] * (1 - values["theta"])
