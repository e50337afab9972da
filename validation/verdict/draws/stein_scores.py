"""Stein scores, which need the density's gradient and no reference.

For right draws E[f ∂ log p + ∂f] = 0, for any smooth f (Stein's identity). With z a standardised
coordinate and Σ the covariance, h = -Σ ∇log p / sd equals z for a normal posterior, so that
h f(z) - f'(z) reads as the scores against a reference do.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import special

from conjugate.arrays import Array
from validation.core.findings import Finding
from validation.verdict.draws.scores import Score, ScoreSet

#: The tails are read by steps at this many sds, which rise at this rate.
_STEP_AT, _STEEPNESS = 2.0, 4.0
_MOST_PAIRS, _FOLDS = 400, 4
#: Beyond this many coordinates a covariance is too large to hold, and only sds are used.
_MOST_CORRELATED = 2000


def _squashed(z: Array) -> tuple[Array, Array]:
    """A bounded stand-in for z, and its derivative."""
    half = np.tanh(z / 2)
    return 2 * half, 1 - half * half


def _step(z: Array) -> tuple[Array, Array]:
    rise = 0.5 + 0.5 * np.tanh(_STEEPNESS / 2 * (z - _STEP_AT))
    return rise, _STEEPNESS * rise * (1 - rise)


_NODES, _MASSES = special.roots_hermitenorm(200)
_MASSES /= _MASSES.sum()
#: What a normal posterior gives: the mean of the squashed z's slope, and the sd of a tail's score.
_SLOPE = float(_MASSES @ _squashed(_NODES)[1])
_TAIL_SD = float(np.sqrt(_MASSES @ (np.array(_step(_NODES)) ** 2).sum(0)))


@dataclass(frozen=True, eq=False)
class _Fold:
    """Some of the draws, standardised by the rest. ``z`` and ``h`` are (coordinate, draw)."""

    z: Array
    h: Array
    #: None where there are too many coordinates.
    correlation: Array


@dataclass(frozen=True)
class SteinScores(ScoreSet):
    single_kinds: ClassVar = ("location", "spread", "lower tail", "upper tail", "dependence")
    knows_tails: ClassVar[bool] = False

    @property
    def neighbours(self) -> int:
        return max(min(super().neighbours, _MOST_PAIRS // self.joint), 1)

    @cached_property
    def scores(self) -> list[Score]:
        singles = [Score(kind, (i,)) for kind in self.single_kinds for i in range(self.joint)]
        return singles + [Score("correlation", pair) for pair in self.pair_list]

    def terms(self, points: Array, gradients: Array) -> tuple[Array, Array]:
        """From both shaped (chain, draw, coordinate), z and the scores as (chain, ..., draw)."""
        chains, length, size = points.shape
        rows = np.arange(chains * length)
        # Whole chains where there are several, and else stretches of the one.
        folds = rows // length % _FOLDS if chains > 1 else rows * _FOLDS // length
        members = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        z: Array = np.empty((size, len(rows)), np.float32)
        scores: Array = np.empty((len(self.scores), len(rows)), np.float32)
        errors_so_far = None
        standardised = _folds(points.reshape(-1, size), gradients.reshape(-1, size), members)
        for own, fold in zip(members, standardised, strict=True):
            dependence, errors_so_far = _dependence(fold, errors_so_far)
            # The first fold has nothing to go by, so the others stand in for it.
            dependence *= len(members) / (len(members) - 1)
            where = slice(own[0], own[-1] + 1) if np.ptp(own) == len(own) - 1 else own
            z[:, where] = fold.z
            scores[:, where] = self._of_fold(fold, dependence)
        z, scores = (each.reshape(-1, chains, length).swapaxes(0, 1) for each in (z, scores))
        return z, scores

    def _of_fold(self, fold: _Fold, dependence: Array) -> Array:
        z, h = fold.z, fold.h
        first, second = self.pairs
        squashed, slope = _squashed(z)
        below, below_slope = _step(-z)
        above, above_slope = _step(z)
        crossed = h[first] * squashed[second] + h[second] * squashed[first]
        if fold.correlation is not None:
            crossed -= fold.correlation[first, second, None] * (slope[first] + slope[second])
        return np.vstack([
            h,
            (h * squashed - slope) / (2**0.5 * _SLOPE),
            (-h * below - below_slope) / _TAIL_SD,
            (h * above - above_slope) / _TAIL_SD,
            dependence,
            crossed / (2 * _SLOPE),
        ])  # fmt: skip

    def as_if_right(self, mean: Array, variance: Array, tail_time: Array, skew: Array) -> Array:
        """Widen by ``skew``, which is that of each mean as the batches show it.

        A gradient has no bound, so a run that misses its rare large values sees too little
        variance just when its mean is off.
        """
        variance = variance * (1 + 3 * abs(skew)) ** 2
        rows = self.rows("spread")
        variance[..., rows] /= np.clip(1 + np.sqrt(2) * mean[..., rows], 0.5, 1) ** 2
        for kind in ("lower tail", "upper tail"):
            rows = self.rows(kind)
            variance[..., rows] = np.maximum(variance[..., rows], np.maximum(tail_time, 1))
        return np.maximum(variance, 1e-24)

    def sd_excess(self, location: Array, spread: Array) -> Array:
        """z is centred on the draws' own mean, so a shift does not raise the spread."""
        return super().sd_excess(0 * location, spread)

    def is_conditional(self, coordinate: int) -> bool:
        return False

    def tail_finding(self, score: Score, mean: float) -> Finding:
        return Finding("stein tail", self.labels[score.of[0]], mean, {"side": score.kind})


def _folds(points: Array, gradients: Array, members: list[Array]) -> Iterator[_Fold]:
    """The identity holds only for an f that does not depend on the draws it is averaged over."""
    sds = points.std(0)
    sds = np.where(sds > 0, sds, 1)
    # Once standardised, single precision is plenty, and twice as fast.
    parts = [((points[own] - points.mean(0)) / sds).T.astype(np.float32) for own in members]
    correlated = points.shape[1] <= _MOST_CORRELATED
    sums = [part.sum(1, dtype=float) for part in parts]
    squares = [part @ part.T if correlated else (part * part).sum(1) for part in parts]
    for fold, own in enumerate(members):
        count = len(points) - len(own)
        centre = np.asarray(sum(sums[:fold] + sums[fold + 1 :]) / count, np.float32)
        covariance = sum(squares[:fold] + squares[fold + 1 :]) / count
        covariance -= np.outer(centre, centre) if correlated else centre**2
        sd = np.sqrt(np.maximum(np.diag(covariance) if correlated else covariance, 1e-12))
        correlation = covariance / np.outer(sd, sd) if correlated else None
        pull = (gradients[own] * (-sds * sd)).T.astype(np.float32, order="C")
        h = pull if correlation is None else correlation @ pull
        yield _Fold(
            np.ascontiguousarray(parts[fold] - centre[:, None]) / sd[:, None], h, correlation
        )


def _dependence(fold: _Fold, errors_so_far: Array) -> tuple[Array, Array]:
    """Pair each coordinate with the blend of all others that looked most wrong in earlier folds.

    A mean-field approximation can be badly wrong with every single pair nearly right.
    """
    if fold.correlation is None:
        return np.zeros_like(fold.z), None
    squashed, slope = _squashed(fold.z)
    errors = fold.h @ squashed.T - fold.correlation * slope.sum(1)
    np.fill_diagonal(errors, 0)
    if errors_so_far is None:
        return np.zeros_like(fold.z), errors
    blend = errors_so_far / (abs(errors_so_far).max(1, keepdims=True) + 1e-30)
    blend /= np.sqrt(((blend @ fold.correlation) * blend).sum(1, keepdims=True).clip(1e-2))
    terms = fold.h * (blend @ squashed) - (blend * fold.correlation) @ slope
    return terms / _SLOPE, errors_so_far + errors
