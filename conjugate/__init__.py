"""Exact Bayesian inference for conjugate families, on NumPy and SciPy alone."""

from conjugate.errors import InputError, UndefinedError
from conjugate.families.beta_binomial import BetaBinomial
from conjugate.families.beta_negative_binomial import BetaNegativeBinomial
from conjugate.families.dirichlet_multinomial import DirichletMultinomial
from conjugate.families.gamma_exponential import GammaExponential
from conjugate.families.gamma_poisson import GammaPoisson
from conjugate.families.linear_regression import LinearRegression
from conjugate.families.mixture import Mixture
from conjugate.families.multivariate_normal_known_covariance import (
    MultivariateNormalKnownCovariance,
)
from conjugate.families.normal_inverse_gamma import NormalInverseGamma
from conjugate.families.normal_inverse_wishart import NormalInverseWishart
from conjugate.families.normal_known_mean import NormalKnownMean
from conjugate.families.normal_known_variance import NormalKnownVariance
from conjugate.family import FAMILIES, Family

__all__ = [
    "FAMILIES",
    "BetaBinomial",
    "BetaNegativeBinomial",
    "DirichletMultinomial",
    "Family",
    "GammaExponential",
    "GammaPoisson",
    "InputError",
    "LinearRegression",
    "Mixture",
    "MultivariateNormalKnownCovariance",
    "NormalInverseGamma",
    "NormalInverseWishart",
    "NormalKnownMean",
    "NormalKnownVariance",
    "UndefinedError",
]
