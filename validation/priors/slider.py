"""The answer as the stated prior is made weaker or stronger, for the page's slider."""

import numpy as np

from conjugate.arrays import Array
from validation.core.prior_answers import Strength
from validation.core.summaries import Curve
from validation.exact.curves import peak_scaled, plot_ranges
from validation.priors.alternatives import levels
from validation.priors.problem import Problem

STRENGTHS = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 0.75, 1, 1.5, 2, 5, 10, 20, 50, 100]
_FURTHER = 10.0 ** np.arange(3, 10)


def _stops(problem: Problem) -> list[float]:
    """The usual ones and, if none of them reverses the decision, powers of ten until one does."""
    if not problem.claim.stated:
        return STRENGTHS

    def reverses(strengths: Array) -> Array:
        margins = problem.margin_under(problem.adjusted(problem.prior, strength=strengths))
        return ~np.isnan(margins) & ((margins >= 0) != (problem.margin_under(problem.prior) >= 0))

    if not reverses(np.array(STRENGTHS)).any():
        for further in (_FURTHER, 1 / _FURTHER):
            if (found := reverses(further)).any():
                return sorted([*STRENGTHS, *further[: found.argmax() + 1].tolist()])
    return STRENGTHS


def strengths(problem: Problem) -> tuple[Strength, ...]:
    """All on one range of values, so that the curves can be flicked through."""
    problem.prior.require_proper("strength to vary")
    stops = _stops(problem)
    priors = problem.adjusted(problem.prior, strength=np.array(stops))
    posteriors = priors.absorb(problem.statistics)
    before, after = priors.marginal(problem.label), posteriors.marginal(problem.label)
    bulk = np.linspace(*plot_ranges(after), 45)
    whole = np.linspace(np.full(len(stops), bulk.min()), bulk.max(), 40)
    x = np.r_[whole, bulk, np.linspace(*plot_ranges(before), 30)].clip(bulk.min(), bulk.max())
    # The prior's peak may lie outside the range, and must still set its scale.
    with_peak = np.r_[x, before.median()[None]]
    heights = {"prior": before.logpdf(with_peak), "posterior": after.logpdf(with_peak)}
    lower, median, upper = after.ppf(levels(problem.level)[:, None]).tolist()
    mean, sd = after.mean().tolist(), after.std().tolist()
    none = np.full(len(stops), np.nan)
    probability = problem.probability(posteriors) if problem.claim.has_probability else none
    factor = problem.measure(priors) if problem.claim.differs else none
    frames = []
    for i, strength in enumerate(stops):
        points, kept = np.unique(x[:, i], return_index=True)
        curves = {
            name: Curve(points, peak_scaled(with_peak[:, i], height[:, i]).y[kept])
            for name, height in heights.items()
        }
        frame = Strength(
            prior_call=repr(problem.adjusted(problem.prior, strength=strength)),
            mean=mean[i],
            sd=sd[i],
            median=median[i],
            interval=(lower[i], upper[i]),
            claim_probability=float(probability[i]),
            bayes_factor=float(factor[i]),
            strength=strength,
            curves=curves,
        )
        frames.append(frame)
    return tuple(frames)
