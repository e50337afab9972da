"""The Bayes factor for a claim under a conjugate prior, and how it moves with the prior's width."""

import numpy as np

from conjugate import UndefinedError
from conjugate.arrays import Array
from validation.core.prior_answers import BayesFactor, ErrorCurve
from validation.priors.problem import Problem

_LOG_LARGEST = np.log(1e300)
#: Widths from a thirtieth of the stated prior's to thirty times it.
_STRENGTHS = np.geomspace(1e3, 1e-3, 61)


def bayes_factor(problem: Problem) -> BayesFactor:
    problem.claim.require_stated()
    problem.prior.require_proper("Bayes factor")
    log_factor = float(problem.log_bayes_factor(problem.prior))
    if np.isnan(log_factor):
        raise UndefinedError("the prior leaves no doubt about the claim, so it has no odds")
    point, others = problem.claim.point, _dependent(problem) if problem.claim.differs else ()
    if abs(log_factor) < _LOG_LARGEST:
        return BayesFactor(float(np.exp(log_factor)), point=point, other_priors=others)
    value, bound = (1e300, "above") if log_factor > 0 else (1e-300, "below")
    if np.isinf(log_factor):
        # A posterior probability below about 1e-300 rounded to 0, so only so much is known.
        before = problem.log_odds(problem.prior)
        value = float(np.exp(np.clip(np.log(value) - before, -_LOG_LARGEST, _LOG_LARGEST)))
    return BayesFactor(value, bound=bound, point=point, other_priors=others)


def _dependent(problem: Problem) -> tuple[str, ...]:
    """The parameters whose prior the Savage-Dickey ratio changes, by conditioning on the point."""
    prior = problem.prior
    others = [label for label in prior.labels if label != problem.label]
    if len(prior.parts) > 1:
        return tuple(others)
    # A mean's prior scales with the variance, and correlated coefficients move with each other.
    before, after = (prior.by_label(each.centre()) for each in (prior, problem.adjusted(prior, 1)))
    return tuple(k for k in others if k == "sigma2" or abs(after[k] - before[k]) > 1e-9)


def bayes_factor_curve(problem: Problem) -> ErrorCurve:
    """Over the prior's sd or, where weaker priors have none, its strength."""

    def log_factor(strength: Array) -> Array:
        return problem.log_bayes_factor(problem.adjusted(problem.prior, strength=strength))

    logs = problem.in_blocks(log_factor, _STRENGTHS, len(problem.prior.labels) ** 2)
    shown = abs(logs) < _LOG_LARGEST
    if shown.sum() < 3:
        raise UndefinedError("at most widths the factor is too large or too small to hold")
    quantity, x, stated = "strength", _STRENGTHS, 1.0
    sd = problem.sd_at(_STRENGTHS)
    if np.isfinite(sd).all():
        quantity, x, stated = "sd", sd, float(problem.sd_at(np.ones(1))[0])
    return ErrorCurve(x[shown], np.exp(logs[shown]), 0 * x[shown], problem.label, quantity, stated)
