"""Simulation-based calibration of one of our priors, or of any continuous PyMC model."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm

from conjugate import Family, InputError
from validation.calibration import uniformity, verdict
from validation.calibration.fingerprint import Fingerprint
from validation.calibration.ledger import Ledger
from validation.calibration.quantities import Functions, Quantities, arguments
from validation.calibration.rehearsal import rehearse
from validation.calibration.replicate import FEWEST_KEPT, Replicate
from validation.calibration.result import Calibration
from validation.calibration.subject import PriorSubject, Subject
from validation.calibration.user_model import ModelSubject, Simulator
from validation.core.checkpoint import (
    VERSIONS,
    Location,
    seed_for,
    stored_records,
    stored_settings,
    version_notes,
)
from validation.core.findings import Finding
from validation.core.results import Verdict
from validation.core.runner import Progress, Runner
from validation.core.settings import (
    MOST_DRAWS_IN_A_REPLICATE,
    MOST_FITS,
    MOST_OBSERVATIONS,
    count,
    fraction,
)
from validation.core.versions import versions
from validation.exact.design import checked_design
from validation.exact.marginals import require_single
from validation.fitters.sampled import SampledFitter
from validation.text.calibration import reasons

_MODEL = "model, simulator or quantities"


def sbc(
    model: Any,
    replicates: int = 1000,
    draws: int = 200,
    tune: int = 200,
    seed: int | None = None,
    *,
    simulator: Simulator | None = None,
    quantities: Functions | None = None,
    n: int | None = None,
    design: Mapping[str, Any] | None = None,
    target_accept: float = 0.8,
    tolerance: float = 0.1,
    false_alarm_rate: float = 0.001,
    workers: int | None = None,
    cluster: Any = None,
    checkpoint: Location | None = None,
    progress: Progress | None = None,
) -> Calibration:
    """Draw a truth and data, fit them, and test that the truth ranks uniformly among the draws.

    Parameters
    ----------
    model
        A PyMC model, or a proper conjugate prior.
    replicates
        How many data sets to simulate and fit.
    draws, tune, target_accept
        The settings of each replicate's one chain.
    seed
        Fixes the result. By default a fresh one, or that of the checkpoint.
    simulator
        ``simulator(rng)`` returns the parameters and the data by name, or
        ``simulator(rng, theta, ...)`` takes parameters from the model's prior and returns the
        data. Without one the model simulates itself, and only the sampler is on trial.
    quantities
        Functions to rank as well. Each takes one draw's variables and the data by name.
    n, design
        For a prior: the number of observations, 10 by default, and what else its family needs.
    tolerance
        A pass shows every ECDF of ranks to be within this of uniform.
    false_alarm_rate
        The most often that a calibrated model fails.
    workers, cluster, checkpoint, progress
        How many cores to use, or a Dask cluster; a file to keep finished work in and resume from;
        and a function of ``(done, total)``. None of them changes the result.

    Returns
    -------
    Calibration
        The verdict, its reasons, and each quantity's ranks.

    References
    ----------
    Talts et al. (2018), Validating Bayesian inference algorithms with simulation-based
    calibration. Säilynoja, Bürkner and Vehtari (2022), for the test of uniformity.

    Examples
    --------
    >>> from conjugate import BetaBinomial
    >>> result = sbc(BetaBinomial(2.5, 7), 300, seed=1, design={"trials": 4}, tolerance=0.2)
    >>> print(result.verdict, result["theta"].verdict)
    pass pass
    """
    runner = Runner(workers, cluster, checkpoint, progress)
    replicates, seed = count("replicates", replicates, most=MOST_FITS), seed_for(seed, checkpoint)
    chain: dict[str, Any] = {
        "draws": count("draws", draws, 2 * FEWEST_KEPT, MOST_DRAWS_IN_A_REPLICATE),
        "tune": count("tune", tune),
        "target_accept": fraction("target_accept", target_accept, 0.9999),
    }
    tolerance = fraction("tolerance", tolerance, 0.2)
    false_alarm_rate = fraction("false_alarm_rate", false_alarm_rate, 0.2)
    functions = {} if quantities is None else quantities
    subject = _subject(model, simulator, functions, n, design)
    ranked = Quantities(subject, functions)
    rehearsal = rehearse(ranked)

    identity: dict[str, Any] = chain | {
        "seed": seed,
        "replicates": replicates,
        VERSIONS: versions(sampled=True),
    }
    notes = version_notes(checkpoint, identity[VERSIONS])
    if checkpoint is not None:
        identity[_MODEL], doubts = _recognised(rehearsal.fingerprint, checkpoint)
        notes += doubts
    names = [parameter.name for parameter in subject.parameters]
    replicate = Replicate(ranked, SampledFitter(subject.target, names, **chain), seed)
    ledger = Ledger()
    for record in runner.records(replicate, replicates, identity, forkable=True):
        ledger.add(record)

    rate = false_alarm_rate / len(rehearsal.labels)
    judged = verdict.judge_quantities(ledger, rehearsal.labels, tolerance, rate)
    findings = [verdict.rank_finding(judged, ledger, tolerance, rate)]
    findings += verdict.chain_findings(ledger)
    if isinstance(subject, ModelSubject) and subject.peeking:
        findings.append(Finding("prior reads data", ", ".join(subject.peeking)))
    findings += verdict.data_findings(rehearsal.unused, subject.independent)
    findings = verdict.ordered(findings, ledger)
    low, high = (
        limit / replicates - uniformity.GRID for limit in uniformity.band(replicates, rate)
    )
    return Calibration(
        verdict=Verdict.worst(map(verdict.verdict_of, findings)),
        reasons=reasons(findings),
        model=subject.description,
        independent_simulator=subject.independent,
        quantities=judged,
        replicates=replicates,
        divergent=tuple(ledger.divergent),
        slow=tuple(ledger.slow),
        raised=ledger.raised,
        lengthened=ledger.lengthened,
        kept_draws=int(np.median(ledger.kept or [0])),
        tolerance=tolerance,
        false_alarm_rate=false_alarm_rate,
        seed=seed,
        notes=notes,
        grid=uniformity.GRID,
        band=(low, high),
        **chain,
    )


def _recognised(fingerprint: Fingerprint, checkpoint: Location) -> tuple[Any, tuple[str, ...]]:
    """The model's entry in the header, which is the stored one if it is the same model."""
    stored = stored_settings(checkpoint).get(_MODEL)
    if stored is None:
        return fingerprint.to_json(), ()
    if fingerprint.matches(stored):
        return stored, ()
    ranks = (record["ranks"] for record in stored_records(checkpoint).values() if "ranks" in record)
    if fingerprint.may_match(stored) and all(len(r) == len(fingerprint.labels) for r in ranks):
        return stored, (
            "These versions draw other random numbers from a seed, so the checkpoint could not be "
            "confirmed to be of this very model, simulator and quantities.",
        )
    return fingerprint.to_json(), ()


def _subject(
    model: Any, simulator: Simulator | None, functions: Functions, n: int | None, design: object
) -> Subject:
    derived = [variable.name for variable in getattr(model, "deterministics", [])]
    wanted = [name for names in arguments(functions, derived).values() for name in names]
    if isinstance(model, pm.Model):
        if n is not None or design is not None:
            raise InputError("n and design go with a prior; a PyMC model has its own")
        return ModelSubject(model, simulator, wanted)
    if not isinstance(model, Family):
        raise InputError(f"model must be a PyMC model or a prior, not {model!r:.60}")
    if simulator is not None:
        raise InputError("a simulator goes with a PyMC model; a prior simulates its own data")
    if not require_single("model", model).proper:
        raise InputError(
            f"{model!r} is improper, so no true value can be drawn from it. "
            "Give a proper prior, however wide"
        )
    arrays = checked_design(model, model.centre(), design)
    return PriorSubject(model, count("n", 10 if n is None else n, most=MOST_OBSERVATIONS), arrays)
