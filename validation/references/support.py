"""Find the draws that a posterior cannot have given."""

from typing import TYPE_CHECKING

import numpy as np

from conjugate.arrays import Array, Values
from validation.core.findings import Finding

if TYPE_CHECKING:
    from mcmc_models.compiler.program import Target


def first_bad(name: str, values: Array, bad: Array, rule: str) -> Finding:
    """``bad`` flags the draws, as (chain, draw), that break the rule."""
    chain, draw = np.argwhere(bad)[0]
    details = {"rule": rule, "chain": chain, "draw": draw, "value": values[chain, draw].tolist()}
    return Finding("outside support", name, bad.sum(), details)


def not_finite(draws: Values) -> Finding | None:
    for name, values in draws.items():
        bad = ~np.isfinite(values).reshape(*values.shape[:2], -1).all(-1)
        if bad.any():
            return first_bad(name, values, bad, "finite")
    return None


def outside_model(target: "Target", draws: Values, points: Array, heights: Array) -> Finding | None:
    """From the draws' unconstrained points, and the log density there."""
    start = 0
    for name, size in target.program.sizes.items():
        bad = np.isnan(points[..., start : start + size]).any(-1)
        if bad.any() and name in draws:
            return first_bad(name, draws[name], bad, "inside its support")
        start += size
    # A draw that rounded onto a bound has no finite point, and is let off.
    bad = np.isfinite(points).all(-1) & (heights.reshape(points.shape[:2]) == -np.inf)
    if bad.any():
        chain, draw = np.argwhere(bad)[0]
        return Finding("zero density", None, bad.sum(), {"chain": chain, "draw": draw})
    return None
