"""Posteriors that mislead samplers, each with its means, sds and log evidence by other means."""

from functools import cache

import numpy as np
import pymc as pm
from scipy import special, stats

# Rubin (1981).
EFFECTS = np.array([28.0, 8, -3, 7, -1, 1, 18, 12])
ERRORS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def _moments(values, weights):
    mean = (weights * values).sum()
    return mean, np.sqrt((weights * (values - mean) ** 2).sum())


def centred_schools():
    with pm.Model() as model:
        theta = pm.Normal("theta", pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5), shape=8)
        pm.Normal("y", theta, ERRORS, observed=EFFECTS)
    return model


def hidden_schools():
    """The same as a Potential, so that nothing shows it to be a hierarchy."""
    with pm.Model() as model:
        prior = pm.Normal.dist(pm.Normal("mu", 0, 5), pm.HalfCauchy("tau", 5))
        theta = pm.Flat("theta", shape=8)
        pm.Potential("prior", pm.logp(prior, theta))
        pm.Normal("y", theta, ERRORS, observed=EFFECTS)
    return model


@cache
def schools_truth():
    """The trapezoid rule over μ and log τ, with the schools' own effects integrated out."""
    mu, log_tau = np.meshgrid(np.linspace(-30, 40, 281), np.linspace(-20, 8, 561))
    tau = np.exp(log_tau)
    spread = np.hypot(tau[..., None], ERRORS)
    heights = stats.norm.logpdf(EFFECTS, mu[..., None], spread).sum(-1) + log_tau
    heights += stats.norm.logpdf(mu, 0, 5) + stats.halfcauchy.logpdf(tau, scale=5)
    weights = special.softmax(heights)
    truth = {"mu": _moments(mu, weights), "tau": _moments(tau, weights)}
    for school, (effect, error) in enumerate(zip(EFFECTS, ERRORS, strict=True)):
        share = tau**2 / (tau**2 + error**2)
        mean, between = _moments(mu + share * (effect - mu), weights)
        truth[f"theta[{school}]"] = mean, np.sqrt(between**2 + (weights * share * error**2).sum())
    return truth, special.logsumexp(heights) + np.log(0.25 * 0.05)


def funnel():
    """Neal's (2003)."""
    with pm.Model() as model:
        pm.Normal("x", 0, pm.math.exp(pm.Normal("v", 0, 3) / 2), shape=9)
    return model


def hidden_funnel():
    """The same as a Potential, so that nothing shows it to be a hierarchy."""
    with pm.Model() as model:
        v, x = pm.Normal("v", 0, 3), pm.Flat("x", shape=9)
        pm.Potential("prior", pm.logp(pm.Normal.dist(0, pm.math.exp(v / 2)), x))
    return model


def funnel_truth():
    return {"v": (0, 3)} | {f"x[{i}]": (0, np.exp(9 / 4)) for i in range(9)}, 0


def far_modes():
    """Two roots 800 sds apart, of which the prior prefers one."""
    with pm.Model() as model:
        x = pm.Normal("x", 10, 20)
        pm.Normal("y", x**2, 2, observed=400)
        pm.Normal("follower", x / 2, 1)
    return model


@cache
def far_modes_truth():
    near = np.linspace(19, 21, 2001)
    x = np.r_[-near, near]
    heights = stats.norm.logpdf(x, 10, 20) + stats.norm.logpdf(400, x**2, 2)
    mean, sd = _moments(x, special.softmax(heights))
    truth = {"x": (mean, sd), "follower": (mean / 2, np.hypot(sd / 2, 1))}
    return truth, special.logsumexp(heights) + np.log(0.001)


HARD = {
    "eight schools, centred": (centred_schools, schools_truth),
    "the schools as a Potential": (hidden_schools, schools_truth),
    "Neal's funnel": (funnel, funnel_truth),
    "the funnel as a Potential": (hidden_funnel, funnel_truth),
    "two far modes": (far_modes, far_modes_truth),
}
