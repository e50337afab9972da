from typing import Any

from conjugate import (
    BetaNegativeBinomial,
    Family,
)
from validation.suite.case import (
    Setting,
)


def swept(s: Setting) -> tuple[Family, dict[str, Any]]:
    odds = 0.6 * 2**s.conflict
    prior = BetaNegativeBinomial(
        0.5 + s.strength * odds / (1 + odds), 0.5 + s.strength / (1 + odds)
    )
    return prior, {"successes": [1, [2, 7, 3], 5000][s.variant % 3]}
