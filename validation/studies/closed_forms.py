"""The exact values of a study's measures, from the errors that a family declares."""

import numpy as np

from conjugate import UndefinedError
from conjugate.appraisal import sampling_errors
from conjugate.arrays import Values
from conjugate.distributions import Normal, StudentT
from validation.studies.estimates import EQUAL_TAILED, FREQUENTIST, HIGHEST_DENSITY, MEAN, MEDIAN
from validation.studies.grid import Point


def closed_forms(
    point: Point, design: Values, probability: float
) -> dict[tuple[str, str, str], float]:
    """By parameter, method and measure, for data from the prior's own likelihood."""
    prior, found = point.prior, dict[tuple[str, str, str], float]()
    try:
        errors = sampling_errors(prior, point.truth, point.n, **design)
    except UndefinedError:
        return {}
    posterior = prior.absorb(
        prior.simulate_statistics(point.truth, point.n, np.random.default_rng(0), **design)
    )
    names = ("bias", "variance", "mse", "mse_ratio", "estimator_mse")
    parts = {
        each.parameter: np.stack(np.broadcast_arrays(*(getattr(each, name) for name in names)))
        for each in errors
    }
    for label, (bias, variance, mse, mse_ratio, usual) in prior.by_label(parts).items():
        marginal = posterior.marginal(label)
        shrunk = {"bias": bias, "variance": variance, "mse": mse}
        methods = {
            MEAN: shrunk | {"mse ratio": mse_ratio},
            FREQUENTIST: {"bias": 0.0, "variance": usual, "mse": usual},
        }
        if isinstance(marginal, Normal | StudentT):
            methods[MEDIAN] = shrunk
        if isinstance(marginal, Normal):
            # A normal posterior has a fixed width, and a centre that is itself normal.
            reach = np.diff(marginal.interval(probability))[0] / 2
            error = Normal(abs(bias), np.sqrt(variance))
            interval = {"coverage": error.cdf(reach) - error.cdf(-reach), "width": 2 * reach}
            methods |= {EQUAL_TAILED: interval, HIGHEST_DENSITY: interval}
        for method, measures in methods.items():
            found |= {(label, method, name): float(value) for name, value in measures.items()}
    return found
