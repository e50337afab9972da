"""Look past the last points along each scale, for mass that neither they nor NUTS can enter.

The neck of a funnel is so thin that no point lands in it, and so no weight gives it away. With the
scale held fixed it is easy to see: Laplace's method then gives the mass across it.
"""

import numpy as np

from validation.references.importance.climbing import summit
from validation.references.importance.landscape import Landscape, Section
from validation.references.importance.points import Points
from validation.references.weighted import Weighted

#: The share of the points' weight that lies beyond the place that is looked at.
_EDGE = 0.0005
_MOST_A_SCRAMBLE = 8192


def mass_beyond(landscape: Landscape, points: Points, coordinate: int) -> float:
    """Roughly, the posterior's share that lies past the points' edge, on the worse side."""
    length = min(points.weights.shape[1], _MOST_A_SCRAMBLE)
    weights = points.weights[:, :length] / points.weights[:, :length].sum()
    rows = landscape.from_sampler(points.points[:, :length].reshape(weights.size, -1))
    marginal = Weighted(rows[:, coordinate].reshape(weights.shape), weights)
    low, lower, middle, upper, high = marginal.ppf(np.array([_EDGE, 0.25, 0.5, 0.75, 1 - _EDGE]))
    step = (upper - lower) / 2
    rows = rows[weights.ravel() > 1e-3 * weights.mean()]
    frame = np.diag(
        0.1 * np.delete(np.subtract(*np.quantile(rows, [0.75, 0.25], axis=0)), coordinate)
    )

    free = np.delete(np.arange(landscape.dimension), coordinate)

    def log_mass(value: float, is_beyond: bool = False) -> float:
        """Beyond the points it is -inf if one of them could have landed there, or on nothing."""
        start = np.delete(rows[abs(rows[:, coordinate] - value).argmin()], coordinate)
        section = Section(landscape, np.insert(start, coordinate, value), free)
        peak = summit(section, start, frame)
        log_weight = peak.height - points.proposal.log_density(section.whole(peak.row[None]))[0]
        if is_beyond and not log_weight > points.log_weights.max():
            return -np.inf
        return peak.log_mass + len(start) / 2 * np.log(2 * np.pi) if peak.rounded else np.nan

    # Laplace's method is biased, so believe the lesser of two ways to normalise it.
    total = np.fmax(points.log_evidence()[0], log_mass(middle) - marginal.logpdf(middle))
    shares = [0.0]
    for edge, further in ((low, low - step), (high, high + step)):
        here, beyond = log_mass(edge), log_mass(further, is_beyond=True)
        if beyond != -np.inf:
            shares.append(np.exp(here - total) * step / np.fmax(here - beyond, 0.3))
    return float(np.nanmax(shares))
