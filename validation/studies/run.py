"""Bias, variance, MSE, coverage and width over a grid of priors, true values and sample sizes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from conjugate import Family, InputError
from mcmc_models.intake import is_model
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
from validation.studies.result import Study
from validation.studies.row import Row
from validation.studies.wrong_models import WrongModel


def study(
    priors: Family | Sequence[Family] | Mapping[str, Family] | Any,
    truth: Mapping[str, Any],
    n: int | Sequence[int] | None = None,
    *,
    claim: str | None = None,
    threshold: float = 0.975,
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
        One prior, a list of them, or a dict by name. All must have the same parameters. PyMC or
        Bambi models may stand in their place; the first then makes the data that all are fitted to.
    truth
        For each parameter, a true value or a list of them. For a model, name any variables or
        entries, such as ``"b[wrist]"``; the rest stay at the centre of their posterior.
    n
        A sample size or a list of them. A model keeps the size of its own data by default.
    claim, threshold
        For a model: a claim such as ``"b[wrist] < 0"``, whose chance of reaching this probability
        is scored too. That is its type I error where it is false, and its power where it is true.
    replicates
        Data sets at each point: 10,000 by default, or 200 with ``mcmc`` or a model.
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
    runner = Runner(workers, cluster, checkpoint, progress)
    of_models = _holds_a_model(priors)
    chain = None
    if mcmc or of_models:
        chain = ChainLength(
            count("draws", draws, 100, MOST_DRAWS_IN_A_REPLICATE), count("tune", tune)
        )
    if replicates is None:
        replicates = 200 if chain else 10_000
    replicates = count("replicates", replicates, 10, MOST_FITS if chain else None)
    probability = fraction("probability", probability, 0.9999)
    if of_models and chain:
        from validation.studies.models.run import ModelStudy, named_models

        if design is not None or wrong_model is not None:
            raise InputError("design and wrong_model go with a family; a model makes its own data")
        return ModelStudy(named_models(priors), truth, n, claim).run(
            runner,
            threshold=fraction("threshold", threshold, 0.9999),
            replicates=replicates,
            probability=probability,
            draws=chain.draws,
            tune=chain.tune,
            seed=seed_for(seed, checkpoint),
        )
    if claim is not None:
        raise InputError("claim goes with a model; check_prior gives a family's exact error rates")
    named = grid.named_priors(priors)
    if n is None:
        raise InputError("the study of a family needs n, a sample size or a list of them")
    points = grid.points(named, truth, n)
    for prior in named.values():
        arrays = checked_design(prior, points[0].truth, design)
    if wrong_model is not None and not isinstance(wrong_model, WrongModel):
        raise InputError(
            f"wrong_model must be HeavyTails, Outliers or Overdispersion, not {wrong_model!r:.60}"
        )
    blocks = Blocks(
        points,
        arrays,
        wrong_model,
        replicates,
        probability,
        chain,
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
    totals = measures.Totals(len(points))
    for index, record in enumerate(runner.records(blocks, len(blocks), identity)):
        totals.add(blocks.locate(index)[0], record)
    rows: list[Row] = []
    with np.errstate(all="ignore"):
        for point, total in zip(points, totals.moments, strict=True):
            true = {k: float(value) for k, value in point.prior.by_label(point.truth).items()}
            exact = {} if wrong_model else closed_forms(point, arrays, probability)
            rows += measures.rows(point.name, true, point.n, total, exact)
    return Study(
        **settings,
        divergent=totals.divergent,
        errors=dict(totals.errors),
        notes=notes,
        rows=tuple(rows),
    )


def _holds_a_model(priors: object) -> bool:
    each = priors.values() if isinstance(priors, Mapping) else priors
    return any(map(is_model, each if isinstance(each, Collection) else [each]))
