"""Bias, variance, MSE, coverage and width over a grid of priors, true values and sample sizes."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from conjugate import Family, InputError
from validation.core.checkpoint import (
    VERSIONS,
    Location,
    digest,
    seed_for,
    stored_records,
    version_notes,
)
from validation.core.results import plain
from validation.core.runner import Progress, Runner
from validation.core.settings import MOST_DRAWS_IN_A_REPLICATE, MOST_FITS, count, fraction
from validation.core.versions import versions
from validation.exact.design import checked_design
from validation.studies import grid, measures
from validation.studies.blocks import Blocks, ChainLength, block_size
from validation.studies.closed_forms import closed_forms
from validation.studies.moments import RunningMoments
from validation.studies.result import Study
from validation.studies.wrong_models import WrongModel


def study(
    priors: Family | Sequence[Family] | Mapping[str, Family],
    truth: Mapping[str, Any],
    n: int | Sequence[int],
    *,
    replicates: int | None = None,
    design: Mapping[str, Any] | None = None,
    wrong_model: WrongModel | None = None,
    probability: float = 0.95,
    mcmc: bool = False,
    draws: int = 1000,
    tune: int = 300,
    seed: int | None = None,
    workers: int | None = None,
    cluster: Any = None,
    checkpoint: Location | None = None,
    progress: Progress | None = None,
) -> Study:
    """Simulate data at every combination of prior, true value and n, and score the posterior.

    Parameters
    ----------
    priors
        One prior, a list of them, or a dict by name. All must have the same parameters.
    truth
        For each parameter, a true value or a list of them.
    n
        A sample size or a list of them.
    replicates
        Data sets at each point: 10,000 by default, or 200 with ``mcmc``.
    design
        What else the family needs to simulate, such as ``{"trials": 5}``.
    wrong_model
        ``HeavyTails``, ``Outliers`` or ``Overdispersion``, for data that the likelihood does not
        describe.
    probability
        Of the intervals.
    mcmc, draws, tune
        Whether to fit each replicate with one PyMC chain too, and its length.
    seed, workers, cluster, checkpoint, progress
        As for ``sbc``.

    Returns
    -------
    Study
        Bias, variance, MSE, coverage and width, each with its Monte Carlo standard error.

    Examples
    --------
    Hoff's IQ example, in which the posterior mean has under half the MSE of one observation:

    >>> from conjugate import NormalKnownVariance
    >>> result = study(NormalKnownVariance(100, sd=13, data_sd=13), {"theta": 112}, 1, seed=1)
    >>> result.select(measure="mse ratio")[0].text()
    '0.4723 ± 0.0055 (0.463)'
    """
    runner, named = Runner(workers, cluster, checkpoint, progress), grid.named_priors(priors)
    points = grid.points(named, truth, n)
    for prior in named.values():
        arrays = checked_design(prior, points[0].truth, design)
    if wrong_model is not None and not isinstance(wrong_model, WrongModel):
        raise InputError(
            f"wrong_model must be HeavyTails, Outliers or Overdispersion, not {wrong_model!r:.60}"
        )
    if replicates is None:
        replicates = 200 if mcmc else 10_000
    blocks = Blocks(
        points,
        arrays,
        wrong_model,
        count("replicates", replicates, 10, MOST_FITS if mcmc else None),
        fraction("probability", probability, 0.9999),
        ChainLength(count("draws", draws, 100, MOST_DRAWS_IN_A_REPLICATE), count("tune", tune))
        if mcmc
        else None,
        seed_for(seed, checkpoint),
        {index: block_size(record) for index, record in stored_records(checkpoint).items()},
    )
    settings: dict[str, Any] = {
        "priors": {name: repr(prior) for name, prior in named.items()},
        "replicates": blocks.replicates,
        "probability": blocks.probability,
        "wrong_model": repr(wrong_model) if wrong_model else None,
        "design": plain(arrays),
        "mcmc": asdict(blocks.sampling) if blocks.sampling else None,
        "seed": blocks.seed,
    }
    identity: dict[str, Any] = settings | {
        "priors": digest(settings["priors"]),
        "design": digest(arrays),
        "grid": digest([(point.truth, point.n) for point in points]),
        VERSIONS: {name: versions()[name] for name in ("conjucheck", "numpy", "scipy")}
        | (versions(sampled=True) if mcmc else {}),
    }

    notes = version_notes(checkpoint, identity[VERSIONS])
    totals = [defaultdict[measures.Key, RunningMoments](RunningMoments) for _ in points]
    divergent, errors = 0, Counter[str]()
    records = runner.records(blocks, len(blocks), identity)
    with np.errstate(all="ignore"):
        for index, record in enumerate(records):
            position, _ = blocks.locate(index)
            for key, moments in record["moments"]:
                totals[position][tuple(key)] += RunningMoments(*moments)
            divergent += record["divergent"]
            errors.update(record["errors"])
        rows = [
            row
            for point, total in zip(points, totals, strict=True)
            for row in measures.rows(
                point, total, {} if wrong_model else closed_forms(point, arrays, probability)
            )
        ]
    return Study(
        **settings, divergent=divergent, errors=dict(errors), notes=notes, rows=tuple(rows)
    )
