"""Ranks of draws. SciPy's ``rankdata`` takes several times as long."""

import numpy as np

from conjugate.arrays import Array


def mid_ranks(values: Array) -> Array:
    """Of one row, counted from 1, with ties averaged."""
    order = values.argsort()
    ordered = values[order]
    ends = ordered.searchsorted(ordered, "left") + ordered.searchsorted(ordered, "right")
    ranks = np.empty(len(values))
    ranks[order] = (ends + 1) / 2
    return ranks
