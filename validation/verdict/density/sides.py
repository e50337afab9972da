"""A model's density and the exact one, as functions of the sampler's coordinates."""

from collections.abc import Callable

import numpy as np

from conjugate.arrays import Array, Values
from conjugate.joint import Joint
from conjugate.parameters import SIMPLEX, UNIT_INTERVAL
from mcmc_models.compiler.program import Target
from validation.verdict.density import coordinates

EPSILON = np.finfo(float).eps
#: Rounding coarser than this would hide faults that matter.
COARSEST = 1e-2
#: A log or logit beyond this can lie nearer to the edge of its support than a float can.
BEYOND_FLOATS = 25


class Sides:
    def __init__(
        self, target: Target, posterior: Joint, parameters_at: Callable[[Array], Values]
    ) -> None:
        self.target, self.posterior, self.parameters_at = target, posterior, parameters_at

    def coordinates(self, points: Array) -> Array:
        return coordinates.flatten(self.posterior.parameters, self.parameters_at(points))

    def exact(self, values: Values) -> Array:
        with np.errstate(all="ignore"):
            return self.posterior.log_density(values) + coordinates.log_volume(
                self.posterior.parameters, values
            )

    def clear_of_edges(self, points: Array) -> Array:
        """False where a parameter is within a few floats of 0 or 1, or close to underflow."""
        values, clear = self.parameters_at(points), np.ones(len(points), bool)
        for parameter in self.posterior.parameters:
            for factor in (1e-20, 1 + 1e-13):
                moved = factor * values[parameter.name]
                clear &= (
                    (parameter.support.interior(moved) == moved).reshape(len(points), -1).all(1)
                )
        return clear

    def gap(self, points: Array) -> Array:
        exact = self.exact(self.parameters_at(points)) + coordinates.log_determinant(
            self.coordinates, points
        )
        return self.target.log_density(points) - exact

    def goals(self, count: int, stretches: tuple[float, ...]) -> Array:
        """Exact draws as coordinates, once for each stretch away from their median."""
        parameters, values = self.posterior.parameters, self.posterior.sample(count, rng=0)
        inside = {p.name: p.support.interior(values[p.name]) for p in parameters}
        draws = np.nan_to_num(coordinates.flatten(parameters, inside), posinf=690)
        middle = np.median(draws, axis=0)
        return np.concatenate([middle + stretch * (draws - middle) for stretch in stretches])

    def rounding(self, points: Array, gaps: Array) -> Array:
        """What float64 alone does to each gap.

        A nudge far too small to change a real gap changes its rounding afresh, and the last digit
        of the parameters bounds how well either side knows where the point is.
        """
        rng, values = np.random.default_rng(0), self.parameters_at(points)
        spread = coordinates.spread(points)
        nudged = [
            self.gap(points + 1e-5 * spread * rng.uniform(-1, 1, points.shape)) for _ in range(2)
        ]
        exact, last_digit = self.exact(values), np.zeros(len(points))
        bounded = [p for p in self.posterior.parameters if p.support in (UNIT_INTERVAL, SIMPLEX)]
        step = coordinates.step_size(spread).min()
        for _ in range(3):
            moved = {
                k: v * (1 - 4 * EPSILON * rng.integers(1, 4, v.shape)) for k, v in values.items()
            }
            # Near an edge it also moves the coordinate, whose differences give the Jacobian.
            # A rounding moves it by a sixteenth of this nudge at most.
            jitter = abs(coordinates.flatten(bounded, moved) - coordinates.flatten(bounded, values))
            blur = abs(self.exact(moved) - exact) + jitter.sum(1) / (16 * step)
            last_digit = np.fmax(last_digit, blur)
        with np.errstate(invalid="ignore"):
            noise = np.nan_to_num(abs(np.array(nudged) - gaps).max(0), posinf=0)
        last_digit = np.nan_to_num(last_digit, posinf=np.inf)
        return 50 * (noise + np.median(noise)) + 8 * (last_digit + np.median(last_digit))
