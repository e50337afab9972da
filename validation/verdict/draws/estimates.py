"""Each score's mean and its standard error, by batch means."""

from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array
from validation.verdict.draws.scores import TAIL_MASS
from validation.verdict.draws.tally import Tally

_FEWEST_BATCHES, _MOST_BATCHES = 10, 64
_TIMES_IN_A_BATCH = 10


@dataclass(frozen=True, eq=False)
class Estimates:
    mean: Array
    se: Array
    df: int


def estimate(tally: Tally) -> tuple[Estimates, Estimates, Array]:
    """Over all chains; for each chain, as (chain, score); and an error that counts their spread.

    The first two judge each chain against its own variation only, so that a chain which sits in
    the wrong place cannot hide by widening the error bars.
    """
    time, length = max(tally.times.max(), 1.0), tally.length
    wanted = np.clip(length / (_TIMES_IN_A_BATCH * time), _FEWEST_BATCHES, _MOST_BATCHES)
    sizes, sums = tally.batches(int(wanted))
    count, means = len(sizes), sums.sum(-1) / length
    squares = ((sums - sizes * means[..., None]) ** 2 / sizes).sum(-1)
    # Batches of length b miss about time / 2b of the long-run variance. This adds twice that.
    within = squares / (count - 1) * (1 + time * count / length)
    mean, total = means.mean(0), tally.chains * length
    pooled = _as_if_right(tally, mean, within.mean(0), tally.times[1].mean(0))
    between = length * ((means - mean) ** 2).sum(0) / (tally.chains * count - 1)
    return (
        Estimates(mean, np.sqrt(pooled / total), tally.chains * (count - 1)),
        Estimates(
            means, np.sqrt(_as_if_right(tally, means, within, tally.times[1]) / length), count - 1
        ),
        np.sqrt((pooled + between) / total),
    )


def _as_if_right(tally: Tally, mean: Array, variance: Array, tail_time: Array) -> Array:
    """Raise the long-run variance of skewed scores to what it would be at the right mean.

    A run that happens to miss the tails also sees too little variance in them. Left alone, the
    two together would raise false alarms, and a tail never visited would have no error at all.
    """
    variance, rows = variance.copy(), tally.scores.rows("spread")
    variance[..., rows] /= np.clip(1 + np.sqrt(2) * mean[..., rows], 1e-300, 1) ** 2 + 1e-300
    for kind, mass in TAIL_MASS.items():
        rows = tally.scores.rows(kind)
        share_seen = np.clip(1 + mean[..., rows] * np.sqrt((1 - mass) / mass), 1e-6, 1)
        variance[..., rows] = np.maximum(variance[..., rows] / share_seen, np.maximum(tail_time, 1))
    return np.maximum(variance, 1e-24)
