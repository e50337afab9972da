"""How far each hyperparameter is searched for a tipping point."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from conjugate import UndefinedError
from conjugate.arrays import Array
from mcmc_models.priors.hyperparameters import Hyperparameter, Part
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.measures import Measure
from validation.priors.models.pool import Change
from validation.priors.models.search import Line

#: How far the centre of another prior than the claim's is moved, in its scales or on a log scale.
_OTHERS_SCALES, _OTHERS_LOG = 5.0, math.log(10)
_MOST_LOG, _MOST_LOGIT_OF_WEIGHT = 8.0, 12.0
_TINY = 1e-4


def lines(inquiry: Inquiry, part: Part, measure: Measure) -> Iterator[Line]:
    """One for each of a prior's hyperparameters."""
    for dial, reach in _REACHES.items():
        hyperparameter = part.hyperparameter(dial)
        # A normal has no degrees of freedom to tip; the heavy-tailed version covers them.
        hidden = dial == "bend" and any("nu" in prior.kind.hidden for prior in part.priors)
        if hyperparameter and not hidden:
            yield Line(inquiry.pool, hyperparameter, measure, reach(inquiry, hyperparameter))


def _ladder(end: float, unit: float, count: int = 7) -> Array:
    """From 0 to ``end``, in steps that start near ``unit`` and grow."""
    return unit * np.sinh(np.linspace(0, np.arcsinh(end / unit), count + 1))[1:]


def _of_centre(inquiry: Inquiry, centre: Hyperparameter) -> Array:
    pool, logarithmic = inquiry.pool, centre.part.priors[0].kind.logarithmic
    scores = pool.log_ratios(pool.stated.anchor, Change.of(centre, _TINY)) / _TINY
    # This step moves the posterior by about one of its sds.
    unit = 1 / max(float(scores.std()), 1e-9)
    reach = _OTHERS_LOG if logarithmic else _OTHERS_SCALES
    if inquiry.is_claimed(centre.part):
        posterior = inquiry.posterior
        distance = max(abs(end - posterior.mean.value) for end in inquiry.claim.ends) / posterior.sd
        needed = 3 * (distance + 3) * unit
        reach = min(needed, _MOST_LOG) if logarithmic else max(needed, reach)
    steps = _ladder(reach, min(unit, 1.0, reach / 4), 7 if inquiry.is_claimed(centre.part) else 4)
    return np.r_[-steps, steps]


def _of_width(inquiry: Inquiry, width: Hyperparameter) -> Array:
    """Down to where the prior is far narrower than the posterior is now."""
    part = width.part
    is_own = inquiry.is_claimed(part)
    shrinkage = 1.0
    for prior in part.priors:
        columns = inquiry.columns(prior.name)
        index = int(columns.std((1, 2)).argmin()) if part.index is None else part.index
        with suppress(UndefinedError):
            spread = inquiry.before.spread(inquiry.entries[prior.name][index])
            if prior.has_marginal and prior.kind.logarithmic:
                # Such a prior can pile up at 0, far inside its sd.
                spread = np.fmax(spread, np.nan_to_num(prior.marginal(index).sd(), posinf=0))
            if spread > 0 and columns[index].std() > 0:
                shrinkage = min(shrinkage, columns[index].std() / spread)
    # Most happens where the prior is about as wide as the posterior.
    near = np.arange(-2, 3, 0.5) if is_own else np.arange(-1, 3)
    narrower = math.log(max(shrinkage, 1e-8)) + np.r_[-math.log(30 if is_own else 10), near]
    # Beyond 100, a beta's or a gamma's shapes are too small to sample, and change nothing more.
    widest = 1000 if is_own and not part.priors[0].kind.logarithmic else 100 if is_own else 10
    return np.r_[narrower[narrower < -0.1], _ladder(math.log(widest), 1.0, 5 if is_own else 3)]


def _of_shape(inquiry: Inquiry, shape: Hyperparameter) -> Array:
    return np.log([1 / 4, 1 / 2, 3, 10])


def _of_weight(inquiry: Inquiry, weight: Hyperparameter) -> Array:
    steps = _ladder(_MOST_LOGIT_OF_WEIGHT, 1.0)
    return np.r_[-steps, steps]


_REACHES = {"stretch": _of_width, "shift": _of_centre, "bend": _of_shape, "tilt": _of_weight}
