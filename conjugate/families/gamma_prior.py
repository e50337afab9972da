"""θ ~ Gamma(shape, rate), updated by events in an exposure however they were sampled."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from conjugate import checks
from conjugate.arrays import Array, Floats, Numbers, Shape, Values
from conjugate.distributions import Gamma
from conjugate.distributions.special import deviance
from conjugate.export import Law
from conjugate.families import elicitation
from conjugate.families.vagueness import VAGUE_SHARE, beside_data, least, log_scale_size
from conjugate.family import Conditional, Family
from conjugate.parameters import POSITIVE, Parameter


class Events(NamedTuple):
    """The sufficient statistics of a rate."""

    n: Array
    events: Array
    exposure: Array


class GammaPrior(Family):
    """θ ~ Gamma(shape, rate): the half that families of events in time or exposure share.

    A family derives from it and declares its likelihood, with ``Events`` as its statistics.
    """

    parameters = (Parameter("theta", POSITIVE),)

    shape: Floats
    rate: Floats

    def __init__(self, shape: ArrayLike, rate: ArrayLike) -> None:
        self._set(shape=checks.positive("shape", shape), rate=checks.positive("rate", rate))

    @classmethod
    def from_interval(cls, lower: float, upper: float, probability: float = 0.95) -> Self:
        """The prior with this equal-tailed interval.

        Parameters
        ----------
        lower, upper : float
            The ends of the interval, above 0.
        probability : float
            The prior probability between them.

        Examples
        --------
        >>> from conjugate import GammaPoisson
        >>> prior = GammaPoisson.from_interval(0.5, 4)
        >>> print(f"{prior.shape:.2f} {prior.rate:.2f}")
        4.02 2.20
        """
        return cls(*elicitation.gamma(*elicitation.stated(lower, upper, probability, POSITIVE)))

    def absorb(self, statistics: Events, power: Numbers = 1.0) -> Self:
        return self._unchecked(
            shape=self.shape + power * statistics.events,
            rate=self.rate + power * statistics.exposure,
        )

    def log_kernel(self, values: Values, statistics: Events) -> Floats:
        # Events can come in no time at all; any tiny exposure then gives the same kernel.
        exposure = np.maximum(statistics.exposure, 1e-150)
        return -deviance(statistics.events, values["theta"] * exposure)

    def conditionals(self, values: Values) -> list[Conditional]:
        return [Conditional("theta", values["theta"], Gamma(self.shape, self.rate))]

    def laws(self) -> list[Law]:
        return [Law("theta", "gamma", (self.shape, self.rate))]

    def centre(self) -> dict[str, Floats]:
        return {"theta": self.shape / self.rate}

    def _draw(self, shape: Shape, rng: np.random.Generator) -> dict[str, Array]:
        return {"theta": Gamma(self.shape, self.rate).draw(shape, rng)}

    def _marginal(self, name: str, index: Shape) -> Gamma:
        return Gamma(self.shape, self.rate)

    def estimate(self, statistics: Events) -> dict[str, Floats]:
        return {"theta": statistics.events / statistics.exposure}

    def adjusted(self, label: str, shift: Numbers = 0.0, strength: Numbers = 1.0) -> Self:
        return self._unchecked(
            shape=strength * self.shape * np.exp(shift), rate=strength * self.rate
        )

    def tempered(self, power: float) -> Self:
        return self._unchecked(shape=power * (self.shape - 1) + 1, rate=power * self.rate)

    def covering(self, stated: Family, centre: Values, statistics: Events | None) -> Self:
        """Worth one event, since a unit of exposure or of time is the user's choice."""
        parts = stated.members
        mean, means = centre["theta"], [part.shape / part.rate for part in parts]
        by_variance = least(
            VAGUE_SHARE / ((own / mean) ** 2 / part.shape + (own / mean - 1) ** 2)
            for part, own in zip(parts, means, strict=True)
        )
        shape = np.minimum(by_variance, log_scale_size([p.shape for p in parts], means, mean))
        return self._unchecked(shape=shape, rate=shape / mean)

    def pull(self, statistics: Events) -> Floats:
        return np.maximum(
            self.shape / np.maximum(statistics.events, 1),
            beside_data(self.rate, statistics.exposure),
        )
