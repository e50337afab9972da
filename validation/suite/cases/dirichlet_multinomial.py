from typing import Any

import numpy as np

from conjugate import (
    DirichletMultinomial,
    Family,
)
from conjugate.arrays import Array, Values
from validation.suite.case import (
    Case,
    Published,
    Quantity,
    Setting,
)

SIZES = (1, 3, 5, 30, 1000, 9, 10**9, 2, 200, 12, 100_000, 60)


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    shares = np.array([0.15 * 2**s.conflict, 0.55, 0.3])
    return DirichletMultinomial(0.5 + s.strength * shares / shares.sum()), {}


def _alpha(i: int) -> Quantity:
    def by_moments(draws: Values) -> Array:
        share, spread = draws[f"theta[{i}]"].mean(), draws[f"theta[{i}]"].var()
        return share * (share * (1 - share) / spread - 1)

    return Quantity(
        f"alpha[{i}]", lambda posterior: posterior.hyperparameters["alpha"][i], by_moments
    )


def published() -> list[Case]:
    values = tuple(Published(_alpha(i), printed) for i, printed in enumerate(["728", "584", "138"]))
    return [
        Case(
            "Pre-election poll",
            DirichletMultinomial([1, 1, 1]),
            {"counts": [727, 583, 137]},
            "BDA3, ch. 3",
            values,
        )
    ]
