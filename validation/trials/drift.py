"""The type I error as the control arm's true value moves away from its prior."""

import math

import numpy as np

from conjugate.arrays import Array
from validation.core.plan_answers import Worst
from validation.core.summaries import Interval
from validation.trials.arm import Arm, width_of
from validation.trials.design import Design


def drift_values(control: Arm, expected: float, given: Interval | None) -> Array:
    """True values of the control arm, closest together near its prior and the expected value."""
    support, width = control.support, width_of(control.prior)
    centres = support.interior(np.array([control.centre, expected]))
    errors = np.array([control.standard_error(x) if control.size else width for x in centres])
    middle, hoped = support.unconstrain(centres)
    reach = control.reach(4 * math.hypot(errors[0], width), 2.5)
    likely = support.unconstrain(np.array(control.prior.marginal(control.label).interval()))
    furthest = control.reach(np.inf, 3.5)
    ends = [middle - reach, middle + reach, *likely.clip(middle - furthest, middle + furthest)]
    ends = np.r_[given or support.constrain(np.array(ends)), expected]
    low, high = ends.min(), ends.max()
    if not given:
        low, high = _rounded_outwards(low, high, control)
    steps = np.outer(np.sinh(np.linspace(-3, 3, 31)), control.reach(errors, 0.5))
    near = support.constrain(np.array([middle, hoped]) + steps)
    values = np.r_[np.linspace(low, high, 41), near.ravel(), expected]
    return np.unique(values[(low <= values) & (values <= high)])


def likely_values(control: Arm, expected: float, level: float = 0.95) -> Interval:
    """The prior's interval, stretched to the expected value, which a flat prior's can leave out."""
    low, high = control.prior.marginal(control.label).interval(level)
    return min(float(low), expected), max(float(high), expected)


def _rounded_outwards(low: float, high: float, arm: Arm) -> Interval:
    step = 10 ** math.floor(math.log10(high - low) - 1)
    below, above = step * math.floor(low / step), step * math.ceil(high / step)
    return below if arm.support.inside(below) else low, above if arm.support.inside(above) else high


def worst_error(design: Design, drift: Array, errors: Array, within: Interval) -> Worst | None:
    """The grid's highest peaks are looked at more closely."""
    low, high = max(within[0], drift[0]), min(within[1], drift[-1])
    if low >= high:
        return None
    inside = (low < drift) & (drift < high)
    ends = design.type_one_error(np.array([low, high]))
    values, errors = np.r_[low, drift[inside], high], np.r_[ends[0], errors[inside], ends[1]]
    for _ in range(2):
        heights = np.pad(np.nan_to_num(errors, nan=-1), 1, constant_values=-1)
        is_peak = heights[1:-1] >= np.maximum(heights[:-2], heights[2:])
        top = np.argsort(heights[1:-1] * is_peak)[-3:]
        before, after = values[np.maximum(top - 1, 0)], values[np.minimum(top + 1, len(values) - 1)]
        closer = np.linspace(before, after, 11)[1:-1].ravel()
        values, first = np.unique(np.r_[values, closer], return_index=True)
        errors = np.r_[errors, design.type_one_error(closer)][first]
    if np.isnan(errors).all():
        return None
    worst = np.nanargmax(errors)
    return Worst(float(errors[worst]), float(values[worst]), (float(low), float(high)))
