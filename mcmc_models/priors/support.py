"""Where a variable can lie, found by bisection on the model's own density."""

import math
from collections.abc import Callable, Collection

import numpy as np

from mcmc_models.compiler.graphs import Array
from mcmc_models.priors.terms import Terms

#: A bound is sought this many times as far out as the prior's draws range.
_REACH = 5
#: A uniform prior is widened at most this many times.
_WIDEST = 1e4
_HALVINGS = 50


def bounds(terms: Terms, name: str) -> tuple[float | None, float | None] | None:
    """The ends of the support of a prior with no parents and no transform, if it has any."""
    drawn = terms.target.constrain(terms.prior_points, [name])[name]
    low, middle, high = np.quantile(drawn, [0, 0.5, 1], method="nearest")

    def holds(x: float) -> np.bool:
        return np.isfinite(terms.each(_with_values(terms, name, x))[name]).all()

    reach = _REACH * (high - low)
    if not (reach > 0 and holds(low + 1e-9 * (middle - low))):
        return None
    ends = _last_inside(holds, low, low - reach), _last_inside(holds, high, high + reach)
    lower, upper = (end if math.isfinite(end) else None for end in ends)
    return None if lower is None and upper is None else (lower, upper)


def room(terms: Terms, name: str, end: Array, width: Array, without: Collection[str]) -> float:
    """How many widths past its end a variable can go while the other terms stay finite."""

    def holds(share: float) -> np.bool:
        rows = _with_values(terms, name, end + share * width)
        return np.isfinite(terms.total(rows, {name, *without})).any()

    return _last_inside(holds, 0.0, _WIDEST)


def _with_values(terms: Terms, name: str, values: Array | float) -> dict[str, Array]:
    return {**terms.probes, name: np.broadcast_to(values, terms.probes[name].shape)}


def _last_inside(holds: Callable[[float], object], inside: float, outside: float) -> float:
    """Where a condition stops holding, or ±inf if it holds even ``outside``."""
    if holds(outside):
        return math.copysign(math.inf, outside - inside)
    digits = 13 - math.floor(math.log10(abs(outside - inside)))
    for _ in range(_HALVINGS):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return round(float(inside), digits) + 0.0
