"""Survival, a mixture, a Gaussian process, a covariance and a time series."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from benchmarks.corpus.entry import entry


def lifetimes(rng, mu, a0):
    """Sixty Weibull lifetimes, split into those that ended and those that outlived follow-up."""
    shape = np.exp(10 * a0)
    life = np.exp(mu / shape) * rng.weibull(shape, 60)
    follow_up = rng.uniform(1000, 5000, 60)
    return {"y_obs": life[life <= follow_up], "censored": follow_up[life > follow_up]}


@entry(
    "alpha > 1",
    "pymc-examples, Reparameterizing the Weibull Accelerated Failure Time Model",
    simulator=lifetimes,
)
def weibull_survival(rng):
    data = lifetimes(rng, mu=9.5, a0=0.015)
    with pm.Model() as model:
        mu = pm.Normal("mu", 0, 100)
        shape = pm.Deterministic("alpha", pt.exp(10 * pm.Normal("a0", 0, 0.1)))
        scale = pm.Deterministic("beta", pt.exp(mu / shape))
        pm.Weibull("y_obs", shape, scale, observed=data["y_obs"])
        pm.Potential("y_cens", -((pm.Data("censored", data["censored"]) / scale) ** shape))
    return model


@entry("μ[1] > 0", "pymc-examples, Gaussian Mixture Model (Abe Flaxman)")
def ordered_mixture(rng):
    cluster = rng.integers(3, size=60)
    x = rng.normal(np.array([-5, 0, 5])[cluster], np.array([0.5, 2, 0.75])[cluster])
    ordered = pm.distributions.transforms.ordered
    with pm.Model(coords={"cluster": range(3)}) as model:
        means = pm.Normal("μ", 0, 5, transform=ordered, initval=[-4, 0, 4], dims="cluster")
        sds = pm.HalfNormal("σ", 1, dims="cluster")
        weights = pm.Dirichlet("w", np.ones(3), dims="cluster")
        pm.NormalMixture("x", w=weights, mu=means, sigma=sds, observed=x)
    return model


@entry("ell > 0.5", "pymc-examples, Marginal Likelihood Implementation")
def gaussian_process(rng):
    x = np.linspace(0, 10, 20)
    y = rng.normal(4 * np.sin(1.3 * x), 1.5)
    with pm.Model() as model:
        ell, eta = pm.Gamma("ell", 2, 1), pm.HalfCauchy("eta", 5)
        process = pm.gp.Marginal(cov_func=eta**2 * pm.gp.cov.Matern52(1, ell))
        process.marginal_likelihood("y", X=x[:, None], y=y, sigma=pm.HalfCauchy("sigma", 5))
        process.conditional("f_pred", np.array([[11.0], [12.0]]))
    return model


@entry("chol_corr[0, 1] < 0", "pymc-examples, LKJ Cholesky Covariance Priors")
def lkj(rng):
    x = rng.multivariate_normal([1, -2], [[0.5, -0.4], [-0.4, 2.2]], 30)
    with pm.Model(coords={"axis": ["y", "z"], "axis_bis": ["y", "z"], "row": range(30)}) as model:
        chol, _, _ = pm.LKJCholeskyCov("chol", n=2, eta=2, sd_dist=pm.Exponential.dist(1, shape=2))
        pm.Deterministic("cov", chol @ chol.T, dims=("axis", "axis_bis"))
        mu = pm.Normal("mu", 0, 1.5, dims="axis")
        pm.MvNormal("obs", mu, chol=chol, observed=x, dims=("row", "axis"))
    return model


@entry("rho2 < 0", "pymc-examples, Analysis of An AR(1) Model in PyMC")
def autoregression(rng):
    y = rng.normal(-1, 2, 40)
    for t in range(2, 40):
        y[t] += 0.7 * y[t - 1] - 0.3 * y[t - 2]
    with pm.Model() as model:
        rho = [pm.Normal("rho0", 0, 5), pm.Uniform("rho1", -1, 1), pm.Uniform("rho2", -1, 1)]
        sigma, first = pm.HalfNormal("sigma", 3), pm.Normal.dist(0, 10)
        pm.AR("y", pt.stack(rho), sigma=sigma, constant=True, init_dist=first, observed=y)
    return model
