"""Earlier studies as a hierarchy, as Neuenschwander and others (2010) state it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm

from mcmc_models.compiler.graphs import Array


def history_model(
    kind: str, data: Mapping[str, Array], centre: float, centre_sd: float, heterogeneity_sd: float
) -> Any:
    """``kind`` is "proportion", "rate" or "mean", and ``data`` has each study's y and size.

    ``new`` is a new study's parameter on the scale where the studies are pooled.
    """
    with pm.Model(model=None, check_bounds=False) as model:
        y = pm.Data("y", np.asarray(data["y"], float))
        size = pm.Data("size", np.asarray(data["size"], float))
        mu = pm.Normal("mu", pm.Data("centre", centre), pm.Data("centre_sd", centre_sd))
        tau = pm.HalfNormal("tau", pm.Data("heterogeneity_sd", heterogeneity_sd))
        eta = mu + tau * pm.Normal("offsets", shape=len(data["y"]))
        pm.Deterministic("new", mu + tau * pm.Normal("new_offset"))
        if kind == "proportion":
            pm.Binomial("observed", n=size.astype("int64"), logit_p=eta, observed=y)
        elif kind == "rate":
            pm.Poisson("observed", mu=size * pm.math.exp(eta), observed=y)
        else:
            pm.Normal("observed", mu=eta, sigma=size, observed=y)
    return model
