"""Regressions and comparisons of groups."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import expit

from benchmarks.corpus.entry import entry


@entry("beta1 > 0", "pymc-examples, Binomial regression (Benjamin T. Vincent)")
def logistic(rng):
    dose = np.linspace(-10, 20, 30)
    with pm.Model(coords={"observation": range(30)}) as model:
        x = pm.Data("x", dose, dims="observation")
        log_odds = pm.Normal("beta0", 0, 1) + pm.Normal("beta1", 0, 1) * x
        p = pm.Deterministic("p", pm.math.sigmoid(log_odds), dims="observation")
        successes = rng.binomial(20, expit(0.7 + 0.4 * dose))
        pm.Binomial("y", 20, p, observed=successes, dims="observation")
    return model


@entry("slopes[nomeds:alcohol] > 0", "pymc-examples, GLM: Negative Binomial Regression")
def negative_binomial(rng):
    no_medicine, alcohol = np.repeat([[0, 0, 1, 1], [0, 1, 0, 1]], 15, axis=1)
    design = np.column_stack([no_medicine, alcohol, no_medicine * alcohol])
    sneezes = rng.poisson(rng.gamma(10, np.exp(design @ np.log([6, 3, 2])) / 10))
    coords = {"regressor": ["nomeds", "alcohol", "nomeds:alcohol"], "row": range(60)}
    with pm.Model(coords=coords) as model:
        intercept = pm.Normal("intercept", 0, 5)
        slopes = pm.Normal("slopes", 0, 1, dims="regressor")
        alpha = pm.Exponential("alpha", 0.5)
        mean = pt.exp(intercept + design @ slopes)
        counts = pm.Data("nsneeze", sneezes, dims="row")
        pm.NegativeBinomial("y", mu=mean, alpha=alpha, observed=counts, dims="row")
    return model


@entry("beta[2] > 0", "pymc-examples, Regression Models with Ordered Categorical Outcomes")
def ordinal(rng):
    levels, rows = 5, 60
    design = np.column_stack([*rng.normal(size=(2, rows)), rng.binomial(1, 0.5, rows)])
    centres = np.linspace(0, levels, levels - 1)
    rating = np.searchsorted(centres, design @ [0.8, 0.4, 1.2] + rng.logistic(size=rows) + 1)
    with pm.Model() as model:
        sigma = pm.Exponential("sigma", 1)
        ordered = pm.distributions.transforms.ordered
        cutpoints = pm.Normal("cutpoints", centres, sigma, transform=ordered)
        mu = pm.Deterministic("mu", design @ pm.Normal("beta", 0, 1, shape=3))
        pm.OrderedLogistic("y", eta=mu, cutpoints=cutpoints, observed=rating)
    return model


@entry("slope > 0.8", "pymc-examples, Bayesian regression with truncated or censored data")
def tobit(rng):
    x = rng.uniform(-10, 10, 50)
    y = np.clip(rng.normal(x, 2), -5, 5)
    with pm.Model() as model:
        mean = pm.Normal("slope", 0, 1) * x + pm.Normal("intercept", 0, 1)
        latent = pm.Normal.dist(mean, pm.HalfNormal("σ", 1))
        pm.Censored("obs", latent, lower=-5, upper=5, observed=y)
    return model


@entry("difference of means > 0", "pymc-examples, Bayesian Estimation Supersedes the T-Test")
def two_groups(rng):
    scores = {"drug": 101.5 + 2 * rng.standard_t(2, 47), "placebo": 100.5 + rng.standard_t(2, 42)}
    pooled = np.concatenate(list(scores.values()))
    with pm.Model() as model:
        means = [pm.Normal(f"group{k}_mean", pooled.mean(), 2 * pooled.std()) for k in (1, 2)]
        sds = [pm.Uniform(f"group{k}_std", 0.1, 10) for k in (1, 2)]
        nu = pm.Deterministic("nu", pm.Exponential("nu_minus_one", 1 / 29) + 1)
        for name, mean, sd in zip(scores, means, sds, strict=True):
            pm.StudentT(name, nu=nu, mu=mean, lam=sd**-2, observed=scores[name])
        difference = pm.Deterministic("difference of means", means[0] - means[1])
        pm.Deterministic("effect size", difference / pt.sqrt((sds[0] ** 2 + sds[1] ** 2) / 2))
    return model


@entry("beta[x3] > 0", "PyMC's Introductory Overview, the regularised horseshoe")
def horseshoe(rng):
    rows, columns = 120, 100
    design = rng.normal(size=(rows, columns))
    scores = rng.normal(90 + design[:, :5] @ [9, -7, 5, 2.5, -4], 10)
    with pm.Model(coords={"predictors": [f"x{j}" for j in range(columns)]}) as model:
        sigma = pm.HalfNormal("sigma", 25)
        # Half of the coefficients are expected to matter.
        tau = pm.HalfStudentT("tau", 2, sigma / np.sqrt(rows))
        lam = pm.HalfStudentT("lam", 5, dims="predictors")
        slab = pm.InverseGamma("c2", 1, 1)
        scale = tau * lam * pt.sqrt(slab / (slab + (tau * lam) ** 2))
        z = pm.Normal("z", 0, 1, dims="predictors")
        beta = pm.Deterministic("beta", z * scale, dims="predictors")
        pm.Normal("scores", pm.Normal("beta0", 100, 25) + design @ beta, sigma, observed=scores)
    return model
