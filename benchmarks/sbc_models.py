"""Models as a user would write them, for the calibration benchmarks and their peers."""

import numpy as np
import pymc as pm

N = 20
COVARIATES = np.random.default_rng(1).normal(size=(100, 3))
SCHOOL_SDS = np.array([15.0, 10, 16, 11, 9, 11, 10, 18])


def normal(observed=np.asarray, prior_mean=1.2, spread=pm.math.sqrt, rows=slice(None), weight=1):
    """Normal-inverse-gamma. The later arguments plant faults."""
    with pm.Model() as model:
        sigma2 = pm.InverseGamma("sigma2", alpha=3.5, beta=2.1)
        theta = pm.Normal("theta", mu=prior_mean, sigma=pm.math.sqrt(sigma2 / 2.5))
        y = observed(np.zeros(N))[rows]
        pm.Normal("y", mu=weight * theta, sigma=spread(sigma2**weight), observed=y)
    return model


def simulate_normal(rng):
    sigma2 = 2.1 / rng.gamma(3.5)
    theta = rng.normal(1.2, np.sqrt(sigma2 / 2.5))
    return {"sigma2": sigma2, "theta": theta, "data": rng.normal(theta, np.sqrt(sigma2), N)}


def logistic(observed=np.asarray):
    with pm.Model() as model:
        intercept = pm.Normal("intercept", 0, 1.5)
        slopes = pm.Normal("slopes", 0, 1, shape=3)
        y = observed(np.zeros(len(COVARIATES), int))
        pm.Bernoulli("y", logit_p=intercept + COVARIATES @ slopes, observed=y)
    return model


def eight_schools(observed=np.asarray, centred=False):
    with pm.Model() as model:
        mu, tau = pm.Normal("mu", 0, 5), pm.HalfNormal("tau", 5)
        if centred:
            effects = pm.Normal("effects", mu, tau, shape=8)
        else:
            effects = mu + tau * pm.Normal("offsets", 0, 1, shape=8)
        pm.Normal("y", effects, SCHOOL_SDS, observed=observed(np.zeros(8)))
    return model


def as_data(values):
    return pm.Data("data", values)


def real(zeros):
    """Observations for calibration given data."""
    return as_data(np.random.default_rng(2).normal(2, 0.8, len(zeros)))


def mean_only(noise=3):
    """The model of ``sbc_fits``."""
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("theta", 1.5, 2), noise, observed=np.zeros(8))
    return model


def correlated():
    """The data pin down only the sum, which a mean-field approximation cannot express."""
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("parts", shape=2).sum(), 0.5, observed=np.zeros(8))
    return model
