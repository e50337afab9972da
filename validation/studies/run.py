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
from validation.studies.blocks import Blocks, Sampling, block_size
from validation.studies.closed_forms import closed_forms
from validation.studies.moments import Moments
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

    ``truth`` gives each parameter a value or a list of values. ``design`` holds what else the
    family needs to simulate, such as ``{"trials": 5}``. There are 10,000 ``replicates`` at each
    point by default, or 200 with ``mcmc``, which also fits each of them with PyMC.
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
        Sampling(count("draws", draws, 100, MOST_DRAWS_IN_A_REPLICATE), count("tune", tune))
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
    totals = [defaultdict[measures.Key, Moments](Moments) for _ in points]
    divergent, errors = 0, Counter[str]()
    records = runner.records(blocks, len(blocks), identity)
    with np.errstate(all="ignore"):
        for index, record in enumerate(records):
            position, _ = blocks.locate(index)
            for key, moments in record["moments"]:
                totals[position][tuple(key)] += Moments(*moments)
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
