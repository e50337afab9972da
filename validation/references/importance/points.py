"""Weighted points from a fixed proposal, in independent scrambles that show their error."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from arviz_stats.base import array_stats

from conjugate.arrays import Array
from mcmc_models.compiler.program import Target
from validation.references.importance.fitting import effective_size
from validation.references.importance.landscape import Landscape
from validation.references.importance.pilot import Pilot
from validation.references.importance.proposal import EXTRA_UNIFORMS, Proposal
from validation.references.importance.sobol import Scramble

SCRAMBLES = 16
FIRST_COUNT = 2048
_ROWS_AT_ONCE = 2**14
_WARM_UP, _WEIGHTLESS = 500, 256


class Points:
    def __init__(
        self, landscape: Landscape, proposal: Proposal, rng: np.random.Generator, count: int
    ) -> None:
        self._landscape, self.proposal, self._first_count = landscape, proposal, count
        size = landscape.dimension + EXTRA_UNIFORMS
        self._scrambles = [Scramble(size, own) for own in rng.spawn(SCRAMBLES)]
        #: In the sampler's unconstrained space, shaped (scramble, point, dimension).
        self.points: Array = np.zeros((SCRAMBLES, 0, landscape.dimension))
        self.log_weights: Array = np.zeros((SCRAMBLES, 0))
        self.double()

    def double(self) -> None:
        """Sobol points are even only in powers of two."""
        count = self.points.shape[1] or self._first_count
        step = min(count, _ROWS_AT_ONCE // SCRAMBLES)
        points, log_weights = [self.points], [self.log_weights]
        for _ in range(count // step):
            at, ratio = self._weighed(np.vstack([each.take(step) for each in self._scrambles]))
            points.append(at.reshape(SCRAMBLES, step, -1))
            log_weights.append(ratio.reshape(SCRAMBLES, step))
        self.points = np.concatenate(points, axis=1)
        self.log_weights = np.concatenate(log_weights, axis=1)
        weights = np.exp(self.log_weights - self.log_weights.max())
        weights = np.where(weights > 1e-40, weights, 0)
        #: They sum to 1.
        self.weights: Array = weights / weights.sum()
        if self.points.shape[1] == self._first_count:
            self._weightless = self.points[weights == 0]
        # A point that weighs nothing may overflow, and inf * 0 would spoil every sum.
        self.points[weights == 0] = self.points[np.unravel_index(weights.argmax(), weights.shape)]

    @property
    def effective(self) -> float:
        return effective_size(self.weights.ravel())

    def pareto_k(self) -> float:
        """The shape of the weights' tail (Vehtari et al. 2024). From 0.7 up, errors mislead."""
        return float(array_stats.pareto_khat(self.weights, r_eff=1, tail="right"))

    @property
    def heaviest(self) -> float:
        """The largest weight, in units of the mean one."""
        return float(self.weights.max() * self.weights.size)

    def outweighed_by(self, pilot: Pilot) -> float:
        """The share of a sampler's rows that would weigh more than any of these points."""
        log_weights = pilot.heights - self.proposal.log_density(pilot.rows)
        return float((log_weights > self.log_weights.max()).sum() / max(len(log_weights), 1))

    @cached_property
    def _weightless_sample(self) -> tuple[Array, Array]:
        """Some of the points that weigh nothing, and the log of the volume that each stands for."""
        points = self._weightless[:: len(self._weightless) // _WEIGHTLESS + 1]
        rows = self._landscape.from_sampler(points)
        share = len(self._weightless) / len(points) / (SCRAMBLES * self._first_count)
        log_density = self.proposal.log_density(rows) - self._landscape.to_sampler(rows)[1]
        return points, np.log(share) - log_density

    def log_mass_unseen(self, changed: Target) -> float:
        """That of a changed density where this one has none, which no reweighting can show."""
        if not len(self._weightless):
            return -np.inf
        points, log_volumes = self._weightless_sample
        terms = changed.log_density(points) + log_volumes
        return float(np.logaddexp.reduce(terms[np.isfinite(terms)], initial=-np.inf))

    def log_evidence(self) -> tuple[float, float]:
        """With its standard error."""
        top = self.log_weights.max()
        means = np.exp(self.log_weights - top).mean(1)
        return top + np.log(means.mean()), means.std(ddof=1) / means.mean() / np.sqrt(SCRAMBLES)

    def entries(self, names: Sequence[str], length: int | None = None) -> dict[str, Array]:
        """Every entry of these variables by label, at the first points of each scramble."""
        target = self._landscape.target
        labels = [label for own in target.labels(names).values() for label in own]
        values = np.empty((len(labels), *self.weights[:, :length].shape))
        for scramble, points in enumerate(self.points[:, :length]):
            found = target.constrain(points, names).values()
            values[:, scramble] = np.hstack([each.reshape(len(points), -1) for each in found]).T
        return dict(zip(labels, values, strict=True))

    def entry(self, name: str, index: int) -> Array:
        """One entry of a variable that may be too large to hold at all the points."""
        blocks = self.points.reshape(-1, FIRST_COUNT, self.points.shape[-1])
        found = (self._landscape.target.constrain(block, [name])[name] for block in blocks)
        values = [each.reshape(FIRST_COUNT, -1)[:, index].astype(float) for each in found]
        return np.reshape(values, self.weights.shape)

    def chains(self, chains: int, count: int, rng: np.random.Generator) -> Array:
        """Draws (chain, draw, dimension) by Metropolis-Hastings, with fresh proposals."""
        size = self._landscape.dimension
        with np.errstate(all="ignore"):
            uniforms = rng.random((chains * (_WARM_UP + count), size + EXTRA_UNIFORMS))
            points, log_weights = self._weighed(uniforms)
            log_weights = log_weights.reshape(chains, -1)
            bars = log_weights + rng.standard_exponential(log_weights.shape)
        held = np.zeros(log_weights.shape, int)
        for chain in range(chains):
            here, own = 0, log_weights[chain].tolist()
            for step, bar in enumerate(bars[chain].tolist()):
                here = step if bar > own[here] else here
                held[chain, step] = here
        points = points.reshape(chains, -1, size)
        return np.take_along_axis(points, held[:, _WARM_UP:, None], axis=1)

    def _weighed(self, uniforms: Array) -> tuple[Array, Array]:
        rows = self.proposal.draw(uniforms)
        points, log_jacobian = self._landscape.to_sampler(rows)
        ratio = self._landscape.target.log_density(points) + log_jacobian
        ratio -= self.proposal.log_density(rows)
        return points, np.where(np.isfinite(ratio), ratio, -np.inf)

    def as_pilot(self) -> Pilot:
        log_weights = self.log_weights[:, : FIRST_COUNT * 2].ravel()
        points = self.points[:, : FIRST_COUNT * 2].reshape(len(log_weights), -1)
        rows = self._landscape.from_sampler(points)
        heights = self._landscape.log_density(rows)
        return Pilot.weighted(rows, heights, np.where(np.isfinite(heights), log_weights, -np.inf))
