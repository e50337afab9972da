from typing import Any

import numpy as np

from conjugate import (
    Family,
    NormalInverseGamma,
)
from conjugate.arrays import Array, Values
from validation.suite.case import (
    Case,
    Published,
    Quantity,
    Setting,
    column,
    interval,
    mean,
)

SIZES = (30, 2, 5, 1, 1000, 9, 100_000, 3, 200, 12, 1, 60, 4, 20, 2, 400)


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    if s.strength < 1 and s.n >= 30:
        return NormalInverseGamma.reference(), {}
    sd = 1.7 * s.scale
    return NormalInverseGamma(
        s.origin + (0.4 + s.conflict) * sd, s.strength, s.strength + 5, sd**2
    ), {}


def identities(
    prior: NormalInverseGamma, data: Values, posterior: NormalInverseGamma
) -> dict[str, Any]:
    y = data["y"]
    from_summary = prior.update_summary(n=len(y), mean=y.mean(), sd=y.std(ddof=1))
    return {
        "precisions add": (posterior.kappa, prior.kappa + len(y)),
        "raw equals summary": (posterior, from_summary),
    }


def _new_observation(q: float) -> Quantity:
    def from_draws(draws: Values) -> Array:
        return np.quantile(
            np.random.default_rng(0).normal(draws["theta"], np.sqrt(draws["sigma2"])), q
        )

    return Quantity(
        f"{q:.1%} quantile of a new observation", lambda p: p.predictive().ppf(q), from_draws
    )


def published() -> list[Case]:
    s2 = Quantity(
        "σₙ², the harmonic mean of sigma2",
        lambda p: p.hyperparameters["s2"],
        lambda d: 1 / np.mean(1 / d["sigma2"]),
    )
    return [
        Case(
            "Wing lengths, mean and variance",
            NormalInverseGamma(1.9, 1, 1, 0.01),
            {"y": column("wings.csv", "wing")},
            "Lecture notes on Hoff, ch. 5",
            (Published(mean(), "1.814"), Published(s2, "0.015")),
        ),
        Case(
            "One to ten, reference prior",
            NormalInverseGamma.reference(),
            {"y": np.arange(1.0, 11)},
            "Aalto BDA course",
            (
                *interval("3.3", "7.7"),
                Published(_new_observation(0.025), "-1.7"),
                Published(_new_observation(0.975), "12.7"),
            ),
        ),
    ]
