"""How far each hyperparameter is searched for a tipping point."""

import math
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from conjugate import UndefinedError
from conjugate.arrays import Array
from mcmc_models.priors.hyperparameters import Hyperparameter, Part
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.pool import Change

#: How far the centre of another prior than the claim's is moved, in its scales or on a log scale.
_OTHERS_SCALES, _OTHERS_LOG = 5.0, math.log(10)
#: And that of the claim's own at most. Only a normal's pull keeps growing with the distance.
_MOST_LOG, _MOST_SCALES, _MOST_NORMAL_SCALES = 8.0, 30.0, 1e7
_MOST_LOGIT_OF_WEIGHT = 12.0
_TINY = 1e-4


def ranges(inquiry: Inquiry, part: Part) -> Iterator[tuple[Hyperparameter, list[float]]]:
    """Each of a prior's hyperparameters, with the steps to try."""
    for dial, reach in _REACHES.items():
        hyperparameter = part.hyperparameter(dial)
        # A normal has no degrees of freedom to tip; the heavy-tailed version covers them.
        hidden = dial == "bend" and any("nu" in prior.kind.hidden for prior in part.priors)
        if hyperparameter and not hidden:
            yield hyperparameter, reach(inquiry, hyperparameter).tolist()


def _ladder(end: float, unit: float) -> Array:
    """From 0 to ``end``, in steps that start near ``unit`` and then about double."""
    last = math.asinh(end / unit)
    return unit * np.sinh(np.linspace(0, last, math.ceil(last / 0.7) + 1))[1:]


def _of_centre(inquiry: Inquiry, centre: Hyperparameter) -> Array:
    pool, prior = inquiry.pool, centre.part.priors[0]
    scores = pool.log_ratios(pool.even, Change.of(centre, _TINY)) / _TINY
    # This step moves the posterior by about one of its sds.
    unit = 1 / max(float(scores[np.isfinite(scores)].std()), 1e-9)
    reach = _OTHERS_LOG if prior.kind.logarithmic else _OTHERS_SCALES
    if inquiry.is_claimed(centre.part):
        distance = max(abs(end - inquiry.median) for end in inquiry.claim.ends) / inquiry.spread
        is_normal = all(leaf.kind.name.endswith("Normal") for leaf in prior.leaves)
        most = _MOST_NORMAL_SCALES if is_normal else _MOST_SCALES
        reach = np.clip(
            3 * (distance + 3) * unit, reach, _MOST_LOG if prior.kind.logarithmic else most
        )
    steps = _ladder(reach, min(max(unit, reach / 30), 1.0, reach / 3))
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
    narrowest = math.log(max(shrinkage, 1e-8) / (100 if is_own else 10))
    narrower = np.linspace(0, narrowest, math.ceil(-narrowest / (0.6 if is_own else 1)) + 1)[1:]
    # Beyond these, a density on a log or logit scale reaches past what floats can hold.
    prior = part.priors[0]
    widest = 10 if not is_own or prior.is_stretched else 100 if prior.kind.logarithmic else 1000
    return np.r_[narrower, _ladder(math.log(widest), 1.0)]


def _of_shape(inquiry: Inquiry, shape: Hyperparameter) -> Array:
    return np.log([1 / 4, 1 / 2, 3, 10])


def _of_weight(inquiry: Inquiry, weight: Hyperparameter) -> Array:
    steps = _ladder(_MOST_LOGIT_OF_WEIGHT, 1.0)
    return np.r_[-steps, steps]


_REACHES = {"stretch": _of_width, "shift": _of_centre, "bend": _of_shape, "tilt": _of_weight}
