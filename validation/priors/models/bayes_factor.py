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
from validation.priors.models.draws import Draws, Estimate
from validation.priors.models.evidence import MOST_DIMENSIONS, Evidence
from validation.priors.models.inquiry import Inquiry
from validation.priors.models.pool import Change, Pool, Unsound

#: From an eighth of the stated width to eight times it.
_STEPS = math.log(2) * np.array([-3, -2.5, -2, -1.5, -1, -0.5, 0.5, 1, 1.5, 2, 2.5, 3])
#: Fewer draws than the first on one side give only a bound, and than the second a rough figure.
_FEWEST, _PLENTY = 10, 50
#: The sd of the spike that stands for a point, in posterior sds. A deterministic's is a ridge
#: across the parameters, which a sampler can follow only if it is not too thin.
_SPIKE, _RIDGE = 1e-3, 0.03
_BANDWIDTH = 0.15
_PRECISION = 0.001
_SPIKED_DRAWS = 500


class Factors:
    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry, self._point = inquiry, inquiry.claim.point
        self._evidence = Evidence(inquiry.pool.seed, _PRECISION if inquiry.claim.differs else 0.01)
        self._spread = float(np.diff(inquiry.posterior.distribution.interval(0.68))[0]) / 2
        is_free = inquiry.quantity.variable in inquiry.model.priors
        self._width = self._spread * (_SPIKE if is_free else _RIDGE)
        self._centre = inquiry.claim.bound
        if inquiry.claim.one_sided:
            # This bell, times a normal posterior, is centred on the claim's bound.
            self._width = self._spread
            self._centre += inquiry.claim.bound - inquiry.posterior.mean.value

    def under(self, change: Change) -> BayesFactor:
        self._inquiry.claim.require_stated()
        self._inquiry.before.require_proper(self._inquiry.quantity.variable)
        if self._point is None:
            return self._of_odds(change)
        before = self._prior_height(change.setting)
        after, bounded = self._posterior_height(change)
        value = math.exp(min(before.value - after.value, 700))
        if bounded:
            return BayesFactor(value, math.nan, "above", self._point)
        return BayesFactor(value, value * math.hypot(before.error, after.error), None, self._point)

    def deciding(self, change: Change) -> float:
        """The factor where it decides the claim, as against a point; otherwise nan."""
        if self._inquiry.claim.differs:
            with suppress(UndefinedError, Unsound):
                return self.under(change).value
        return math.nan

    def curve(self, stated: BayesFactor) -> ErrorCurve:
        own = self._inquiry.own
        width = own.hyperparameter("stretch") if own else None
        if own is None or width is None:
            raise UndefinedError("the claim's prior has no width that can be changed")
        found = {0.0: stated}
        for step in _STEPS:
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
        if not 3 * before.error < before.value < 1 - 3 * before.error:
            raise UndefinedError(
                "the prior leaves next to no doubt of the claim, so it has no odds"
            )
        draws = inquiry.pool.under(change).draws
        after = inquiry.probability(draws)
        is_above = after.value > 0.5
        rarer = Estimate(min(after.value, 1 - after.value), after.error)
        if rarer.value * draws.worth < _PLENTY and inquiry.claim.one_sided:
            with suppress(UndefinedError, Unsound):
                rarer = self._far_tail(change, is_above)
        is_bound = not rarer.error * math.sqrt(_FEWEST) < rarer.value
        most = rarer.value + 3 * rarer.error if is_bound else rarer.value
        value = (1 / _odds(most) if is_above else _odds(most)) / _odds(before.value)
        if is_bound:
            return BayesFactor(value, math.nan, "above" if is_above else "below")
        errors = (each.error / (each.value * (1 - each.value)) for each in (before, rarer))
        return BayesFactor(value, value * math.hypot(*errors))

    def _far_tail(self, change: Change, is_above: bool) -> Estimate:
        """The probability beyond the bound, from a fit held near it and then set free."""
        if self._spiked is None:
            raise UndefinedError("the model cannot be held at the bound")
        held = self._spiked.under(change)
        ratio = self._evidence.log_ratio(held, self._inquiry.pool.under(change))
        claim, values = self._inquiry.claim, held.draws.values
        depths = (np.r_[claim.bound, values.ravel()] - self._centre) ** 2 / (2 * self._width**2)
        freed = np.exp(np.minimum(depths[1:] - depths[0], 50)).reshape(values.shape)
        share = held.draws.average(freed * (claim.holds(values) != is_above))
        value = share.value * math.exp(min(ratio.value + depths[0], 50))
        if not (value > 1e-300 and share.error < 0.2 * share.value):
            raise UndefinedError("the tail is too thin to measure")
        return Estimate(value, value * math.hypot(share.error / share.value, ratio.error))

    def _prior_height(self, setting: Setting) -> Estimate:
        """The log of the spike's mean height under the prior."""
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
            return Estimate(math.log(mean), 0.0)
        draws = inquiry.before.draws(inquiry.quantity, setting)
        spread = float(np.diff(draws.distribution.interval(0.68))[0]) / 2
        height, bounded = self._from_draws(draws, _BANDWIDTH * spread)
        if bounded:
            raise UndefinedError(f"too few of the prior's draws come near {self._point:g}")
        finer, _ = self._from_draws(draws, _BANDWIDTH * spread / 10)
        if finer.value - height.value > max(3 * finer.error, 0.1):
            raise UndefinedError(
                f"the prior of {inquiry.quantity.label} piles up at {self._point:g}, so it has no "
                "density there to compare. Claim an interval about that point instead"
            )
        return height

    def _posterior_height(self, change: Change) -> tuple[Estimate, bool]:
        """The same under the posterior, and whether it is only an upper bound."""
        pool = self._inquiry.pool
        free = pool.under(change)
        if self._spiked is not None:
            held = self._spiked.under(change)
            return self._evidence.log_ratio(held, free), False
        return self._from_draws(free.draws, _BANDWIDTH * min(self._spread, free.draws.sd))

    @cached_property
    def _spiked(self) -> Pool | None:
        """Fits of the model held at the claim's bound, if their evidence can be integrated."""
        pool = self._inquiry.pool
        if pool.model.program.dimension > MOST_DIMENSIONS or not pool.model.has_spike:
            return None
        spiked = Pool(
            pool.model,
            pool.quantity,
            _SPIKED_DRAWS,
            pool.seed,
            (self._centre, self._width),
        )
        try:
            self._evidence.log_ratio(spiked.stated, pool.stated)
        except (UndefinedError, Unsound):
            return None
        return spiked

    def _from_draws(self, draws: Draws, bandwidth: float) -> tuple[Estimate, bool]:
        """By a wider spike, scaled down. What halving its width changes counts as error."""
        wide, narrow = (
            draws.average(np.exp(-(((draws.values - self._point) / each) ** 2) / 2))
            for each in (bandwidth, bandwidth / 2)
        )
        scale = self._width / bandwidth
        if wide.value * draws.worth < _FEWEST:
            most = wide.value + 3 * wide.error + 4 / draws.worth
            return Estimate(math.log(most * scale), math.nan), True
        error = math.hypot(wide.error, 2 * narrow.value - wide.value) / wide.value
        return Estimate(math.log(wide.value * scale), error), False


def _odds(probability: float) -> float:
    return probability / (1 - probability)
