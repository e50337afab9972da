"""The posterior of any continuous model, by importance sampling on scrambled Sobol points."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from mcmc_models.compiler.generative import improper
from mcmc_models.compiler.program import Target
from mcmc_models.intake import reported
from validation.core.findings import Finding
from validation.core.seeds import resolve_seed, stream
from validation.core.settings import fraction
from validation.references.importance.modes import find_modes
from validation.references.importance.points import Points
from validation.references.importance.weighing import Weighing, weigh
from validation.references.model_target import continuous_target
from validation.references.numerical import NumericalPosterior, followed
from validation.references.weighted import Weighted


def integrate(model: Any, precision: float = 0.005, seed: int | None = None) -> NumericalPosterior:
    """Compute a model's posterior numerically, with its own error and without MCMC's.

    It searches for modes, fits a mixture of Student t distributions to them, and weights
    scrambled Sobol points from that mixture by the model's density (Owen 2013, chapters 9 and 17).

    Parameters
    ----------
    model : pm.Model or bambi.Model
        Its parameters must be continuous, and span at most 150 dimensions.
    precision : float
        The ``error`` to reach, in posterior sds. It stops at about two million points, and
        reports the error that it did reach.
    seed : int, optional
        By default a fresh one, which the result records.

    Returns
    -------
    NumericalPosterior
        Look at ``reliable`` before using its numbers.

    Examples
    --------
    >>> import pymc as pm
    >>> with pm.Model() as model:
    ...     _ = pm.Binomial("y", n=10, p=pm.Beta("theta", 1, 1), observed=2)
    >>> exact = integrate(model, seed=1)
    >>> print(exact.reliable, f"{exact.marginal('theta').mean():.3f} {exact.log_evidence:.2f}")
    True 0.250 -2.40
    """
    precision = fraction("precision", precision, 0.5)
    seed = resolve_seed(seed)
    return integrate_target(continuous_target(model), precision, seed)


def integrate_target(target: Target, precision: float, seed: int) -> NumericalPosterior:
    names = followed(target, reported(target.program.model))
    return _integrate(target, lambda points: _largest_error(points, names), precision, seed)


def integrate_for_scores(target: Target, tolerance: float, seed: int) -> NumericalPosterior:
    """Precise enough to judge draws at this tolerance. Scores need no moment to be precise."""
    return _integrate(target, lambda points: points.effective**-0.5, tolerance / 20, seed)


def _largest_error(points: Points, names: Sequence[str]) -> float:
    entries = points.entries(names).values()
    return max(Weighted(values, points.weights).relative_error() for values in entries)


def _integrate(
    target: Target, error_of: Callable[[Points], float], precision: float, seed: int
) -> NumericalPosterior:
    rng = stream(seed, "integration")
    # On a busy machine, BLAS's threads wait on each other and take seven times as long.
    with threadpool_limits(1):
        modes = find_modes(target, rng)
        if isinstance(modes, Finding):
            return NumericalPosterior.of(target, Weighing(None, [modes]), seed)
        weighing = weigh(modes, error_of, precision, rng)
    # Weights with no mean are what an improper posterior gives, and it takes a flat prior.
    flat = improper(target.program.model)
    doubts = [
        replace(doubt, kind="perhaps improper", label=" and ".join(flat))
        if flat and doubt.kind == "heavy weights" and (doubt.size or 0) > 0.9
        else doubt
        for doubt in weighing.doubts
    ]
    return NumericalPosterior.of(target, replace(weighing, doubts=doubts), seed)
