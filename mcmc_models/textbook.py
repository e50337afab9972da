"""Three textbook models that are not conjugate, as their books state them."""

import numpy as np
import pymc as pm

from mcmc_models.compiler.graphs import Array


def semiconjugate_normal(y: Array, mean: float, sd: float, nu: float, s2: float) -> pm.Model:
    with pm.Model(model=None) as model:
        sigma2 = pm.InverseGamma("sigma2", alpha=nu / 2, beta=nu * s2 / 2)
        theta = pm.Normal("theta", mu=mean, sigma=sd)
        pm.Normal("observed", mu=theta, sigma=pm.math.sqrt(sigma2), observed=y)
    return model


def dose_response(dose: Array, animals: Array, deaths: Array) -> pm.Model:
    with pm.Model(model=None) as model:
        odds = pm.Flat("alpha") + pm.Flat("beta") * np.asarray(dose)
        pm.Binomial("observed", n=animals, logit_p=odds, observed=deaths)
    return model


def normal_hierarchy(y: Array, se: Array, mu_sd: float, tau_scale: float) -> pm.Model:
    """Non-centred, since NUTS does not enter the centred form's funnel."""
    with pm.Model(model=None) as model:
        mu = pm.Normal("mu", mu=0, sigma=mu_sd)
        tau = pm.HalfCauchy("tau", beta=tau_scale)
        theta = pm.Deterministic("theta", mu + tau * pm.Normal("offsets", shape=len(y)))
        pm.Normal("observed", mu=theta, sigma=se, observed=y)
    return model
