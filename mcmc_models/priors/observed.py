"""A model's observed variables: their data, and what the model says of them at given parameters."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from mcmc_models.compiler.forward import Forward
from mcmc_models.compiler.graphs import Array, NumpyFunction, as_plain, over_values
from mcmc_models.compiler.program import Target

_WITH_CHANCES = ("BernoulliRV", "BinomialRV", "CategoricalRV", "MultinomialRV")


def observations(target: Target) -> dict[str, Array]:
    """The data, by observed variable."""
    model = target.program.model
    values = [as_plain(model.rvs_to_values[rv]) for rv in model.observed_RVs]
    arrays = NumpyFunction([], target.program.data, values)(target.data) if values else []
    return {rv.name: array for rv, array in zip(model.observed_RVs, arrays, strict=True)}


def simulate(
    target: Target, name: str, rows: Mapping[str, Array], rng: np.random.Generator
) -> Array:
    """One observed variable at each row of the free ones; nan where its parameters overflow."""
    forward = Forward(target.program.swapped, target.program.data)
    count = len(next(iter(rows.values())))
    try:
        return forward.draw(name, dict(rows), count, target.data, rng).astype(float)
    except (ValueError, np.linalg.LinAlgError):
        drawn = np.full((count, *observations(target)[name].shape), np.nan)
    for row in range(count):
        one = {key: value[row : row + 1] for key, value in rows.items()}
        with suppress(ValueError, np.linalg.LinAlgError):
            drawn[row] = forward.draw(name, one, 1, target.data, rng)[0]
    return drawn


def likeliest_chances(target: Target, name: str, rows: Mapping[str, Array]) -> Array | None:
    """Where observations count outcomes, the chance of the likeliest, at each row of parameters."""
    model = target.program.model
    op = model[name].owner.op
    if type(op).__name__ not in _WITH_CHANCES:
        return None
    function = over_values(
        model, list(rows), target.program.data, [op.dist_params(model[name].owner)[-1]]
    )
    (chances,) = function(target.data, *rows.values())
    return chances.max(-1) if op.ndims_params[-1] else np.maximum(chances, 1 - chances)
