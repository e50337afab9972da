"""The estimates of a study from PyMC's draws, with a chain for each replicate."""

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


@dataclass(frozen=True, eq=False)
class Fits:
    #: By label; nan in a replicate whose fit raised.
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
    draws = {label: np.full((size, length), np.nan) for label in prior.labels}
    divergent, errors = 0, []
    for index, own in enumerate(rng.spawn(size)):
        one = {
            k: value[index] if value.ndim > single[k].ndim else value for k, value in data.items()
        }
        try:
            fit = fitter.fit(prior.observe(**one), own)
        except Exception as error:
            errors.append(error_text(error))
            continue
        divergent += fit.divergences > 0
        for label, values in prior.by_label(fit.draws).items():
            draws[label][index] = values
    return Fits({k: from_draws(v, probability) for k, v in draws.items()}, divergent, errors)


def from_draws(draws: Array, probability: float) -> ReplicateEstimates:
    """``draws`` has a row for each replicate."""
    tails = [(1 - probability) / 2, (1 + probability) / 2]
    # NumPy's default rule pulls both ends inwards; this one leaves the stated mass outside.
    ends = np.quantile(draws, tails, axis=1, method="weibull").T
    shortest, fitted = np.full(ends.shape, np.nan), ~np.isnan(draws[:, 0])
    if fitted.any():
        shortest[fitted] = array_stats.hdi(draws[fitted], probability, axis=-1)
    return ReplicateEstimates(
        {MEAN: draws.mean(1), MEDIAN: np.median(draws, axis=1)},
        {EQUAL_TAILED: ends[:, None], HIGHEST_DENSITY: shortest[:, None]},
    )
