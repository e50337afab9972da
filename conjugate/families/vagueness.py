"""What the families share in making vague and reference priors."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from conjugate.arrays import Array

#: A vague prior has at most this share of the precision of what it covers: twice the width.
VAGUE_SHARE = 0.25
#: A proper prior with this share of the data's weight stands in for an improper one.
NEGLIGIBLE = 1e-14


def least(values: Iterable[Array]) -> Array:
    """The smallest, entry by entry."""
    return reduce(np.minimum, values)


def beside_data(of_prior: Array, of_data: Array) -> Array:
    """0 where the data add nothing, since no prior weighs little beside that."""
    return of_prior / np.where(of_data > 0, of_data, np.inf)


def log_scale_size(sizes: Iterable[Array], centres: Iterable[Array], centre: Array) -> Array:
    """A gamma's shape, at most 1, that on the log scale covers several other gammas."""
    return least(
        np.minimum(VAGUE_SHARE * size, 1 / np.maximum(abs(np.log(own / centre)), 1))
        for size, own in zip(sizes, centres, strict=True)
    )
