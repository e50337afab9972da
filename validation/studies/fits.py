"""The estimates of a study from PyMC's draws, with a chain for each replicate."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from arviz_stats.base import array_stats

from conjugate.arrays import Array, Values
from validation.core.errors import error_text
from validation.fitters.fitting import ready_target
from validation.fitters.sampled import SampledFitter
from validation.studies.estimates import (
    EQUAL_TAILED,
    HIGHEST_DENSITY,
    MEAN,
    MEDIAN,
    ReplicateEstimates,
)
from validation.studies.grid import Point
from validation.verdict.draws.mixing import autocorrelation_time

_LEAST_ESS = 100


class Diverged(Exception):
    """Even the most careful chain did."""


@dataclass(frozen=True, eq=False)
class Fits:
    #: By label; nan in a replicate whose fit failed.
    estimates: dict[str, ReplicateEstimates]
    divergent: int
    errors: list[str]


def fit_each(
    point: Point,
    design: Values,
    data: Values,
    length: int,
    tune: int,
    probability: float,
    rng: np.random.Generator,
    size: int,
) -> Fits:
    prior = point.prior
    fitter = SampledFitter(partial(ready_target, prior), list(point.truth), length, tune)
    single = prior.simulate(point.truth, 1, np.random.default_rng(0), **design)
    chains: list[Values] = []
    divergent, errors = 0, []
    for index, own in enumerate(rng.spawn(size)):
        one = {
            k: value[index] if value.ndim > single[k].ndim else value for k, value in data.items()
        }
        chains.append({})
        try:
            chains[-1] = sound_draws(fitter, prior.observe(**one), own, prior.by_label)
        except Diverged:
            divergent += 1
        except Exception as error:
            errors.append(error_text(error))
    by_label = {k: [chain.get(k, np.full(1, np.nan)) for chain in chains] for k in prior.labels}
    return Fits({k: from_draws(v, probability) for k, v in by_label.items()}, divergent, errors)


def sound_draws(
    first: SampledFitter,
    data: Values,
    rng: np.random.Generator,
    by_label: Callable[[Values], Values],
) -> Values:
    """The draws of each scored quantity, from a chain that passed its diagnostics."""
    fitter: SampledFitter | None = first
    while fitter is not None:
        fit = fitter.fit(data, rng)
        draws = by_label(fit.draws)
        series = np.array(list(draws.values()), float)
        if fit.divergences:
            fitter = fitter.more_careful()
            if fitter is None:
                raise Diverged
        elif fit.stuck or series.shape[1] / autocorrelation_time(series).max() < _LEAST_ESS:
            fitter = fitter.longer()
        else:
            return draws
    raise RuntimeError("the chain mixed too slowly")


def from_draws(chains: Sequence[Array], probability: float) -> ReplicateEstimates:
    """There is a chain for each replicate, and one of nan where its fit failed."""
    tails = [(1 - probability) / 2, (1 + probability) / 2]
    # NumPy's default rule pulls both ends inwards; this one leaves the stated mass outside.
    ends = np.array([np.quantile(chain, tails, method="weibull") for chain in chains])
    shortest = np.full(ends.shape, np.nan)
    for index in np.flatnonzero(~np.isnan(ends[:, 0])).tolist():
        shortest[index] = array_stats.hdi(chains[index], probability)
    return ReplicateEstimates(
        {MEAN: np.array([*map(np.mean, chains)]), MEDIAN: np.array([*map(np.median, chains)])},
        {EQUAL_TAILED: ends[:, None], HIGHEST_DENSITY: shortest[:, None]},
    )
