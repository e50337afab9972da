"""Once two densities differ, find out why and how much it matters."""

import numpy as np
from scipy import special

from conjugate.arrays import Array
from conjugate.parameters import COVARIANCE, REAL, SIMPLEX, Parameter
from mcmc_models.compiler.program import Target
from validation.core.findings import Finding
from validation.verdict.density import coordinates
from validation.verdict.density.sides import Sides


def jacobian_error(target: Target, points: Array) -> Array:
    """The log Jacobian that the model's transforms declare, less the true one; nan if unknown."""
    free = []
    for name, value in target.constrain(points).items():
        size, shape = target.program.sizes[name], value.shape[1:]
        support = {value[0].size: REAL}.get(size) or {1: SIMPLEX, 2: COVARIANCE}.get(
            len(shape), REAL
        )
        free.append(Parameter(name, support, shape))

    def function(rows: Array) -> Array:
        return coordinates.flatten(free, target.constrain(rows))

    if function(points).shape != points.shape:
        return np.nan
    true = coordinates.log_determinant(function, points) + coordinates.log_volume(
        free, target.constrain(points)
    )
    return target.declared_jacobian(points) - true


def largest_effect(sides: Sides) -> Finding | None:
    """What a small fault does to the posterior, by reweighting exact draws."""
    count = int(np.clip(200_000 // sides.target.program.dimension**2, 200, 20_000))
    points, arrived = coordinates.reach(
        sides.coordinates, sides.target.start, sides.goals(count, (1.0,))
    )
    weights = special.softmax(np.nan_to_num(sides.gap(points[arrived]), nan=-np.inf))
    if not (weights**2).sum() * count < 1.2:
        return None
    effects = []
    for label, values in sides.posterior.by_label(sides.parameters_at(points[arrived])).items():
        scaled = (values - values.mean()) / values.std()
        shift = weights @ scaled
        excess = np.sqrt(weights @ (scaled - shift) ** 2) - 1
        if np.isfinite(sides.posterior.marginal(label).var()):
            effects += [Finding("mean", label, shift), Finding("sd", label, excess)]
    return max(effects, key=lambda effect: abs(effect.size or 0), default=None)
