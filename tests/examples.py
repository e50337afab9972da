"""One lopsided prior and data set for each family, so that swapped arguments show."""

import numpy as np

from conjugate import (
    BetaBinomial,
    BetaNegativeBinomial,
    DirichletMultinomial,
    GammaExponential,
    GammaPoisson,
    LinearRegression,
    Mixture,
    MultivariateNormalKnownCovariance,
    NormalInverseGamma,
    NormalInverseWishart,
    NormalKnownMean,
    NormalKnownVariance,
)

Y = np.array([2.3, 0.7, 3.9, 1.8, 2.9, 2.2, 4.4])
PAIRS = np.column_stack([Y, [-1.2, -2.5, 0.3, -0.4, -1.9, -0.8, 0.9]])
X = np.column_stack([np.ones(7), [0.4, -1.3, 1.7, 0.2, 0.5, -0.6, 2.1]])
COV = np.array([[2.5, -0.7], [-0.7, 0.9]])
DATA_COV = np.array([[1.4, 0.6], [0.6, 1.9]])

EXAMPLES = {
    "known variance": (NormalKnownVariance(mean=1.2, sd=0.6, data_sd=1.7), {"y": Y}),
    "meta-analysis": (
        NormalKnownVariance(mean=1.2, sd=0.6, data_sd=1.7),
        {"y": Y, "data_sd": np.array([0.5, 2.0, 1.1, 0.8, 3.0, 1.5, 0.9])},
    ),
    "inverse gamma": (NormalInverseGamma(1.2, 2.5, 7.0, 0.6), {"y": Y}),
    "known mean": (NormalKnownMean(7.0, 0.6, 2.1), {"y": Y}),
    "binomial": (BetaBinomial(2.5, 7.0), {"y": [3, 0, 5], "trials": [7, 2, 6]}),
    "negative binomial": (BetaNegativeBinomial(6.5, 3.0), {"y": [3, 0, 9], "successes": [2, 1, 4]}),
    "poisson": (GammaPoisson(3.5, 0.7), {"y": [4, 0, 11], "exposure": [1.5, 0.3, 2.6]}),
    "exponential": (GammaExponential(5.5, 0.7), {"y": Y, "censored": [0, 1, 0, 0, 1, 0, 0]}),
    "dirichlet": (DirichletMultinomial([2.5, 0.8, 4.0]), {"counts": [6, 2, 11]}),
    "known covariance": (
        MultivariateNormalKnownCovariance([1.0, -2.0], COV, DATA_COV),
        {"y": PAIRS},
    ),
    "inverse wishart": (NormalInverseWishart([1.0, -2.0], 2.5, 9.5, COV), {"y": PAIRS}),
    "regression": (LinearRegression([1.0, -0.5], COV, 7.0, 0.6), {"y": Y, "X": X}),
    "beta mixture": (
        Mixture([0.3, 0.7], [BetaBinomial(2.5, 7.0), BetaBinomial(9.0, 4.0)]),
        {"y": [3, 0, 5], "trials": [7, 2, 6]},
    ),
    "inverse gamma mixture": (
        Mixture(
            [0.3, 0.7],
            [NormalInverseGamma(1.2, 2.5, 7.0, 0.6), NormalInverseGamma(3.5, 6.0, 9.0, 2.8)],
        ),
        {"y": Y},
    ),
}
