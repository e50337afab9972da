"""All that the verdict needs of any number of draws, in a fixed amount of memory."""

from collections.abc import Callable

import numpy as np

from conjugate.arrays import Array
from validation.core.reference import ScoreMeans
from validation.verdict.draws.mixing import autocorrelation_time
from validation.verdict.draws.scores import ScoreSet

_BATCHES_KEPT = 256


class ScoreSums:
    def __init__(self, scores: ScoreSet) -> None:
        self.scores = scores
        #: What a reference says the means should be; None for exactly 0.
        self.expected: ScoreMeans | None = None
        #: Draws in each batch, and their scores' sums as (chain, score, batch).
        self.sizes: Array = np.zeros(0, int)
        self.sums: Array = None
        #: Of z and of |z|, as (2, chain, coordinate), from the longest stretch added.
        self.times: Array = np.zeros(0)
        self.longest_stretch = 0
        #: The most extreme normal score of each coordinate.
        self.extremes: Array = np.zeros(len(scores.labels))
        #: Those of each chain's very first draw, where warm-up shows most, as (chain, coordinate).
        self.openers: Array = None

    @property
    def length(self) -> int:
        """Draws in each chain."""
        return int(self.sizes.sum())

    @property
    def chains(self) -> int:
        return len(self.sums)

    def add(self, z: Array, batch_sums: Callable[[Array], Array]) -> None:
        """One more stretch of every chain, with ``z`` shaped (chain, coordinate, draw).

        ``batch_sums`` gives the scores' sums over batches that begin at the given draws.
        """
        length = z.shape[-1]
        starts = np.unique(np.arange(_BATCHES_KEPT) * length // _BATCHES_KEPT)
        self.sizes = np.concatenate([self.sizes, np.diff(starts, append=length)])
        added = batch_sums(starts)
        self.sums = added if self.sums is None else np.concatenate([self.sums, added], axis=-1)
        self.sizes, self.sums = self.batches(_BATCHES_KEPT)
        self.openers = z[..., 0].copy() if self.openers is None else self.openers
        candidates = np.stack([self.extremes, z.min((0, 2)), z.max((0, 2))])
        self.extremes = np.take_along_axis(candidates, abs(candidates).argmax(0)[None], 0)[0]
        if length > max(self.longest_stretch, 1):
            self.times = autocorrelation_time(np.stack([z, abs(z)]))
            self.longest_stretch = length

    def batches(self, count: int) -> tuple[Array, Array]:
        """Sizes and sums in at most ``count`` batches of nearly equal length."""
        if len(self.sizes) <= count:
            return self.sizes, self.sums
        before = np.cumsum(self.sizes) - self.sizes
        starts = np.unique(before * count // self.length, return_index=True)[1]
        return np.add.reduceat(self.sizes, starts), np.add.reduceat(self.sums, starts, axis=-1)
