"""The posterior group of an ArviZ netCDF file."""

import io
from typing import Any

import h5netcdf  # type: ignore[import-untyped, unused-ignore]
import numpy as np

from conjucheck.files.cells import Floats
from conjucheck.files.chains import DrawsFile
from conjucheck.files.source import MAX_BYTES, check_size
from conjucheck.files.text import listed
from conjugate.errors import InputError


def read_netcdf(name: str, data: bytes) -> DrawsFile:
    # h5netcdf without xarray, whose import takes longer than the rest of a command.
    try:
        with h5netcdf.File(io.BytesIO(data), "r") as file:
            if "posterior" not in file.groups:
                raise InputError(
                    f"{name}: has no posterior group (its groups: "
                    f"{listed(list(file.groups)) or 'none'}). Save the sampler's whole result."
                )
            variables = _read_variables(name, file["posterior"])
            stats = file["sample_stats"].variables if "sample_stats" in file.groups else {}
            diverging = stats["diverging"][...] if "diverging" in stats else None
    except InputError:
        raise
    except (OSError, ValueError, KeyError, RuntimeError):
        raise InputError(
            f"{name}: is truncated, damaged or not netCDF-4. Save it again with to_netcdf."
        ) from None
    _refuse_padding(name, variables)
    return DrawsFile(variables, None if diverging is None else int((diverging > 0).sum()))


def _read_variables(name: str, group: Any) -> dict[str, Floats]:
    stored = {
        label: variable
        for label, variable in group.variables.items()
        if {"chain", "draw"} <= set(variable.dimensions) and np.dtype(variable.dtype).kind in "biuf"
    }
    size = sum(8 * int(np.prod(variable.shape)) for variable in stored.values())
    if not size:
        raise InputError(
            f"{name}: its posterior has no draws with the dimensions chain and draw. "
            "Save it without stacking or averaging them."
        )
    check_size(f"{name}, unpacked", size, MAX_BYTES)
    variables = {}
    for label, variable in stored.items():
        values, attributes = np.asarray(variable[...], np.float64), variable.attrs
        values[values == attributes.get("_FillValue", np.nan)] = np.nan
        values = values * attributes.get("scale_factor", 1) + attributes.get("add_offset", 0)
        axes = [variable.dimensions.index(dimension) for dimension in ("chain", "draw")]
        variables[label] = np.moveaxis(values, axes, (0, 1))
    return variables


def _refuse_padding(name: str, variables: dict[str, Floats]) -> None:
    """Chains of unequal length are stored with NaN in every variable after the short ones end."""
    ended = np.logical_and.reduce(
        [np.isnan(v[:, -2:]).all(axis=tuple(range(1, v.ndim))) for v in variables.values()]
    )
    if ended.any() and not ended.all():
        raise InputError(
            f"{name}: chain {ended.argmax()} ends before the others and is padded with NaN. "
            "Cut the chains to one length, or sample again."
        )
