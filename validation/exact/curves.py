"""Exact densities as points to draw."""

import numpy as np

from conjugate import Family
from conjugate.arrays import Array
from conjugate.distributions import Distribution
from validation.core.summaries import Curve, Interval

_CURVE_POINTS = 90


def plot_ranges(distribution: Distribution) -> tuple[Array, Array]:
    """The bulk of each of a batch, without letting a heavy tail squeeze the peak into a line."""
    levels = np.reshape([0.001, 0.1, 0.9, 0.999], (-1,) + (1,) * len(distribution.shape))
    low, lower, upper, high = distribution.ppf(levels).clip(-1e300, 1e300)
    reach = 1.5 * (upper - lower)
    return np.maximum(low, lower - reach), np.minimum(high, upper + reach)


def plot_range(distribution: Distribution) -> Interval:
    low, high = plot_ranges(distribution)
    return float(low), float(high)


def density_curve(distribution: Distribution, span: Interval) -> Curve:
    x = np.linspace(*span, _CURVE_POINTS)
    return Curve(x, distribution.pdf(x))


def bulk_curve(family: Family, label: str) -> Curve:
    marginal = family.marginal(label)
    return density_curve(marginal, plot_range(marginal))


def peak_scaled(x: Array, log_height: Array) -> Curve:
    log_height = np.where(np.isfinite(log_height), log_height, -np.inf)
    return Curve(x, np.exp(log_height - log_height.max()))


def _likely_value(before: Distribution, after: Distribution) -> Array:
    """Where the likelihood would peak if both distributions were normal."""
    wide, narrow = (np.subtract(*each.interval(0.5)) ** 2 for each in (before, after))
    return after.median() + (after.median() - before.median()) * narrow / max(
        wide - narrow, narrow / 100
    )


def learning_curves(
    prior: Family, posterior: Family, label: str, estimate: Array = None, points: int = 60
) -> dict[str, Curve]:
    """Prior, likelihood and posterior with all three peaks in view, however far apart they lie.

    The likelihood is the posterior over the prior, so other parameters are integrated out. It is
    sought around ``estimate``, and each curve gets about ``points`` points of its own.
    """
    after = posterior.marginal(label)
    near = np.linspace(*plot_range(after), points)
    with np.errstate(all="ignore"):
        if not (prior.proper and after.exact) or prior == posterior:
            return {"posterior": peak_scaled(near, after.logpdf(near))}
        before = prior.marginal(label)
        if estimate is None or not np.isfinite(estimate):
            estimate = np.clip(_likely_value(before, after), *after.support())
        ladder = estimate + np.ptp(near) * np.sinh(np.linspace(-4, 4, 8 * (points // 3) + 1))
        likely = peak_scaled(ladder, after.logpdf(ladder) - before.logpdf(ladder))
        spans = [near, ladder[likely.y > 0.02], np.linspace(*plot_range(before), points)]
        wanted = np.r_[near, spans[1], before.median()]
        reach = np.ptp(wanted) / 2
        spans[2] = np.clip(spans[2], wanted.min() - reach, wanted.max() + reach)
        x = np.concatenate(spans)
        x = np.union1d(x, np.linspace(x.min(), x.max(), points))
        for end in before.support():
            # Near a pole the prior would dwarf the rest of its own curve.
            x = x[abs(x - end) > np.ptp(x) / 200] if before.logpdf(end) == np.inf else x
        at_prior, at_posterior = before.logpdf(x), after.logpdf(x)
        return {
            "prior": peak_scaled(x, at_prior),
            "likelihood": peak_scaled(x, at_posterior - at_prior),
            "posterior": peak_scaled(x, at_posterior),
        }
