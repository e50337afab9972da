"""The calls behind the checkpoints in ``stored/``, which released versions wrote.

Never write those files again with later code: they stand for what users have on their disks.
"""

import numpy as np
import pymc as pm

import conjugate as c
from validation import sbc, study
from validation.studies import HeavyTails


def normal(prior_mean=1.2):
    with pm.Model() as model:
        sigma2 = pm.InverseGamma("sigma2", alpha=3.5, beta=2.1)
        theta = pm.Normal("theta", mu=prior_mean, sigma=pm.math.sqrt(sigma2 / 2.5))
        pm.Normal("y", theta, pm.math.sqrt(sigma2), observed=pm.Data("data", np.zeros(20)))
    return model


def simulate_all(rng):
    sigma2 = 2.1 / rng.gamma(3.5)
    theta = rng.normal(1.2, np.sqrt(sigma2 / 2.5))
    return {"sigma2": sigma2, "theta": theta, "data": rng.normal(theta, np.sqrt(sigma2), 20)}


def simulate_data(rng, theta, sigma2):
    return {"y": rng.normal(theta, np.sqrt(sigma2), 20)}


JOINT = c.NormalInverseGamma(1.2, 2.5, 7.0, 0.6)
MATRIX = [[2.0, 0.3], [0.3, 0.7]]
ROWS = {"X": [[1, 0.5], [1, -1], [1, 3]]}
#: A prior, a true value and a design.
FAMILIES = {
    "beta-binomial": (c.BetaBinomial(2.5, 7), {"theta": 0.3}, {"trials": 4}),
    "negative-binomial": (c.BetaNegativeBinomial(6, 3.5), {"theta": 0.6}, {"successes": 2}),
    "poisson": (c.GammaPoisson(3.5, 0.7), {"theta": 4}, {"exposure": [1, 2.5]}),
    "exponential": (c.GammaExponential(3.5, 0.7), {"theta": 4}, {"follow_up": 0.4}),
    "dirichlet": (c.DirichletMultinomial([2, 3.5, 6]), {"theta": [0.2, 0.3, 0.5]}, {}),
    "known-variance": (c.NormalKnownVariance(1, sd=2, data_sd=3), {"theta": 2}, {}),
    "known-mean": (c.NormalKnownMean(5, 2, 1), {"sigma2": 2}, {}),
    "joint": (JOINT, {"theta": 1, "sigma2": 2}, {}),
    "regression": (c.LinearRegression([0, 1], 2, 6, 1.5), {"beta": [1, -2], "sigma2": 2}, ROWS),
    "known-covariance": (
        c.MultivariateNormalKnownCovariance([0, 1], cov=MATRIX, data_cov=np.eye(2)),
        {"theta": [1, 2]},
        {},
    ),
    "wishart": (
        c.NormalInverseWishart([0, 1], 2, 7, MATRIX),
        {"theta": [1, 2], "cov": MATRIX},
        {},
    ),
    "mixture": (
        c.Mixture([0.7, 0.3], [c.BetaBinomial(15, 50), c.BetaBinomial(1, 1)]),
        {"theta": 0.3},
        {},
    ),
}


def runs():
    """For each file, the function and its arguments."""
    chains = {"replicates": 6, "workers": 1}
    ratio = {"ratio": lambda theta, sigma2: theta / np.sqrt(sigma2)}
    model = {"model": normal(), **chains}
    joint = {"priors": JOINT, "truth": {"theta": [1, 3], "sigma2": 2}, "workers": 1}
    found = {
        "sbc-model": (sbc, model),
        "sbc-simulator": (sbc, model | {"simulator": simulate_all}),
        "sbc-quantities": (sbc, model | {"simulator": simulate_data, "quantities": ratio}),
        "study-mcmc": (study, joint | {"n": 5, "replicates": 20, "mcmc": True, "draws": 100}),
        "study-blocks": (
            study,
            joint | {"n": [3, 2000], "replicates": 600, "wrong_model": HeavyTails(5)},
        ),
    }
    for name, (prior, truth, design) in FAMILIES.items():
        found[f"sbc-{name}"] = (sbc, {"model": prior, "design": design, **chains})
        grid = {"priors": prior, "truth": truth, "n": [4, 6, 9, 12], "design": design}
        found[f"study-{name}"] = (study, grid | {"replicates": 50, "workers": 1})
    return found


def study_of_a_model(**changes):
    """Stored by version 0.2.0."""
    with pm.Model() as model:
        s = pm.HalfNormal("s", 2)
        pm.Normal("y", pm.Gamma("a", 2, s), s, observed=[1.2, 0.4, 2.0, 1.1])
    settings = {"claim": "a >= 0.5", "replicates": 12, "draws": 200, "workers": 1, "seed": 11}
    return study(model, {"a": 1, "s": 0.8}, **settings | changes)
