"""PyMC versions of ten posteriors of posteriordb (stan-dev/posteriordb, BSD-3-Clause).

The data and the reference draws do not ship. ``folder`` holds them as posteriordb does, zipped,
under ``data`` and ``draws``. Variables have Stan's names.
"""

import json
import zipfile
from pathlib import Path

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt


def _unzipped(path):
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read(archive.namelist()[0]))


def _recursion(inputs, factor, first):
    """x[0] = first, and x[t] = inputs[t - 1] + factor * x[t - 1]."""
    rest = pytensor.scan(
        lambda new, last, factor: new + factor * last,
        sequences=[inputs],
        outputs_info=[first],
        non_sequences=[factor],
        return_updates=False,
    )
    return pt.concatenate([first[None], rest])


def _squared_exponential(x, alpha, rho):
    return alpha**2 * pt.exp(-0.5 * np.subtract.outer(x, x) ** 2 / rho**2)


def arma(y, **_):
    mu = pm.Normal("mu", 0, 10)
    phi = pm.Normal("phi", 0, 2)
    theta = pm.Normal("theta", 0, 2)
    sigma = pm.HalfCauchy("sigma", 2.5)
    errors = _recursion(y[1:] - mu - phi * y[:-1], -theta, y[0] - mu - phi * mu)
    pm.Potential("errors", pm.logp(pm.Normal.dist(0, sigma), errors))


def diamonds(X, Y, **_):
    centred = X[:, 1:] - X[:, 1:].mean(0)
    b = pm.Normal("b", 0, 1, shape=centred.shape[1])
    intercept = pm.StudentT("Intercept", nu=3, mu=8, sigma=10)
    sigma = pm.HalfStudentT("sigma", nu=3, sigma=10)
    pm.Normal("Y", intercept + centred @ b, sigma, observed=Y)


def earnings(earn, height, **_):
    beta = pm.Flat("beta", shape=2)
    pm.Normal("earn", beta[0] + beta[1] * height, pm.HalfFlat("sigma"), observed=earn)


def eight_schools(y, sigma, **_):
    offsets = pm.Normal("theta_trans", shape=len(y))
    mu = pm.Normal("mu", 0, 5)
    tau = pm.HalfCauchy("tau", 5)
    pm.Normal("y", pm.Deterministic("theta", mu + tau * offsets), sigma, observed=y)


def garch(y, sigma1, **_):
    mu = pm.Flat("mu")
    alpha0 = pm.HalfFlat("alpha0")
    alpha1 = pm.Uniform("alpha1")
    beta1 = pm.Uniform("beta1", 0, 1 - alpha1)
    # Stan's prior is flat on the triangle, where PyMC's uniform is normalised for each alpha1.
    pm.Potential("flat", pt.log1p(-alpha1))
    first = pt.constant(sigma1**2, dtype="float64")
    variance = _recursion(alpha0 + alpha1 * (y[:-1] - mu) ** 2, beta1, first)
    pm.Normal("y", mu, pt.sqrt(variance), observed=y)


def gp_poisson(x, k, **_):
    rho = pm.Gamma("rho", 25, 4)
    alpha = pm.HalfNormal("alpha", 2)
    white = pm.Normal("f_tilde", shape=len(x))
    factor = pt.linalg.cholesky(_squared_exponential(x, alpha, rho) + 1e-10 * np.eye(len(x)))
    pm.Poisson("k", pt.exp(pm.Deterministic("f", factor @ white)), observed=k)


def gp_regression(x, y, **_):
    rho = pm.Gamma("rho", 25, 4)
    alpha = pm.HalfNormal("alpha", 2)
    sigma = pm.HalfNormal("sigma", 1)
    covariance = _squared_exponential(x, alpha, rho) + sigma * np.eye(len(x))
    pm.MvNormal("y", np.zeros(len(x)), covariance, observed=y)


def kidiq(kid_score, mom_iq, **_):
    beta = pm.Flat("beta", shape=2)
    sigma = pm.HalfCauchy("sigma", 2.5)
    pm.Normal("kid_score", beta[0] + beta[1] * mom_iq, sigma, observed=kid_score)


def gaussian_mixture(y, **_):
    ordered = pm.distributions.transforms.ordered
    mu = pm.Normal("mu", 0, 2, shape=2, transform=ordered, initval=[-1, 1])
    sigma = pm.HalfNormal("sigma", 2, shape=2)
    theta = pm.Beta("theta", 5, 5)
    pm.NormalMixture("y", pt.stack([theta, 1 - theta]), mu, sigma, observed=y)


def correlated_regression(X, y, **_):
    beta = pm.Normal("beta", 0, 10, shape=X.shape[1])
    pm.Normal("y", X @ beta, pm.HalfNormal("sigma", 10), observed=y)


POSTERIORS = {
    "arma-arma11": arma,
    "diamonds-diamonds": diamonds,
    "earnings-earn_height": earnings,
    "eight_schools-eight_schools_noncentered": eight_schools,
    "garch-garch11": garch,
    "gp_pois_regr-gp_pois_regr": gp_poisson,
    "gp_pois_regr-gp_regr": gp_regression,
    "kidiq-kidscore_momiq": kidiq,
    "low_dim_gauss_mix-low_dim_gauss_mix": gaussian_mixture,
    "sblrc-blr": correlated_regression,
}


def model(folder, name):
    data = _unzipped(Path(folder, "data", f"{name.partition('-')[0]}.json.zip"))
    with pm.Model() as built:
        POSTERIORS[name](**{key: np.asarray(value) for key, value in data.items()})
    return built


def stan_draws(folder, name):
    """By variable, shaped (chain, draw, ...)."""
    chains, entries = _unzipped(Path(folder, "draws", f"{name}.json.zip")), {}
    for label in chains[0]:
        entries.setdefault(label.partition("[")[0], []).append([each[label] for each in chains])
    return {
        variable: np.array(values[0]) if variable in chains[0] else np.stack(values, axis=-1)
        for variable, values in entries.items()
    }
