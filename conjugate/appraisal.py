"""The records in which a family answers questions about itself as a prior."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from conjugate.arrays import Array
from conjugate.distributions import Distribution

#: A vague prior has at most this share of the precision of what it covers: twice the width.
VAGUE_SHARE = 0.25
#: A proper prior with this share of the data's weight stands in for an improper one.
NEGLIGIBLE = 1e-14


def least(values: Iterable[Array]) -> Array:
    """The smallest, entry by entry."""
    return reduce(np.minimum, values)


def ratio(of_prior: Array, of_data: Array) -> Array:
    """0 where the data add nothing, since no prior weighs little beside that."""
    return of_prior / np.where(of_data > 0, of_data, np.inf)


def log_scale_size(sizes: Iterable[Array], centres: Iterable[Array], centre: Array) -> Array:
    """A gamma's shape, at most 1, that on the log scale covers several other gammas."""
    return least(
        np.minimum(VAGUE_SHARE * size, 1 / np.maximum(abs(np.log(own / centre)), 1))
        for size, own in zip(sizes, centres, strict=True)
    )


class Worth(NamedTuple):
    """What a prior is worth for one parameter, in ``Family.unit``."""

    #: The data that the conjugate update treats the prior as.
    size: Array
    #: The prior mean of −(log p)″ over one unit's Fisher information (Neuenschwander et al. 2020).
    elir: Array
    #: The observations in one ``unit``: for a rate, the events that the prior expects there.
    per_unit: Array = 1.0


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
