"""One-dimensional distributions with array parameters, built on ``scipy.special``.

Importing ``scipy.stats``, or freezing one of its distributions, costs more than the inference.
"""

from conjugate.distributions.base import Distribution
from conjugate.distributions.beta import Beta, BetaPrime
from conjugate.distributions.difference import subtract
from conjugate.distributions.discrete import (
    BetaBinomialCounts,
    BetaNegativeBinomialCounts,
    PoissonGammaCounts,
)
from conjugate.distributions.gamma import Gamma, InverseGamma
from conjugate.distributions.mixed import Mixed
from conjugate.distributions.sampled import Sampled
from conjugate.distributions.symmetric import Normal, StudentT

__all__ = [
    "Beta",
    "BetaBinomialCounts",
    "BetaNegativeBinomialCounts",
    "BetaPrime",
    "Distribution",
    "Gamma",
    "InverseGamma",
    "Mixed",
    "Normal",
    "PoissonGammaCounts",
    "Sampled",
    "StudentT",
    "subtract",
]
