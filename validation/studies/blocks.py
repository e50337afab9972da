"""Simulate a study one block of replicates at a time."""

from dataclasses import astuple, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from conjugate.arrays import Array
from conjugate.family import Statistics
from validation.seeds import stream
from validation.studies.estimates import EXACT, MCMC, against_truth, differences, exact_estimates
from validation.studies.grid import Point
from validation.studies.moments import Moments
from validation.studies.wrong_models import WrongModel, repeated

_LARGEST_BLOCK, _MCMC_BLOCK = 2**14, 10
_RANDOM_NUMBERS_A_BLOCK = 2**20


@dataclass(frozen=True)
class Sampling:
    """One chain for each replicate."""

    draws: int
    tune: int


@dataclass(frozen=True, eq=False)
class Blocks:
    """Called with an index, gives that block's moments as JSON data."""

    points: list[Point]
    design: dict[str, Array]
    wrong_model: WrongModel | None
    replicates: int
    probability: float
    sampling: Sampling | None
    seed: int

    @cached_property
    def plan(self) -> list[tuple[int, range]]:
        """The point and the replicates of each block."""
        sizes = [self._block_size(point) for point in self.points]
        return [
            (index, range(first, min(first + size, self.replicates)))
            for index, size in enumerate(sizes)
            for first in range(0, self.replicates, size)
        ]

    def _block_size(self, point: Point) -> int:
        """As many replicates as fit in a fixed memory. Bad input shows here, before the run."""
        # Philox counts the random numbers taken, in fours, whichever way the data are made.
        counting = np.random.Philox(0)
        point.prior.absorb(self._simulate(point, 1, np.random.Generator(counting))[1])
        fitting = _RANDOM_NUMBERS_A_BLOCK // (4 * int(counting.state["state"]["counter"][0]) + 1)
        return int(np.clip(fitting, 1, _MCMC_BLOCK if self.sampling else _LARGEST_BLOCK))

    def _simulate(
        self, point: Point, size: int, rng: np.random.Generator
    ) -> tuple[dict[str, Array], Statistics]:
        """The observations, where they are needed, and their statistics."""
        prior, truth = point.prior, repeated(point.truth, (size,))
        if self.wrong_model:
            data = self.wrong_model.simulate(point, self.design, size, rng)
        elif self.sampling:
            data = prior.simulate(truth, point.n, rng, **self.design)
        else:
            return {}, prior.simulate_statistics(truth, point.n, rng, **self.design)
        return data, prior.statistics(prior.observe(**data))

    @np.errstate(all="ignore")
    def __call__(self, index: int) -> dict[str, Any]:
        position, replicates = self.plan[index]
        point, size = self.points[position], len(replicates)
        prior, rng = point.prior, stream(self.seed, *point.stream, replicates.start)
        data, statistics = self._simulate(point, size, rng)
        statistics, copies = _distinct(statistics, size)
        posterior, usual = prior.absorb(statistics), prior.by_label(prior.estimate(statistics))
        fits = None
        if self.sampling:
            from validation.studies.fits import fit_each

            fits = fit_each(point, self.design, data, self.sampling, self.probability, rng, size)
        moments = []
        for label, truth in prior.by_label(point.truth).items():
            exact = exact_estimates(posterior.marginal(label), usual[label], self.probability)
            exact = exact if copies is None else exact[copies]
            sources = {EXACT: against_truth(exact, truth, size)}
            if fits:
                sampled = fits.estimates[label]
                sources[MCMC] = against_truth(sampled, truth, size) | differences(sampled, exact)
            moments += [
                [[source, label, *key], astuple(Moments.of(values))]
                for source, series in sources.items()
                for key, values in series.items()
            ]
        return {
            "moments": moments,
            "divergent": fits.divergent if fits else 0,
            "errors": fits.errors if fits else [],
        }


def _distinct(statistics: Statistics, size: int) -> tuple[Statistics, Array]:
    """Counts repeat, so each needs its intervals only once. Also each replicate's place in them."""
    varying = {name: value for name, value in statistics._asdict().items() if np.ndim(value)}
    counts = all(value.shape == (size,) and not np.any(value % 1) for value in varying.values())
    if not (varying and counts and np.any(statistics.n)):
        return statistics, None
    rows, copies = np.unique(np.column_stack([*varying.values()]), axis=0, return_inverse=True)
    return statistics._replace(**dict(zip(varying, rows.T, strict=True))), copies
