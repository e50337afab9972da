"""Each score's mean and its standard error, by batch means."""

from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array
from validation.verdict.draws.score_sums import ScoreSums
from validation.verdict.draws.scores import TAIL_MASS

_FEWEST_BATCHES, _MOST_BATCHES = 10, 64
_TIMES_IN_A_BATCH = 10


@dataclass(frozen=True, eq=False)
class ScoreMeans:
    mean: Array
    se: Array
    df: int


def score_means(sums: ScoreSums) -> tuple[ScoreMeans, ScoreMeans, Array]:
    """Over all chains; location and spread in each chain; an error that counts the chains' spread.

    The first two judge each chain against its own variation only, so that a chain which sits in
    the wrong place cannot hide by widening the error bars.
    """
    time, length = max(sums.times.max(), 1.0), sums.length
    wanted = np.clip(length / (_TIMES_IN_A_BATCH * time), _FEWEST_BATCHES, _MOST_BATCHES)
    sizes, batches = sums.batches(int(wanted))
    count, means = len(sizes), batches.sum(-1) / length
    squares = ((batches - sizes * means[..., None]) ** 2 / sizes).sum(-1)
    # Batches of length b miss about time / 2b of the long-run variance. This adds twice that.
    within = squares / (count - 1) * (1 + time * count / length)
    mean, total = means.mean(0), sums.chains * length
    pooled = _as_if_right(sums, mean, within.mean(0), sums.times[1].mean(0))
    between = length * ((means - mean) ** 2).sum(0) / (sums.chains * count - 1)
    own = slice(sums.scores.rows("spread").stop)
    chain_se = np.sqrt(_as_if_right(sums, means, within, sums.times[1]) / length)
    return (
        ScoreMeans(mean, np.sqrt(pooled / total), sums.chains * (count - 1)),
        ScoreMeans(means[:, own], chain_se[:, own], count - 1),
        np.sqrt((pooled + between) / total),
    )


def _as_if_right(sums: ScoreSums, mean: Array, variance: Array, tail_time: Array) -> Array:
    """Raise the long-run variance of skewed scores to what it would be at the right mean.

    A run that happens to miss the tails also sees too little variance in them. Left alone, the
    two together would raise false alarms, and a tail never visited would have no error at all.
    """
    variance, rows = variance.copy(), sums.scores.rows("spread")
    variance[..., rows] /= np.clip(1 + np.sqrt(2) * mean[..., rows], 1e-300, 1) ** 2 + 1e-300
    for kind, mass in TAIL_MASS.items():
        rows = sums.scores.rows(kind)
        share_seen = np.clip(1 + mean[..., rows] * np.sqrt((1 - mass) / mass), 1e-6, 1)
        variance[..., rows] = np.maximum(variance[..., rows] / share_seen, np.maximum(tail_time, 1))
    return np.maximum(variance, 1e-24)
