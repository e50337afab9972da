"""Scores of the transformed draws. For right draws each has mean 0 and sd 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from conjugate.arrays import Array

#: The probability in each tail that has a score: beyond 2.33 sd of a normal.
TAIL = 0.01
SINGLE_KINDS = ("location", "spread", "skew", "shape", "lower tail", "upper tail", "both tails")
TAIL_MASS = {"lower tail": TAIL, "upper tail": TAIL, "both tails": 2 * TAIL}
# Pairs are at most this far apart, so that their number grows only as the dimension does.
_NEIGHBOURS = 24


@dataclass(frozen=True)
class Score:
    kind: str
    #: The coordinate that it reads, or the two.
    of: tuple[int, ...]


@dataclass(frozen=True)
class ScoreSet:
    labels: tuple[str, ...]
    #: How many of the first coordinates are independent of each other, and so scored in pairs.
    joint: int

    @cached_property
    def _pairs(self) -> tuple[Array, Array]:
        first, second = np.triu_indices(self.joint, 1)
        near = second - first <= _NEIGHBOURS
        return first[near], second[near]

    @cached_property
    def scores(self) -> list[Score]:
        pairs = list(zip(*(side.tolist() for side in self._pairs), strict=True))
        return [
            *(Score(kind, (i,)) for kind in SINGLE_KINDS for i in range(len(self.labels))),
            *(Score("correlation", pair) for pair in pairs),
            *(Score("linked spread", pair) for pair in pairs),
            *(Score("linked spread", pair[::-1]) for pair in pairs),
        ]

    def rows(self, kind: str) -> slice:
        """Where the scores of one single-coordinate kind stand."""
        start = SINGLE_KINDS.index(kind) * len(self.labels)
        return slice(start, start + len(self.labels))

    def name(self, index: int) -> str:
        score = self.scores[index]
        return f"{score.kind} of {' and '.join(self.labels[i] for i in score.of)}"

    def batch_sums(self, u: Array, z: Array, starts: Array) -> Array:
        """From uniforms and their normal scores (chain, coordinate, draw) to (chain, score, batch).

        Shape is read through Legendre polynomials of u: unlike z³ and z⁴ they are bounded, so
        their averages are close to normal far into the tails, where the tests are made.
        """
        v = 2 * u - 1
        square, below, above = v * v, u < TAIL, u > 1 - TAIL
        singles = [
            z,
            (z * z - 1) / np.sqrt(2),
            np.sqrt(7) / 2 * v * (5 * square - 3),
            3 / 8 * ((35 * square - 30) * square + 3),
            *(
                (beyond - mass) / np.sqrt(mass * (1 - mass))
                for beyond, mass in zip(
                    (below, above, below | above), TAIL_MASS.values(), strict=True
                )
            ),
        ]
        sums = [np.add.reduceat(score, starts, axis=-1) for score in singles]
        level, width = np.sqrt(3) * v, np.sqrt(5) / 2 * (3 * square - 1)
        first, second = self._pairs
        for left, right in ((z, z), (level, width), (width, level)):
            # One coordinate at a time, so that memory stays near that of the draws.
            for i in range(self.joint - 1):
                products = left[:, i : i + 1] * right[:, second[first == i]]
                sums.append(np.add.reduceat(products, starts, axis=-1))
        return np.concatenate(sums, axis=1)
