"""Bring draws from anywhere into arrays shaped (chain, draw, ...), one for each parameter."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array
from conjugate.parameters import Parameter
from validation.verdict.draws.sampler_records import refuse_weights
from validation.verdict.variables import Translation, Variables


def read(
    draws: Any, parameters: Sequence[Parameter], variables: Variables | None
) -> dict[str, Array]:
    """From a DataTree, its posterior group, or a mapping of arrays."""
    refuse_weights(draws)
    if "posterior" in getattr(draws, "children", ()):
        draws = draws["posterior"]
    draws = getattr(draws, "data_vars", draws)
    if not isinstance(draws, Mapping):
        raise InputError(
            f"draws must be a DataTree or a dictionary of arrays, not {type(draws).__name__}"
        )
    translate = Translation(parameters, [str(name) for name in draws], variables, "the draws")
    values = translate({name: _array(name, draws[name]) for name in translate.needed})
    chains = {p.name: _as_chains(p, values[p.name]) for p in parameters}
    if len({value.shape[:2] for value in chains.values()}) > 1:
        sizes = ", ".join(f"{name} has {v.shape[0]} × {v.shape[1]}" for name, v in chains.items())
        raise InputError(f"the variables differ in chains × draws: {sizes}")
    return chains


def _array(name: str, value: Any) -> Array:
    if {"chain", "draw"} <= set(getattr(value, "dims", ())):
        value = value.transpose("chain", "draw", ...)
    try:
        return np.asarray(value, float)
    except (TypeError, ValueError):
        raise InputError(f"the draws of {name} are not numbers in chains of equal length") from None


def _as_chains(parameter: Parameter, value: Array) -> Array:
    shape, given = parameter.shape, value.shape
    if not shape and given[2:] == (1,):
        value = value[..., 0]
    elif given[1:] == shape and given:
        value = value[None]
    if value.ndim < 2 or value.shape[2:] != shape:
        wanted = ", ".join(["chain", "draw", *map(str, shape)])
        raise InputError(f"the draws of {parameter.name} have shape {given}, but need ({wanted})")
    if not value.size:
        raise InputError(f"there are no draws of {parameter.name}")
    return value
