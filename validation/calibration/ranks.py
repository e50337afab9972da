"""Where the truth falls among a chain's draws, once they are thinned to independence."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from conjugate.arrays import Array
from validation.core.fitter import Fit
from validation.core.ranking import mid_ranks
from validation.verdict.draws.mixing import autocorrelation_time

# Values this close differ by rounding alone.
_TIE = 8 * np.finfo(float).eps
#: A correlation this small between successive draws does not show in the ranks.
_HARMLESS = 0.02


def thinned(draws: Array, fit: Fit) -> Array:
    """Of these quantities at a fit's draws, the columns that are as good as independent."""
    size = draws.shape[1]
    step = 1 if fit.independent else size if fit.stuck else min(thinning(draws), size)
    return draws[:, step - 1 :: step]


def thinning(draws: Array) -> int:
    """The step that suits the slowest quantity, in its location or in its spread.

    NUTS is antithetic, so the location alone can look better than independent.
    """
    times = autocorrelation_time(_location_and_spread(draws[~constant(draws)]))
    # Two values in equal shares fold into a constant, which says nothing about mixing.
    return int(np.ceil(times[np.isfinite(times)].max(initial=1)))


def _location_and_spread(draws: Array) -> Array:
    """Each row's ranks about their middle, with ties averaged, and then those folded."""
    centred = np.empty(draws.shape)
    for row, values in enumerate(draws):
        centred[row] = mid_ranks(values) - (len(values) + 1) / 2
    return np.concatenate([centred, abs(centred)])


def unthinned(truth: Array, draws: Array, rng: np.random.Generator) -> dict[str, Any]:
    """Ranks among all the draws, and the autocorrelations that say whether those can be used."""
    series, size = _location_and_spread(draws), draws.shape[1]
    series -= series.mean(-1, keepdims=True)
    # For independent draws, the estimate averages -1 / size.
    correlations = (series[:, 1:] * series[:, :-1]).sum(-1) / (series**2).sum(-1) + 1 / size
    return {
        "ranks": fractional_ranks(truth, draws, rng).tolist(),
        "kept": size,
        "correlations": np.nan_to_num(correlations).round(3).tolist(),
    }


def look_independent(records: Sequence[Mapping[str, Any]]) -> bool:
    """Whether no quantity's draws are correlated with the next, over these ``unthinned`` fits.

    One short chain could hide a correlation that matters. A whole run's cannot.
    """
    if not records:
        return False
    mean = np.mean([record["correlations"] for record in records], axis=0)
    draws = sum(record["kept"] for record in records)
    return bool(abs(mean).max() <= _HARMLESS + 5 / np.sqrt(draws))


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
