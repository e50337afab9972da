"""The scales on which two variables are compared: their own, their log and their logit."""

from enum import StrEnum

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.distributions import Beta, Distribution, Gamma, Mixed, Normal
from conjugate.distributions.rescaled import Logged, LogOdds
from conjugate.errors import InputError
from conjugate.parameters import POSITIVE, REAL, UNIT_INTERVAL, Support


class Scale(StrEnum):
    OWN = "own"
    LOG = "log"
    LOGIT = "logit"

    @property
    def support(self) -> Support:
        """The set that this scale spreads over the whole line."""
        return {"own": REAL, "log": POSITIVE, "logit": UNIT_INTERVAL}[self.value]


def parts(distribution: Distribution) -> list[tuple[Array, Distribution]]:
    """The weight and the distribution of each component."""
    if isinstance(distribution, Mixed):
        weights = np.moveaxis(np.exp(distribution.log_weights), -1, 0)
        return list(zip(weights, distribution.components, strict=True))
    return [(1.0, distribution)]


def on_scale(distribution: Distribution, scale: Scale) -> Distribution:
    if scale is Scale.OWN:
        return distribution
    if isinstance(distribution, Mixed):
        components = tuple(on_scale(each, scale) for each in distribution.components)
        return Mixed(distribution.log_weights, components)
    if scale is Scale.LOG and isinstance(distribution, Beta | Gamma):
        return Logged(distribution)
    if scale is Scale.LOGIT and isinstance(distribution, Beta):
        return LogOdds(distribution)
    if scale is Scale.LOGIT:
        raise InputError("only proportions have odds")
    raise InputError(
        "a ratio needs proportions or rates; for means that are logs already, write exp(a - b)"
    )


@np.errstate(all="ignore")
def mean_of_power(distribution: Distribution, scale: Scale, power: int) -> Array:
    """E exp(power × the variable on its scale)."""
    total: Array = 0.0
    for weight, part in parts(distribution):
        if isinstance(part, Normal):
            value = np.exp(power * part.loc + (power * part.scale) ** 2 / 2)
        elif isinstance(part, Gamma) and scale is Scale.LOG:
            value = _rising(part.a, power) / part.rate**power
        elif isinstance(part, Beta) and scale is Scale.LOGIT:
            value = _rising(part.a, power) * _rising(part.b, -power)
        elif isinstance(part, Beta) and scale is Scale.LOG:
            over = _rising(part.a + part.b, power)
            value = np.where(part.a + power > 0, _rising(part.a, power) / over, np.inf)
        else:
            raise InputError("exp() is for means that are logs already; write a / b for a ratio")
        total = total + np.where(weight > 0, weight * value, 0.0)
    return total


def _rising(shape: Array, power: int) -> Array:
    return np.where(shape + power > 0, special.poch(shape, power), np.inf)
