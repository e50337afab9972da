"""The posterior as the claim's own prior is made weaker or stronger."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from conjugate import UndefinedError
from conjugate.arrays import Array
from mcmc_models.priors.changeable import Setting
from validation.core.prior_answers import Strength
from validation.core.summaries import Curve
from validation.priors.models.bayes_factor import Factors
from validation.priors.models.draws import Draws
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.pool import Change, Unsound
from validation.priors.models.survey import answer
from validation.priors.slider import STRENGTHS

_POINTS = 60


def strengths(inquiry: Inquiry, factors: Factors) -> tuple[Strength, ...]:
    """A prior four times as strong is half as wide. All frames share one range of values."""
    own = inquiry.own
    width = own.hyperparameter("stretch") if own else None
    if own is None or width is None:
        raise UndefinedError("the claim's prior has no width that can be changed")
    frames = {}
    # From the ends inwards, one search for other modes serves all the frames between.
    for strength in sorted(STRENGTHS, key=lambda strength: -abs(math.log(strength))):
        change = Change.of(width, -math.log(strength) / 2)
        with suppress(Unsound):
            frames[strength] = (change, inquiry.pool.under(change))
    span = _span([posterior.draws for _, posterior in frames.values()])
    found = []
    for strength, (change, posterior) in sorted(frames.items()):
        call, factor = own.text(change.setting), factors.deciding(change)
        row = answer(inquiry, call, posterior.draws, posterior.method, factor)
        drawn = curves(inquiry, change.setting, posterior.draws, span)
        found.append(Strength(**vars(row), strength=strength, curves=drawn, variable=own.label))
    return tuple(found)


def _span(posteriors: Sequence[Draws]) -> Array:
    ends = np.array([_bulk(draws) for draws in posteriors])
    return np.array([ends.min(), ends.max()])


def _bulk(draws: Draws) -> tuple[float, float]:
    low, lower, upper, high = draws.distribution.ppf(np.array([0.001, 0.1, 0.9, 0.999]))
    reach = 1.5 * (upper - lower)
    return max(low, lower - reach), min(high, upper + reach)


def curves(
    inquiry: Inquiry, setting: Setting, draws: Draws, span: Array = None
) -> dict[str, Curve]:
    """The prior and the posterior of the claim's quantity, each with a peak of 1."""
    bulk = np.linspace(*_bulk(draws), _POINTS)
    try:
        quantiles, density = inquiry.before.to_draw(inquiry.quantity, setting)
        likely = quantiles(np.linspace(0.02, 0.98, 25))
    except UndefinedError:
        likely = None
    if span is None:
        # As much of the prior as leaves the posterior its shape, and always its centre.
        shown = np.r_[bulk, inquiry.claim.ends]
        if likely is not None:
            reach = np.ptp(shown) / 2
            centre = np.clip(likely[12], shown.min() - 20 * reach, shown.max() + 20 * reach)
            shown = np.r_[shown, centre, likely.clip(shown.min() - reach, shown.max() + reach)]
        span = np.array([shown.min(), shown.max()])
    x = np.r_[np.linspace(span[0], span[1], _POINTS), bulk, [] if likely is None else likely]
    x = np.unique(x[(span[0] <= x) & (x <= span[1])])
    after = draws.density(x)
    found = {"posterior": Curve(x, after / (after.max() or 1))}
    if likely is None:
        return found
    before = density(np.r_[x, likely[12]])
    before = np.where(np.isfinite(before), before, 0)
    return {"prior": Curve(x, before[:-1] / (before.max() or 1))} | found
