"""Faults to put into the product, each of which generated models must catch."""

from collections.abc import Callable
from typing import NamedTuple
from unittest import mock

from mcmc_models.priors import roles
from validation.core.claim import Claim
from validation.priors.models import draws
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


def _all_likelihood(terms, declared):
    return dict.fromkeys(declared, roles.LIKELIHOOD), []


class Fault(NamedTuple):
    planted: Callable
    #: Whether it could change anything for a model. The others need not be run.
    bears_on: Callable = lambda spec: True


def _instead(owner, name, value):
    return lambda: mock.patch.object(owner, name, value)


FAULTS = {
    "one mode taken for the whole": Fault(_first_mode_alone),
    ">= read as >": Fault(_instead(Claim, "holds", _open), lambda spec: spec.quantity == "count"),
    "a density smoothed too widely": Fault(
        _instead(draws.Draws, "density_at", _widely_smoothed),
        lambda spec: "!=" in spec.claim and bool(spec.derived),
    ),
    "a prediction varied as a prior": Fault(
        _instead(roles, "predictions", lambda model: ()), lambda spec: spec.quantity == "new"
    ),
    "a Potential taken for the likelihood": Fault(
        _instead(roles, "of_potentials", _all_likelihood), lambda spec: bool(spec.potential)
    ),
}
