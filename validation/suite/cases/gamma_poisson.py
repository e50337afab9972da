from typing import Any

import numpy as np

from conjugate import (
    Family,
    GammaPoisson,
)
from conjugate.arrays import Array, Values
from validation.suite.case import (
    Case,
    Published,
    Setting,
    above,
    greater_than,
    interval,
    mean,
)


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    exposure = np.array([[1.0], [1.5, 0.3, 2.6], [0.05], [1e7, 2]][s.variant % 4]) / s.scale
    shape = 0.5 + 3.5 * s.strength
    return GammaPoisson(shape, shape / (3.5 * (1 + s.conflict) * s.scale)), {"exposure": exposure}


def identities(prior: Family, data: Values, posterior: Family) -> dict[str, Any]:
    from_summary = prior.update_summary(total=data["y"].sum(), exposure=data["exposure"].sum())
    return {"raw equals summary": (posterior, from_summary)}


def _counts_with(total: int, n: int) -> Array:
    return total // n + (np.arange(n) < total % n)


def published() -> list[Case]:
    prior = GammaPoisson(2, 1)
    with_degree = prior.update(_counts_with(66, 44))
    return [
        Case(
            "Birth rates",
            prior,
            {"y": _counts_with(217, 111)},
            "Hoff, ch. 3",
            (
                Published(mean(), "1.955357"),
                *interval("1.704943", "2.222679"),
                Published(greater_than(with_degree), "0.9725601"),
            ),
        ),
        Case(
            "Asthma deaths",
            GammaPoisson(3, 5),
            {"y": 3, "exposure": 2},
            "BDA3, ch. 2",
            (Published(mean(), "0.86"), Published(above(1), "0.30")),
        ),
    ]
