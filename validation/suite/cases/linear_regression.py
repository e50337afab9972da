from typing import Any

import numpy as np

from conjugate import (
    Family,
    LinearRegression,
)
from conjugate.arrays import Values
from validation.suite.case import (
    Case,
    Published,
    Setting,
    mean,
)

SIZES = (30, 8, 5, 1, 300, 9, 15, 3, 50, 12, 2, 20)
_X = np.column_stack(
    [np.ones(37), np.random.default_rng(0).normal([0.3, -0.5, 0.1], [1, 2, 0.5], (37, 3))]
)


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    if s.strength < 1 and s.n >= 30:
        return LinearRegression.reference(4), {"X": _X}
    centre = s.scale * np.array([s.offset + 0.4 + s.conflict, -2, 0.7, s.conflict])
    nu, s2 = s.strength + 9, (1.7 * s.scale) ** 2
    if s.variant % 2:
        return LinearRegression.g_prior(_X, 37 / s.strength, nu, s2, centre), {"X": _X}
    return LinearRegression(centre, s.strength * (np.diag([1, 2.5, 0.7, 1.4]) + 0.2), nu, s2), {
        "X": _X
    }


def identities(
    prior: LinearRegression, data: Values, posterior: LinearRegression
) -> dict[str, Any]:
    return {"precisions add": (posterior.precision, prior.precision + data["X"].T @ data["X"])}


def published() -> list[Case]:
    uptake = [-0.87, -10.74, -3.27, -1.97, 7.5, -7.25, 17.05, 4.96, 10.4, 11.05, 0.26, 2.51]
    age, aerobic = np.array([23, 22, 22, 25, 27, 20, 31, 23, 27, 28, 22, 24]), np.repeat([0, 1], 6)
    X = np.column_stack([np.ones(12), aerobic, age, aerobic * age])
    printed = ["-47.3482578", "12.0988527", "1.9335717", "-0.2937635"]
    values = tuple(Published(mean(f"beta[{i}]"), text) for i, text in enumerate(printed))
    return [
        Case(
            "Oxygen uptake, g-prior",
            LinearRegression.g_prior(X, 12, 1, 8.542477),
            {"y": uptake, "X": X},
            "Hoff, ch. 9",
            values,
        )
    ]
