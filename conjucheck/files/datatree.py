"""The posterior of an ArviZ netCDF file or zarr store."""

import io
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from conjucheck.files.cells import Floats
from conjucheck.files.chains import Readers
from conjucheck.files.source import UserFile

_DAMAGE = (OSError, ValueError, KeyError, TypeError, RuntimeError)
_DAMAGED = "is truncated, damaged, or neither netCDF nor a zarr store. Save it again."


def read_datatree(source: UserFile, data: bytes | None) -> Readers:
    """Without ``data``, the source is a store's folder."""
    if source.skip:
        raise source.error(f"has no lines to skip. Leave out {source.prefix}skip.")
    try:
        store = io.BytesIO(data) if data else source.path
        groups = xr.open_groups(store, engine=None if data else "zarr", decode_times=False)
        posterior = _variables(groups.get("/posterior", groups["/"]))
        # Chains of unequal length are stored with NaN in every variable after the short ones end.
        ends = [np.isnan(variable[:, -2:].values) for variable in posterior.values()]
    except _DAMAGE:
        raise source.error(_DAMAGED) from None
    if not posterior:
        fix = "Save the sampler's whole result, without stacking or averaging."
        raise source.error(f"has no posterior group with the dimensions chain and draw. {fix}")
    ended = np.all([end.reshape(len(end), -1).all(axis=1) for end in ends], axis=0)
    if ended.any() and not ended.all():
        fix = "Cut the chains to one length."
        raise source.error(f"chain {ended.argmax()} ends before the others, in NaN. {fix}")

    def read(variable: Any, position: tuple[int, ...] = ()) -> Floats:
        source.check_size(8 * variable.size)
        try:
            return np.asarray(variable.load().values[:, :, *position], np.float64)
        except _DAMAGE:
            raise source.error(_DAMAGED) from None

    readers: Readers = {name: partial(read, variable) for name, variable in posterior.items()}
    for name, variable in _variables(groups.get("/sample_stats", {})).items():
        readers[f"{name}__"] = partial(read, variable)  # as Stan marks the sampler's own columns
    for name, variable in posterior.items():
        labels = product(*(variable[dimension].values for dimension in variable.dims[2:]))
        for position, index in zip(np.ndindex(variable.shape[2:]), labels, strict=True):
            if index:
                readers[f"{name}[{','.join(map(str, index))}]"] = partial(read, variable, position)
    return readers


def _variables(group: Any) -> dict[str, Any]:
    numeric = {name: v for name, v in group.items() if v.dtype.kind in "biuf" and v.size}
    drawn = {name: v for name, v in numeric.items() if {"chain", "draw"} <= set(v.dims)}
    return {name: variable.transpose("chain", "draw", ...) for name, variable in drawn.items()}
