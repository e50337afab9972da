"""The records in which a family answers questions about itself as a prior."""

from collections.abc import Callable
from typing import Any, NamedTuple

from conjugate.arrays import Array
from conjugate.distributions import Distribution


class Worth(NamedTuple):
    """What a prior is worth for one parameter, in ``Family.unit``."""

    #: The data that the conjugate update treats the prior as.
    size: Array
    #: The prior mean of −(log p)″ over one unit's Fisher information (Neuenschwander et al. 2020).
    elir: Array


class Predicted(NamedTuple):
    """One sufficient statistic, and its prior predictive distribution given those before it."""

    label: str
    value: Array
    distribution: Distribution
    #: Why the distribution is only approximate, if it is.
    caveat: str = ""


class Replication(NamedTuple):
    """Repeats of a study, as one statistic that carries the parameter and nodes for the others."""

    #: That statistic's distribution, given the parameter's true value.
    statistic: Callable[[Array], Distribution]
    #: The family's statistics from its values. Their last axis lines up with ``weights``.
    rebuild: Callable[[Array], Any]
    weights: Array = (1.0,)
    #: Whether the nodes are seeded draws rather than a quadrature rule.
    simulated: bool = False
    #: What is held fixed besides the size of the study.
    given: str = ""
