"""What each replicate's estimates and intervals make of the truth."""

from dataclasses import dataclass

import numpy as np

from conjugate.arrays import Array
from conjugate.distributions import Distribution

EXACT, MCMC = "exact", "mcmc"
MEAN, MEDIAN, FREQUENTIST = "posterior mean", "posterior median", "frequentist"
EQUAL_TAILED, HIGHEST_DENSITY = "equal-tailed", "highest-density"
CLAIM = "claim"

#: Values for each replicate, by method and by what is recorded of it.
type Series = dict[tuple[str, str], Array]


@dataclass(frozen=True, eq=False)
class ReplicateEstimates:
    """Of one parameter, in each replicate. Regions are (replicate, intervals, 2), nan-padded."""

    points: dict[str, Array]
    regions: dict[str, Array]

    def __getitem__(self, rows: Array) -> "ReplicateEstimates":
        points, regions = ({k: v[rows] for k, v in d.items()} for d in (self.points, self.regions))
        return ReplicateEstimates(points, regions)


def exact_estimates(
    marginal: Distribution, frequentist: Array, probability: float
) -> ReplicateEstimates:
    points, regions = {MEAN: marginal.mean()}, {}
    # Otherwise each replicate's quantiles would take a simulation of their own.
    if marginal.exact:
        points[MEDIAN] = marginal.median()
        regions[EQUAL_TAILED] = np.stack(marginal.interval(probability), axis=-1)[..., None, :]
        regions[HIGHEST_DENSITY] = marginal.hdr(probability)
    return ReplicateEstimates(points | {FREQUENTIST: frequentist}, regions)


def against_truth(estimates: ReplicateEstimates, truth: float, size: int) -> Series:
    series = {(method, "error"): value - truth for method, value in estimates.points.items()}
    if FREQUENTIST in estimates.points:
        # The error of a ratio of MSEs needs their covariance, on replicates that have both.
        ours, theirs = (series[method, "error"] ** 2 for method in (MEAN, FREQUENTIST))
        both = np.where(np.isfinite(ours + theirs), 1.0, np.nan)
        series[MEAN, "loss"], series[FREQUENTIST, "loss"] = ours * both, theirs * both
        series[MEAN, "extra loss"] = ours - theirs
    for method, region in estimates.regions.items():
        low, high = region[..., 0], region[..., 1]
        exists = np.where(np.isnan(high - low).all(-1), np.nan, 1.0)
        series[method, "coverage"] = exists * ((low <= truth) & (truth <= high)).any(-1)
        series[method, "width"] = exists * np.nansum(high - low, axis=-1)
    return {key: np.broadcast_to(values, size) for key, values in series.items()}


def differences(sampled: ReplicateEstimates, exact: ReplicateEstimates) -> Series:
    """MCMC minus exact, in widths of the exact equal-tailed interval."""
    if not exact.regions:
        return {}
    ours, theirs = (each.regions[EQUAL_TAILED][:, 0].T for each in (sampled, exact))
    gaps = {method: value - exact.points[method] for method, value in sampled.points.items()}
    gaps["lower end"], gaps["upper end"] = ours - theirs
    return {(name, "difference"): gap / (theirs[1] - theirs[0]) for name, gap in gaps.items()}
