from typing import Any

import numpy as np

from conjugate import (
    Family,
    NormalInverseWishart,
)
from validation.suite.case import (
    Setting,
)

SIZES = (30, 2, 5, 1, 100, 9, 15, 3, 50, 12, 1, 20)


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    centre, nu = s.origin + s.scale * np.array([0.4 + s.conflict, -2]), s.strength + 7.5
    return NormalInverseWishart(
        centre, s.strength, nu, nu * s.scale**2 * np.array([[2.5, -0.7], [-0.7, 0.9]])
    ), {}
