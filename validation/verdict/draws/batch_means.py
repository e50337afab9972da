"""How far each score's mean lies from the right one, and its standard error, by batch means."""

import numpy as np

from conjugate.arrays import Array
from validation.core.reference import ScoreMeans
from validation.verdict.draws.score_sums import ScoreSums

_FEWEST_BATCHES, _MOST_BATCHES = 10, 64
_TIMES_IN_A_BATCH = 10


def score_means(sums: ScoreSums) -> tuple[ScoreMeans, ScoreMeans, Array]:
    """Over all chains; location and spread in each chain; an error that counts the chains' spread.

    The first two judge each chain against its own variation only, so that a chain which sits in
    the wrong place cannot hide by widening the error bars.
    """
    scores, chains, length = sums.scores, sums.chains, sums.length
    time = max(sums.times.max(), 1.0)
    wanted = np.clip(length / (_TIMES_IN_A_BATCH * time), _FEWEST_BATCHES, _MOST_BATCHES)
    sizes, batches = sums.batches(int(wanted))
    count, means = len(sizes), batches.sum(-1) / length
    residuals = (batches - sizes * means[..., None]) / np.sqrt(sizes)
    squares = np.einsum("csb,csb->cs", residuals, residuals)
    cubes = np.einsum("csb,csb,csb->cs", residuals, residuals, residuals)
    # Batches of length b miss about time / 2b of the long-run variance. This adds twice that.
    within = squares / (count - 1) * (1 + time * count / length)
    if sums.expected:
        means -= sums.expected.mean
    mean, total = means.mean(0), chains * length

    skew = cubes.sum(0) / np.maximum(squares.sum(0) ** 1.5, 1e-300)
    pooled = scores.as_if_right(mean, within.mean(0), sums.times[1].mean(0), skew)
    by_chain = scores.as_if_right(means, within, sums.times[1], skew * np.sqrt(chains))
    between = length * ((means - mean) ** 2).sum(0) / (chains * count - 1)
    own = slice(scores.rows("spread").stop)
    return (
        _with_reference(sums, mean, pooled / total, chains * (count - 1)),
        _with_reference(sums, means[:, own], by_chain[:, own] / length, count - 1),
        _with_reference(sums, mean, (pooled + between) / total, 1).se,
    )


def _with_reference(sums: ScoreSums, mean: Array, variance: Array, df: int) -> ScoreMeans:
    """Add the reference's own error, or a long enough right run would fail."""
    if sums.expected is None:
        return ScoreMeans(mean, np.sqrt(variance), df)
    added = sums.expected.se[: mean.shape[-1]] ** 2
    # Satterthwaite's degrees of freedom for a sum of variances.
    joint_df = (variance + added) ** 2 / (variance**2 / df + added**2 / sums.expected.df)
    return ScoreMeans(mean, np.sqrt(variance + added), joint_df)
