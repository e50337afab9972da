"""Where the truth falls among a chain's draws, once they are thinned to independence."""

import numpy as np
from scipy.stats import rankdata

from conjugate.arrays import Array
from validation.core.fitter import Fit
from validation.verdict.draws.mixing import autocorrelation_time

# Values this close differ by rounding alone.
_TIE = 8 * np.finfo(float).eps


def thinned(draws: Array, fit: Fit) -> Array:
    """Of these quantities at a fit's draws, the columns that are as good as independent."""
    size = draws.shape[1]
    step = 1 if fit.independent else size if fit.stuck else min(thinning(draws), size)
    return draws[:, step - 1 :: step]


def thinning(draws: Array) -> int:
    """The step that suits the slowest quantity, in its location or in its spread.

    NUTS is antithetic, so the location alone can look better than independent.
    """
    size = draws.shape[-1]
    order = rankdata(draws[~constant(draws)], axis=-1) - (size + 1) / 2
    times = autocorrelation_time(np.concatenate([order, abs(order)]))
    # Two values in equal shares fold into a constant, which says nothing about mixing.
    return int(np.ceil(times[np.isfinite(times)].max(initial=1)))


def fractional_ranks(truth: Array, draws: Array, rng: np.random.Generator) -> Array:
    """Exactly uniform on (0, 1) where the truth is one more independent draw.

    One uniform number breaks ties and fills the gap between whole ranks, so that replicates which
    keep different numbers of draws can be pooled.
    """
    tied = _tied(draws, truth[:, None])
    below = ((draws < truth[:, None]) & ~tied).sum(-1)
    return (below + rng.random(len(truth)) * (tied.sum(-1) + 1)) / (draws.shape[-1] + 1)


def constant(values: Array) -> Array:
    return _tied(values.min(-1), values.max(-1))


def _tied(a: Array, b: Array) -> Array:
    return (a == b) | (abs(a - b) <= _TIE * np.minimum(abs(a), abs(b)))
