"""The Bayes factor of a claim, and how it changes with the width of the claim's own prior.

For a range of values it is the posterior odds over the prior odds. Against a point it is the
prior's density there over the posterior's (Dickey and Lientz 1970).
"""

import math
from contextlib import suppress
from functools import cached_property

import numpy as np

from conjugate import UndefinedError
from mcmc_models.priors.changeable import Setting
from validation.core.prior_answers import BayesFactor, ErrorCurve
from validation.priors.models.draws import Estimate
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.pool import (
    MOST_FOR_EVIDENCE,
    STATED,
    Change,
    Pool,
    Unsound,
    log_evidence_ratio,
)

#: From an eighth of the stated width to eight times it.
_STEPS = math.log(2) * np.array([-3, -2.5, -2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2, 2.5, 3])
#: A share with a relative error above the first gives only a bound, and above the second is rough.
_UNKNOWN, _ROUGH = 0.3, 0.1
#: The sd of the spike that stands for a point, in posterior sds. A deterministic's is a ridge
#: across the parameters, which can be integrated only if it is not too thin.
_SPIKE, _RIDGE = 1e-4, 0.03


class Factors:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._point = inquiry, inquiry.claim.point
        self._is_free = inquiry.quantity.variable in inquiry.model.priors
        self._width = inquiry.spread * (_SPIKE if self._is_free else _RIDGE)
        self._centre = inquiry.claim.bound
        if inquiry.claim.one_sided:
            # This bell, times a normal posterior, is centred on the claim's bound.
            self._width = inquiry.spread
            self._centre += inquiry.claim.bound - inquiry.median

    def under(self, change: Change) -> BayesFactor:
        self._inquiry.claim.require_stated()
        self._inquiry.before.require_proper(self._inquiry.quantity.variable)
        if self._point is None:
            return self._of_odds(change)
        before = self._prior_density(change.setting)
        after, is_bound = self._posterior_density(change)
        value = math.exp(min(before.value - after.value, 700))
        error = math.nan if is_bound else value * math.hypot(before.error, after.error)
        others = self._inquiry.before.depends_on(self._inquiry.quantity)
        return BayesFactor(value, error, "above" if is_bound else None, self._point, others)

    def deciding(self, change: Change) -> BayesFactor | None:
        """The factor where it decides the claim, as against a point."""
        if self._inquiry.claim.differs:
            with suppress(UndefinedError, Unsound):
                return self.under(change)
        return None

    def curve(self, stated: BayesFactor) -> ErrorCurve:
        own = self._inquiry.own
        width = own.hyperparameter("stretch") if own else None
        if own is None or width is None:
            raise UndefinedError("the claim's prior has no width that can be changed")
        found = {0.0: stated}
        for step in sorted(_STEPS, key=abs, reverse=True):
            with suppress(UndefinedError, Unsound):
                found[step] = self.under(Change.of(width, step))
        rows = [(width.value(k), f.value, f.error) for k, f in found.items() if f.bound is None]
        if len(rows) < 3:
            raise UndefinedError("at most widths the factor is too large or too small to measure")
        x, y, error = np.array(sorted(rows)).T
        return ErrorCurve(x, y, error, own.label, width.name, width.value(0.0))

    def _of_odds(self, change: Change) -> BayesFactor:
        inquiry = self._inquiry
        before = inquiry.before.probability(inquiry.quantity, inquiry.claim, change.setting)
        if not before.error + 1e-13 < _UNKNOWN * min(before.value, 1 - before.value):
            raise UndefinedError(
                "the prior leaves next to no doubt of the claim, so it has no odds"
            )
        draws = inquiry.pool.under(change).draws
        is_above = inquiry.probability(draws).value > 0.5
        rarer = draws.probability(inquiry.claim.holds(draws.values) != is_above)
        if not rarer.error < _ROUGH * rarer.value and inquiry.claim.one_sided:
            with suppress(UndefinedError, Unsound):
                rarer = self._far_tail(change, is_above)
        is_bound = not rarer.error < _UNKNOWN * rarer.value
        most = rarer.value + 3 * rarer.error if is_bound else rarer.value
        value = (1 / _odds(most) if is_above else _odds(most)) / _odds(before.value)
        if is_bound:
            return BayesFactor(value, math.nan, "above" if is_above else "below")
        errors = (each.error / (each.value * (1 - each.value)) for each in (before, rarer))
        return BayesFactor(value, value * math.hypot(*errors))

    def _far_tail(self, change: Change, is_above: bool) -> Estimate:
        """The probability beyond the bound, from a fit held near it and then set free."""
        held = self._spiked.under(change)
        ratio = log_evidence_ratio(held, self._inquiry.pool.under(change))
        claim, values = self._inquiry.claim, held.draws.values
        depths = (np.r_[claim.bound, values.ravel()] - self._centre) ** 2 / (2 * self._width**2)
        freed = np.exp(np.minimum(depths[1:] - depths[0], 50)).reshape(values.shape)
        share = held.draws.average(freed * (claim.holds(values) != is_above))
        value = share.value * math.exp(min(ratio.value + depths[0], 50))
        if not (value > 1e-300 and share.error < _ROUGH * share.value):
            raise UndefinedError("the tail is too thin to measure")
        return Estimate(value, value * math.hypot(share.error / share.value, ratio.error))

    def _prior_density(self, setting: Setting) -> Estimate:
        """Its log, averaged over the spike."""
        assert self._point is not None
        inquiry = self._inquiry
        if marginal := inquiry.before.exact(inquiry.quantity, setting):
            edges = np.linspace(-6, 6, 1201)
            x = self._point + self._width * edges
            upper_tail = marginal.cdf(self._point) > 0.5
            masses = -np.diff(marginal.sf(x)) if upper_tail else np.diff(marginal.cdf(x))
            mean = masses @ np.exp(-((edges[1:] + edges[:-1]) ** 2) / 8)
            if not mean > 0:
                raise UndefinedError(f"the prior gives no weight to values near {self._point:g}")
            return Estimate(math.log(mean) - self._log_area, 0.0)
        draws = inquiry.before.draws(inquiry.quantity, setting, many=True)
        density = draws.density_at(self._point)
        if density is None:
            raise UndefinedError(
                f"the prior of {inquiry.quantity.label} piles up at {self._point:g}, so it has no "
                "density there to compare. Claim an interval about that point instead"
            )
        if not density.error < _UNKNOWN * density.value:
            raise UndefinedError(f"too few of the prior's draws come near {self._point:g}")
        return Estimate(math.log(density.value), density.error / density.value)

    @property
    def _log_area(self) -> float:
        return math.log(self._width * math.sqrt(2 * math.pi))

    def _posterior_density(self, change: Change) -> tuple[Estimate, bool]:
        """Its log, and whether that is only an upper bound."""
        assert self._point is not None
        inquiry = self._inquiry
        free = inquiry.pool.under(change)
        density = free.draws.density_at(self._point)
        is_rough = density is None or not density.error < _ROUGH * density.value
        if self._is_free or is_rough or change is STATED:
            with suppress(UndefinedError, Unsound):
                held = self._spiked.under(change)
                value, error = log_evidence_ratio(held, free)
                # Smoothing by the spike is off by about the square of its pull on the draws.
                pull = (held.draws.mean.value - self._point) / self._width
                smoothing = (
                    0.0 if self._is_free else (pull**2 + abs(1 - held.draws.sd / self._width))
                )
                return Estimate(value - self._log_area, math.hypot(error, smoothing)), False
        if density is None:
            raise UndefinedError(f"the posterior piles up at {self._point:g}")
        if density.error < _UNKNOWN * density.value:
            return Estimate(math.log(density.value), density.error / density.value), False
        return Estimate(math.log(density.value + 3 * density.error), math.nan), True

    @cached_property
    def _held(self) -> Pool | None:
        pool = self._inquiry.pool
        if pool.model.program.dimension > MOST_FOR_EVIDENCE or not pool.model.has_spike:
            return None
        spike = (self._centre, self._width)
        return Pool(pool.model, pool.quantity, pool.count, pool.seed, spike, pool.first)

    @property
    def _spiked(self) -> Pool:
        """Fits of the model held at the claim's bound."""
        if not (self._width > 0 and self._inquiry.pool.first.modes and self._held):
            raise UndefinedError("the model cannot be held at the bound")
        return self._held


def _odds(probability: float) -> float:
    return probability / (1 - probability)
