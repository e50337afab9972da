"""Bring draws from anywhere into arrays shaped (chain, draw, ...), one for each parameter."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from conjugate import InputError
from conjugate.arrays import Array
from conjugate.parameters import Parameter
from validation.verdict.draws.sampler_records import refuse_weights
from validation.verdict.variables import Translation, Variables

#: For each variable, the coordinates along each of its named dimensions; None where it has none.
type Axes = Mapping[str, Mapping[str, Sequence[Any] | None]]


def variables_of(draws: Any, what: str = "draws") -> Mapping[Any, Any]:
    """From a DataTree, its posterior group, or a mapping of arrays."""
    if "posterior" in getattr(draws, "children", ()):
        draws = draws["posterior"]
    variables = getattr(draws, "data_vars", draws)
    if not isinstance(variables, Mapping):
        raise InputError(
            f"{what} must be a DataTree or a dictionary of arrays, not {type(draws).__name__}"
        )
    return variables


def read(
    draws: Any,
    parameters: Sequence[Parameter],
    variables: Variables | None,
    axes: Axes | None = None,
) -> dict[str, Array]:
    """Variables with named dimensions are brought into the order of ``axes``."""
    named = [rule for rule in (variables or {}).values() if isinstance(rule, str)]
    refuse_weights(draws, [*named, *(parameter.name for parameter in parameters)])
    found, axes = variables_of(draws), axes or {}
    translate = Translation(parameters, [str(name) for name in found], variables, "the draws")
    for parameter, rule in (variables or {}).items():
        if isinstance(rule, str) and parameter in axes:
            axes = {**axes, rule: axes[parameter]}
    aligned = {name: _aligned(found[name], axes.get(name, {})) for name in translate.needed}
    values = translate({name: as_array(name, value) for name, value in aligned.items()})
    chains = {p.name: _as_chains(p, values[p.name]) for p in parameters}
    if len({value.shape[:2] for value in chains.values()}) > 1:
        sizes = ", ".join(f"{name} has {v.shape[0]} × {v.shape[1]}" for name, v in chains.items())
        raise InputError(f"the variables differ in chains × draws: {sizes}")
    return chains


def axes_of(value: Any) -> dict[str, list[Any]]:
    dims = [dim for dim in getattr(value, "dims", ()) if dim not in ("chain", "draw")]
    return {dim: value[dim].values.tolist() for dim in dims}


def with_axes(values: Array, axes: Mapping[str, Sequence[Any] | None] | None) -> Any:
    """A model's draws (chain, draw, ...), with the names of their dimensions if all have one."""
    import xarray

    if not axes or len(axes) != values.ndim - 2 or None in axes:
        return values
    lengths = dict(zip(axes, values.shape[2:], strict=True))
    coords = {
        dim: list(ticks or ()) for dim, ticks in axes.items() if len(ticks or ()) == lengths[dim]
    }
    return xarray.DataArray(values, coords, ("chain", "draw", *axes))


def _aligned(value: Any, axes: Mapping[str, Sequence[Any] | None]) -> Any:
    """By the names of dimensions and coordinates, where both sides have the same ones."""
    own = axes_of(value)
    if not own or set(own) != set(axes):
        return value
    for dim, ticks in axes.items():
        position = {str(tick): index for index, tick in enumerate(own[dim])}
        wanted = [str(tick) for tick in ticks or ()]
        if len(position) == len(own[dim]) == len(wanted) and set(wanted) == set(position):
            value = value.isel({dim: [position[tick] for tick in wanted]})
    return value.transpose(..., *axes)


def as_array(name: str, value: Any) -> Array:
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
