from typing import Any

import numpy as np

from conjugate import (
    Family,
    GammaExponential,
)
from validation.suite.case import (
    Setting,
)


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    shape = 0.5 + s.strength
    prior = GammaExponential(shape, shape * 1.7 * (1 + s.conflict) * s.scale)
    return prior, {"follow_up": s.scale * np.array([1.0, 3.5])} if s.variant % 3 else {}
