from dataclasses import replace
from typing import Any

import numpy as np

from conjugate import (
    BetaBinomial,
    Family,
    Mixture,
    NormalKnownVariance,
)
from conjugate.arrays import Array, Values
from validation.suite.case import (
    Case,
    Published,
    Quantity,
    Setting,
    above,
)
from validation.suite.cases import beta_binomial, gamma_poisson, normal_inverse_gamma


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    """Components that overlap, since NUTS does not cross between far-apart modes."""
    base = (beta_binomial, normal_inverse_gamma, gamma_poisson)[s.variant % 3]
    strength = float(np.clip(s.strength, 2, 12))
    first, design = base.swept(replace(s, strength=strength, conflict=s.conflict / 5))
    second, _ = base.swept(replace(s, strength=strength / 2, conflict=s.conflict / 5 + 0.5))
    return Mixture([0.7, 0.3], [first, second]), design


def published() -> list[Case]:
    robust = Mixture([0.5, 0.5], [BetaBinomial(4, 10), BetaBinomial(1, 1)])

    def weight(k: int) -> Quantity:
        def share(draws: Values) -> Array:
            return (
                0.5
                * np.exp(robust.components[k].log_density(draws) - robust.log_density(draws)).mean()
            )

        return Quantity(
            f"weight of component {k}",
            lambda posterior: posterior.hyperparameters["weights"][k],
            share,
        )

    borrowed = [(1.4522222, 0.2508704), (1.3625788, 0.5793548), (0, 5.42)]
    paediatric = Mixture(
        [0.38 * 0.7717324, 0.38 * 0.2282676, 0.62],
        [NormalKnownVariance(centre, sd=sd, data_sd=1.4) for centre, sd in borrowed],
    )
    return [
        Case(
            "Robust prior in conflict",
            robust,
            {"y": 18, "trials": 20},
            "RBesT",
            (Published(weight(0), "0.002672948"), Published(weight(1), "0.997327052")),
        ),
        Case(
            "Borrowing at weight 0.38",
            paediatric,
            {"y": 1.02},
            "tipmap",
            (Published(above(0), "0.927"),),
        ),
    ]
