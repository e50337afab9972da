"""priorsense's measure of sensitivity to power-scaling (Kallioinen et al. 2024), without draws.

It is the cumulative Jensen-Shannon distance that a posterior moves for each doubling of the power.
That is defined on the range of a sample, so the range of the usual 4,000 draws is used.
"""

import numpy as np

from conjugate import Family, UndefinedError
from conjugate.appraisal import Temperable, declared
from conjugate.arrays import Array, stack_last
from validation.core.claim import Claim
from validation.core.prior_answers import Sensitivity
from validation.priors.mixture_nodes import joint_nodes
from validation.priors.problem import Problem

#: So near 1 that the distance is linear in the power, and every scaled posterior is proper.
_POWER = 1 - 1e-4
#: The expected largest of 4,000 standard normal draws.
_REACH = 3.62
_SCORES = np.linspace(-_REACH, _REACH, 61)


def sensitivities(problem: Problem) -> dict[str, Sensitivity]:
    problem.prior.require_proper("power-scaling measure")
    posterior, statistics = problem.posterior, problem.statistics
    with_less_data = problem.prior.absorb(statistics, _POWER)
    with_less_prior = None
    if len(problem.prior.parts) == 1:
        with_less_prior = declared(problem.prior, Temperable).tempered(_POWER).absorb(statistics)
    found = {}
    for label in posterior.labels:
        marginal = posterior.marginal(label)
        x = marginal.at_score(_SCORES).clip(-1e300, 1e300)
        below = marginal.cdf(x)
        # Quantiles that round onto the edge of the support have no width between them.
        x, below = x[(below > 0) & (below < 1)], below[(below > 0) & (below < 1)]
        if with_less_prior:
            by_prior = with_less_prior.marginal(label).cdf(x) - below
        else:
            by_prior = _change_of_a_mixture(problem.prior, posterior, label, x)
        by_data = with_less_data.marginal(label).cdf(x) - below
        sizes = _measure(x, below, by_prior), _measure(x, below, by_data)
        if not np.isfinite(sizes).all():
            raise UndefinedError(f"the posterior of {label} lies beyond what floats can resolve")
        found[label] = Sensitivity.of(*sizes)
    return found


def _change_of_a_mixture(prior: Family, posterior: Family, label: str, x: Array) -> Array:
    """To first order, a CDF changes by its indicator's covariance with the log prior."""
    blocks = []
    parts = [part for part in posterior.parts if part[0] > -np.inf]
    for values, log_weights in joint_nodes(parts, Claim(label)):
        columns = stack_last([values[label], np.exp(log_weights), prior.log_density(values)])
        blocks.append(columns.reshape(-1, 3))
    nodes = np.concatenate(blocks)
    nodes = nodes[np.isfinite(nodes).all(1)]
    point, mass, log = nodes[nodes[:, 0].argsort()].T
    terms = (_POWER - 1) * mass * (log - mass @ log / mass.sum())
    return np.interp(x, point, terms.cumsum() - terms / 2)


def _measure(x: Array, below: Array, change: Array) -> float:
    """From whichever end gives the larger. So small a change makes the divergence quadratic."""
    distances = [
        np.sqrt(np.trapezoid(change**2 / tail, x) / np.trapezoid(tail, x) / (8 * np.log(2)))
        for tail in (below, 1 - below)
    ]
    return float(max(distances) / abs(np.log2(_POWER)))
