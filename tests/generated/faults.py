"""Faults to put into the product, each of which generated models must catch."""

from unittest import mock

from mcmc_models.priors import roles
from validation.core.claim import Claim
from validation.priors.models import analysis, draws
from validation.references.importance import weighing


def _first_mode_alone(function=weighing.Adaptation):
    def adaptation(landscape, peaks, prior, rng):
        """As chains from one start do, keep within a few sds of one mode."""
        made = function(landscape, peaks[:1], prior, rng)
        whole = landscape.target.log_density

        def near(points):
            inside = abs((landscape.from_sampler(points) - peaks[0].row) @ peaks[0]._inverse.T) < 8
            return whole(points) - 1e9 * ~inside.all(1) * (len(peaks) > 1)

        landscape.target.log_density = near
        return made

    return mock.patch.object(weighing, "Adaptation", adaptation)


def _open(claim, values):
    return (claim.low < values) & (values < claim.high)


def _widely_smoothed(self, point):
    width = 0.5 * self.spread
    return draws.Estimate(*(x / width / 2 for x in self.share(abs(self.values - point) < width)))


FAULTS = {
    "one mode taken for the whole": _first_mode_alone,
    ">= read as >": lambda: mock.patch.object(Claim, "holds", _open),
    "a density smoothed too widely": lambda: mock.patch.object(
        draws.Draws, "density_at", _widely_smoothed
    ),
    "a prediction varied as a prior": lambda: mock.patch.object(roles, "predictions", lambda _: ()),
    "no check of bounds": lambda: mock.patch.object(analysis, "cut_offs", lambda inquiry: ()),
    "a Potential taken for the likelihood": lambda: mock.patch.object(
        roles,
        "of_potentials",
        lambda terms, declared: (dict.fromkeys(declared, roles.LIKELIHOOD), []),
    ),
}
