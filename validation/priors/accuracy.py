"""The true values for which the posterior mean has a smaller MSE than the usual estimator."""

from functools import partial

import numpy as np

from conjugate import UndefinedError
from conjugate.appraisal import (
    Replicable,
    Replication,
    declared,
)
from conjugate.arrays import Array
from conjugate.distributions.roots import crossings
from conjugate.risk import Errors
from validation.core.prior_answers import Accuracy
from validation.core.summaries import Curve
from validation.priors.mixture_nodes import thinned
from validation.priors.problem import Problem

_LEAST_WEIGHT = 1e-8
_MOST_TRUTHS = 100


def mse_ratio(problem: Problem, truths: Array) -> Array:
    study = declared(problem.prior, Replicable).replication(
        problem.label, problem.statistics, fine=False
    )
    each = (2 if study.simulated else 100) * len(study.weights) * len(problem.prior.labels)
    return problem.in_blocks(partial(_mse_ratio, problem, study), truths, each)


def _mse_ratio(problem: Problem, study: Replication, truths: Array) -> Array:
    mixed = len(problem.prior.parts) > 1
    if study.simulated and mixed:
        raise UndefinedError("a mixture over a vector of parameters is beyond exact quadrature")
    sampling = study.statistic(truths[:, None])
    # A mixture's posterior mean swings from one component to another, which takes finer steps.
    points, shares = sampling.nodes(0.125 if mixed else 0.5)
    if study.simulated:
        # A regression's estimates are linear in the statistic, so two points are exact.
        points = sampling.mean() + sampling.std() * np.array([-1, 1])[:, None, None]
        shares = np.full((2, 1, 1), 0.5)
    statistics, shares = study.rebuild(points), shares * study.weights
    estimates = (
        problem.prior.absorb(statistics).marginal(problem.label).mean(),
        problem.prior.by_label(problem.prior.estimate(statistics))[problem.label],
    )
    errors = [estimate - truths[:, None] for estimate in estimates]
    ours, usual = ((shares * error**2).sum(-1) for error in errors)
    if not np.isfinite(ours).all():
        raise UndefinedError("with so few data the posterior has no mean")
    # A sum whose outermost terms still count stands for an integral that diverges.
    summed_out = not (sampling.discrete or study.simulated)
    if summed_out and np.any(usual[[0, -1]] > 1e-3 * usual.sum(0)):
        raise UndefinedError("with so few data the usual estimator's MSE is infinite")
    bias = (shares * errors[0]).sum((0, -1))
    return Errors(problem.label, bias, ours.sum(0) - bias**2, usual.sum(0)).mse_ratio


def accuracy(problem: Problem) -> Accuracy:
    problem.prior.require_proper("centre to shrink the estimate towards")
    parts = [part for _, part in problem.prior.parts]
    sizes = np.array(problem.sizes) / problem.n
    if min(sizes) < _LEAST_WEIGHT:
        raise UndefinedError("the prior is so weak that the MSEs differ only by rounding")
    # For a normal mean, the posterior mean wins within se·√(1 + 2n/size) of the prior's centre.
    reaches = [
        problem.limit(6 * problem.standard_error * np.sqrt(1 + 2 / size), 9.0) for size in sizes
    ]
    ladders = [
        problem.ladder(problem.centre(p), r, 25) for p, r in zip(parts, reaches, strict=True)
    ]
    truths = np.unique(np.concatenate(ladders))
    truths = thinned(truths[problem.support.inside(truths)], _MOST_TRUTHS)
    ratios = mse_ratio(problem, truths)
    edges = np.r_[truths[0], crossings(lambda x: mse_ratio(problem, x) - 1, truths).at, truths[-1]]
    first = 0 if ratios[0] < 1 else 1
    wins = tuple(zip(edges[first::2].tolist(), edges[first + 1 :: 2].tolist(), strict=False))
    # Draw the stretch nearest the prior's centre, with a margin on each side.
    middle = problem.centre(problem.prior)
    low, high = min(wins, key=lambda w: max(w[0] - middle, middle - w[1]), default=edges[[0, -1]])
    estimate = float(
        problem.prior.by_label(problem.prior.estimate(problem.statistics))[problem.label]
    )
    x = np.linspace(
        max(1.4 * low - 0.4 * high, truths[0]), min(1.4 * high - 0.4 * low, truths[-1]), 41
    )
    if problem.support.inside(estimate):
        # The reader wants to know about true values like the one that the data suggest.
        around = problem.ladder(estimate, 2 * problem.standard_error, 2)
        x = np.union1d(x, np.linspace(min(x[0], around[0]), max(x[-1], around[1]), 21))
    study = declared(problem.prior, Replicable).replication(
        problem.label, problem.statistics, False
    )
    searched = (float(truths[0]), float(truths[-1]))
    return Accuracy(wins, searched, study.given, Curve(x, mse_ratio(problem, x)), estimate)
