"""The posterior with the prior or the likelihood raised to a power (Kallioinen et al. 2024)."""

import math

import numpy as np

from conjugate import Family, InputError
from conjugate.appraisal import (
    Temperable,
    declared,
)
from conjugate.arrays import Array, stack_last
from conjugate.distributions.special import log_sum_exp
from validation.core.prior_answers import Scaled
from validation.priors.mixture_nodes import joint_nodes
from validation.priors.problem import Problem

POWERS = (0.5, 0.8, 1.25, 2.0)

#: The mean, the sd and the claim's probability.
type _Figures = tuple[float, float, float]


def power_scaling(problem: Problem) -> tuple[Scaled, ...]:
    centre, unit, _ = _figures(problem, problem.posterior)
    rows = []
    for part, scale in (("prior", scale_prior), ("likelihood", scale_likelihood)):
        for power in POWERS:
            try:
                mean, sd, probability = scale(problem, power)
            except _Improper:
                mean = sd = probability = math.nan
            shift = (mean - centre) / unit if math.isfinite(unit) else math.nan
            rows.append(Scaled(part, power, mean, sd, probability, shift))
    return tuple(rows)


class _Improper(InputError):
    """The scaled posterior does not integrate to 1."""


def _updated(prior: Family, problem: Problem, power: float = 1.0) -> Family:
    try:
        posterior = prior.absorb(problem.statistics, power)
        # The constructor knows which hyperparameters are proper.
        type(posterior)(**posterior.hyperparameters)
    except InputError as error:
        raise _Improper(str(error)) from None
    return posterior


def _figures(problem: Problem, posterior: Family) -> _Figures:
    marginal = posterior.marginal(problem.label)
    return float(marginal.mean()), float(marginal.std()), float(problem.probability(posterior))


def scale_likelihood(problem: Problem, power: float) -> _Figures:
    return _figures(problem, _updated(problem.prior, problem, power))


def scale_prior(problem: Problem, power: float) -> _Figures:
    parts = [(weight, part) for weight, part in problem.prior.parts if weight > -np.inf]
    posteriors = [
        _updated(declared(part, Temperable).tempered(power), problem) for _, part in parts
    ]
    if len(parts) == 1:
        return _figures(problem, posteriors[0])
    # (Σ w p)^α is no mixture. But it is Σ (w p)^α, which is one, times a bounded ratio.
    weighted = []
    for (weight, part), posterior in zip(parts, posteriors, strict=True):
        middle = posterior.centre()
        evidence = power * (weight + part.log_density(middle)) - posterior.log_density(middle)
        weighted.append((evidence + part.log_kernel(middle, problem.statistics), posterior))
    points, log_masses = list[Array](), list[Array]()
    for values, log_shares in joint_nodes(weighted, problem.claim):
        terms = stack_last([w + other.log_density(values) for w, other in parts])
        ratio = power * log_sum_exp(terms) - log_sum_exp(power * terms)
        log_masses.append(np.ravel(ratio + log_shares))
        points.append(np.broadcast_to(values[problem.label], log_shares.shape).ravel())
    x, log_mass = np.concatenate(points), np.concatenate(log_masses)
    x, log_mass = x[np.isfinite(log_mass)], log_mass[np.isfinite(log_mass)]
    mass = np.exp(log_mass - log_mass.max())
    mass /= mass.sum()
    mean, inside = mass @ x, problem.claim.holds(x)
    figures = np.array([mean, np.sqrt(mass @ (x - mean) ** 2), mass @ inside])
    # A moment exists only if every component's does.
    exists = np.isfinite([_figures(problem, posterior) for posterior in posteriors]).all(0)
    mean, sd, probability = np.where(exists, figures, np.nan).tolist()
    return mean, sd, probability
