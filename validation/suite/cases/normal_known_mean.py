from typing import Any

from conjugate import (
    Family,
    NormalKnownMean,
)
from validation.suite.case import (
    Setting,
)


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    return NormalKnownMean(s.strength, (1.7 * s.scale * (1 + s.conflict)) ** 2, s.origin), {}
