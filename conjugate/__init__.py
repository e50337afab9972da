"""Exact Bayesian inference for conjugate families, on NumPy and SciPy alone."""

from conjugate.beta_binomial import BetaBinomial
from conjugate.beta_negative_binomial import BetaNegativeBinomial
from conjugate.dirichlet_multinomial import DirichletMultinomial
from conjugate.errors import InputError, UndefinedError
from conjugate.family import FAMILIES, Family
from conjugate.gamma_exponential import GammaExponential
from conjugate.gamma_poisson import GammaPoisson
from conjugate.linear_regression import LinearRegression
from conjugate.mixture import Mixture
from conjugate.multivariate_normal_known_covariance import MultivariateNormalKnownCovariance
from conjugate.normal_inverse_gamma import NormalInverseGamma
from conjugate.normal_inverse_wishart import NormalInverseWishart
from conjugate.normal_known_mean import NormalKnownMean
from conjugate.normal_known_variance import NormalKnownVariance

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
