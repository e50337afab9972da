"""What the shape of ranks that are not uniform says about the posterior."""

import numpy as np

from conjugate.arrays import Array

_CLEAR = 3.0


def reading(ranks: Array) -> str:
    """By the first two Legendre components, each standard normal for uniform ranks."""
    centred = 2 * ranks - 1
    lean = np.sqrt(3 * len(ranks)) * centred.mean()
    # About the ranks' own mean, or a shift alone would look like a change of width.
    spread = np.sqrt(5 * len(ranks)) * (3 * centred.var() - 1) / 2
    found = {
        "biased low" if lean > 0 else "biased high": abs(lean),
        "too narrow" if spread > 0 else "too wide": abs(spread),
    }
    # A strong shift piles the ranks at one end, whatever the width.
    least = max(_CLEAR, max(found.values()) * 0.75)
    return " and ".join(name for name in found if found[name] >= least) or "misshapen"
