from typing import Any

import numpy as np

from conjugate import (
    Family,
    MultivariateNormalKnownCovariance,
)
from conjugate.arrays import Values
from validation.suite.case import (
    Setting,
)

_NOISE = np.array([[1.4, 0.6, -0.2], [0.6, 1.9, 0.5], [-0.2, 0.5, 0.7]])
_BELIEF = np.array([[2.5, -0.7, 0.3], [-0.7, 0.9, 0.2], [0.3, 0.2, 1.6]])


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    centre = s.origin + s.scale * np.array([0.4 + s.conflict, -2, 1 - s.conflict])
    return MultivariateNormalKnownCovariance(
        centre, _BELIEF * s.scale**2 / s.strength, _NOISE * s.scale**2
    ), {}


def identities(
    prior: MultivariateNormalKnownCovariance,
    data: Values,
    posterior: MultivariateNormalKnownCovariance,
) -> dict[str, Any]:
    expected = np.linalg.inv(prior.cov) + len(data["y"]) * np.linalg.inv(prior.data_cov)
    return {"precisions add": (np.linalg.inv(posterior.cov), expected)}
