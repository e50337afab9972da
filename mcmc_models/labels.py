"""The labels of a variable's entries, as ArviZ writes them."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pymc as pm


def entry_labels(model: "pm.Model", name: str, shape: tuple[int, ...]) -> list[str]:
    """Such as ``beta[1]`` or ``b[wrist, left]``, in C order. A scalar's label is its name."""
    if not shape:
        return [name]
    dims = [*model.named_vars_to_dims.get(name, ())]
    dims += [None] * (len(shape) - len(dims))
    ticks = [_ticks(model, dim, length) for dim, length in zip(dims, shape, strict=True)]
    order = [dims.index(dim) for dim in getattr(model[name].tag, "reported_dims", ())]
    if len(order) != len(shape):
        order = list(range(len(shape)))
    return [
        f"{name}[{', '.join(ticks[axis][index[axis]] for axis in order)}]"
        for index in np.ndindex(shape)
    ]


def _ticks(model: "pm.Model", dim: str | None, length: int) -> list[str]:
    """Positions stand in for coordinates that are missing, or that do not tell entries apart."""
    values = model.coords.get(dim) or ()
    ticks = [str(value) for value in values]
    if len(ticks) == len(set(ticks)) == length:
        return ticks
    return [str(position) for position in range(length)]
