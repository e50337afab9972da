"""Samplers that are right, for counting false alarms."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import signal

from conjugate import Family, NormalInverseGamma
from conjugate.arrays import Values
from validation.self_test import faults, robust_faults
from validation.self_test.scenario import CHAINS, ModelScenario, Scenario

LIGHT_TAILS = faults.KNOWN.update(**faults.WINGS)
#: θ is Student t with 3 degrees of freedom, and σ² has no variance.
HEAVY_TAILS = NormalInverseGamma(1.9, 2.5, 3.0, 0.01)


def autoregressive(posterior: Family, rho: float, chains: int = CHAINS) -> Scenario:
    """Stationary AR(1) normal scores, pushed through the conditionals of scalar parameters."""

    def draw(count: int, rng: np.random.Generator) -> Values:
        values = posterior.centre()
        for step in range(len(values)):
            noise = rng.standard_normal((chains, count))
            noise[:, 1:] *= np.sqrt(1 - rho**2)
            part = posterior.conditionals(values)[step]
            values[part.label] = part.distribution.at_score(signal.lfilter([1], [1, -rho], noise))
        return values

    return Scenario(posterior, draw)


RIGHT_RUNS: dict[str, Callable[[], Scenario | ModelScenario]] = {
    **{
        f"{f'AR(1), ρ = {rho:g}' if rho else 'independent'}, {tails} tails": partial(
            autoregressive, posterior, rho
        )
        for tails, posterior in (("light", LIGHT_TAILS), ("heavy", HEAVY_TAILS))
        for rho in (0, -0.5, 0.4, 0.8, 0.9, 0.99)
    },
    "NUTS, light tails": lambda: faults.model(faults.KNOWN, faults.WINGS),
    "NUTS, heavy tails": lambda: faults.model(
        NormalInverseGamma(1.9, 2.5, 2.0, 0.01), {"y": faults.WINGS["y"][:1]}
    ),
    "NUTS, the switchable model with no fault on": faults.switched,
    "Metropolis with its Hastings correction": partial(faults.metropolis, hastings=True),
    "NUTS, no closed form": robust_faults.switched,
}
