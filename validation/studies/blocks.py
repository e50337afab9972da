"""Simulate a study one block of replicates at a time."""

import math
from bisect import bisect_right
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array
from conjugate.family import Statistics
from validation.core.seeds import stream
from validation.core.settings import MOST_OBSERVATIONS
from validation.studies.estimates import EXACT, MCMC, against_truth, differences, exact_estimates
from validation.studies.grid import Point
from validation.studies.moments import RunningMoments
from validation.studies.wrong_models import WrongModel, repeated

_LARGEST_BLOCK, _MCMC_BLOCK = 2**14, 10
_RANDOM_NUMBERS_A_BLOCK = 2**20
_TRIAL_N = 100_000


@dataclass(frozen=True)
class ChainLength:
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
    sampling: ChainLength | None
    seed: int
    #: How many replicates each of a checkpoint's finished blocks holds, by index.
    stored_sizes: dict[int, int]

    @cached_property
    def _plan(self) -> tuple[list[int], list[int]]:
        """Each point's block size, and the index of its first block; the total comes last."""
        sizes, firsts = [], [0]
        for point in self.points:
            # A checkpoint keeps the blocks it began with, whatever would be chosen today.
            size = self._block_size(point)
            size = self.stored_sizes.get(firsts[-1]) or size
            sizes.append(size)
            firsts.append(firsts[-1] + math.ceil(self.replicates / size))
        return sizes, firsts

    def __len__(self) -> int:
        return self._plan[1][-1]

    def locate(self, index: int) -> tuple[int, range]:
        """The point and the replicates of a block."""
        sizes, firsts = self._plan
        position = bisect_right(firsts, index) - 1
        first = (index - firsts[position]) * sizes[position]
        return position, range(first, min(first + sizes[position], self.replicates))

    def _block_size(self, point: Point) -> int:
        """As many replicates as fit in a fixed memory. Bad input shows here, before the run."""
        if point.n > MOST_OBSERVATIONS and self._makes_observations(point):
            raise InputError(
                f"n must be at most {MOST_OBSERVATIONS:,} where each observation is simulated, as "
                f"under a wrong model, with follow_up or with mcmc; it is {point.n:,}"
            )
        fitting = _RANDOM_NUMBERS_A_BLOCK // (self._random_numbers(point) + 1)
        return int(np.clip(fitting, 1, _MCMC_BLOCK if self.sampling else _LARGEST_BLOCK))

    def _makes_observations(self, point: Point) -> bool:
        if self.wrong_model or self.sampling:
            return True
        return self._random_numbers(replace(point, n=_TRIAL_N)) >= _TRIAL_N

    def _random_numbers(self, point: Point) -> int:
        # Philox counts the random numbers taken, in fours, whichever way the data are made.
        counting = np.random.Philox(0)
        point.prior.absorb(self._simulate(point, 1, np.random.Generator(counting))[1])
        return 4 * int(counting.state["state"]["counter"][0])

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
        position, replicates = self.locate(index)
        point, size = self.points[position], len(replicates)
        prior, rng = point.prior, stream(self.seed, *point.stream, replicates.start)
        data, statistics = self._simulate(point, size, rng)
        statistics, copies = _distinct(statistics, size)
        posterior, usual = prior.absorb(statistics), prior.by_label(prior.estimate(statistics))
        fits = None
        if self.sampling:
            from validation.studies.fits import fit_each

            draws, tune = astuple(self.sampling)
            fits = fit_each(point, self.design, data, draws, tune, self.probability, rng, size)
        moments = []
        for label, truth in prior.by_label(point.truth).items():
            exact = exact_estimates(posterior.marginal(label), usual[label], self.probability)
            exact = exact if copies is None else exact[copies]
            sources = {EXACT: against_truth(exact, float(truth), size)}
            if fits:
                sampled = fits.estimates[label]
                sources[MCMC] = against_truth(sampled, float(truth), size) | differences(
                    sampled, exact
                )
            moments += [
                [[source, label, *key], astuple(RunningMoments.of(values))]
                for source, series in sources.items()
                for key, values in series.items()
            ]
        return {
            "moments": moments,
            "divergent": fits.divergent if fits else 0,
            "errors": fits.errors if fits else [],
        }


def block_size(record: dict[str, Any]) -> int:
    """As the series with the most finite values shows it."""
    return max(RunningMoments(*moments).count for _, moments in record["moments"])


def _distinct(statistics: Statistics, size: int) -> tuple[Statistics, Array]:
    """Counts repeat, so each needs its intervals only once. Also each replicate's place in them."""
    varying = {name: value for name, value in statistics._asdict().items() if np.ndim(value)}
    counts = all(value.shape == (size,) and not np.any(value % 1) for value in varying.values())
    if not (varying and counts and np.any(statistics.n)):
        return statistics, None
    rows, copies = np.unique(np.column_stack([*varying.values()]), axis=0, return_inverse=True)
    return statistics._replace(**dict(zip(varying, rows.T, strict=True))), copies
