"""Where each family's PyMC model and cases are. A new family adds one line here."""

import conjugate

#: The module of that name in ``mcmc_models.families`` and in ``validation.suite.cases``.
FILES: dict[type[conjugate.Family], str] = {
    conjugate.BetaBinomial: "beta_binomial",
    conjugate.BetaNegativeBinomial: "beta_negative_binomial",
    conjugate.DirichletMultinomial: "dirichlet_multinomial",
    conjugate.GammaExponential: "gamma_exponential",
    conjugate.GammaPoisson: "gamma_poisson",
    conjugate.LinearRegression: "linear_regression",
    conjugate.Mixture: "mixture",  # type: ignore[type-abstract]
    conjugate.MultivariateNormalKnownCovariance: "multivariate_normal_known_covariance",
    conjugate.NormalInverseGamma: "normal_inverse_gamma",
    conjugate.NormalInverseWishart: "normal_inverse_wishart",
    conjugate.NormalKnownMean: "normal_known_mean",
    conjugate.NormalKnownVariance: "normal_known_variance",
}
