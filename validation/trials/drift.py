"""The type I error as the control arm's true value moves away from its prior."""

import math

import numpy as np

from conjugate.arrays import Array
from validation.core.plan_answers import Worst
from validation.core.summaries import Interval
from validation.trials.arm import Arm, width_of
from validation.trials.design import Design


def drift_values(control: Arm, expected: float, given: Interval | None) -> Array:
    """True values of the control arm, closest together where its prior can still mislead."""
    support = control.support
    middle = support.unconstrain(support.interior(control.centre))
    error = control.standard_error(control.centre) if control.size else width_of(control.prior)
    reach = control.reach(4 * math.hypot(error, width_of(control.prior)), 2.5)
    low, high = given or support.constrain(np.array([middle - reach, middle + reach]))
    if not given:
        likely = support.unconstrain(np.array(control.prior.marginal(control.label).interval()))
        furthest = control.reach(np.inf, 3.5)
        ends = [
            low,
            high,
            expected,
            *support.constrain(likely.clip(middle - furthest, middle + furthest)),
        ]
        low, high = _rounded_outwards(min(ends), max(ends), control)
    near = middle + control.reach(error, 0.5) * np.sinh(np.linspace(-3, 3, 31))
    values = np.r_[np.linspace(low, high, 41), support.constrain(near), expected]
    return np.unique(values[(low <= values) & (values <= high)])


def _rounded_outwards(low: float, high: float, arm: Arm) -> Interval:
    step = 10 ** math.floor(math.log10(high - low) - 1)
    below, above = step * math.floor(low / step), step * math.ceil(high / step)
    return below if arm.support.inside(below) else low, above if arm.support.inside(above) else high


def worst_error(design: Design, drift: Array, errors: Array, within: Array) -> Worst | None:
    """The grid's highest peaks are looked at more closely."""
    low, high = max(float(within[0]), drift[0]), min(float(within[1]), drift[-1])
    if low >= high:
        return None
    inside = (low < drift) & (drift < high)
    ends = design.type_one_error(np.array([low, high]))
    values, errors = np.r_[low, drift[inside], high], np.r_[ends[0], errors[inside], ends[1]]
    for _ in range(2):
        top = np.argsort(np.nan_to_num(errors, nan=-1))[-2:]
        before, after = values[np.maximum(top - 1, 0)], values[np.minimum(top + 1, len(values) - 1)]
        closer = np.linspace(before, after, 11)[1:-1].ravel()
        values, first = np.unique(np.r_[values, closer], return_index=True)
        errors = np.r_[errors, design.type_one_error(closer)][first]
    if np.isnan(errors).all():
        return None
    worst = np.nanargmax(errors)
    return Worst(float(errors[worst]), float(values[worst]), (float(low), float(high)))
