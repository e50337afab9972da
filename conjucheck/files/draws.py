"""MCMC draws from ArviZ netCDF, CmdStan CSV or plain tables, in one file or several."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from conjucheck.files.chains import DrawsFile
from conjucheck.files.cmdstan import is_cmdstan, read_cmdstan
from conjucheck.files.delimited import read_text
from conjucheck.files.load import is_workbook, load_table
from conjucheck.files.plain_draws import CHAIN_NAMES, DRAW_NAMES, read_plain_draws
from conjucheck.files.source import as_utf8, display_name, read_bytes
from conjucheck.files.text import listed, quoted
from conjugate.errors import InputError

__all__ = ["DrawsFile", "read_draws"]

_NETCDF_SIGNATURES = (b"\x89HDF", b"CDF\x01", b"CDF\x02")


def read_draws(paths: Sequence[str], *, decimal: str | None = None) -> DrawsFile:
    """The chains of all the files, in the order given."""
    if not paths:
        raise InputError("No file of draws was given. Name at least one.")
    files: list[DrawsFile] = []
    for index, path in enumerate(paths):
        if any(_same_source(path, other) for other in paths[:index]):
            raise InputError(f"{display_name(path)}: this file is given twice. Name it once.")
        files.append(_read_file(path, decimal))
        _check_alike(display_name(path), files[-1], display_name(paths[0]), files[0])
    counts = [file.divergences for file in files if file.divergences is not None]
    return DrawsFile(
        {name: np.concatenate([f.variables[name] for f in files]) for name in files[0].variables},
        sum(counts) if len(counts) == len(files) else None,
    )


def _read_file(path: str, decimal: str | None) -> DrawsFile:
    name, data = display_name(path), read_bytes(path)
    if data.startswith(_NETCDF_SIGNATURES):
        from conjucheck.files.netcdf import read_netcdf

        return read_netcdf(name, data)
    wanted = CHAIN_NAMES + DRAW_NAMES
    if is_workbook(data):
        return read_plain_draws(load_table(name, data, wanted, None, decimal), decimal)
    data = as_utf8(name, data)
    if is_cmdstan(data):
        return read_cmdstan(name, data, decimal)
    return read_plain_draws(read_text(name, data, wanted, decimal), decimal)


def _same_source(path: str, other: str) -> bool:
    try:
        return path == other or Path(path).samefile(other)
    except OSError:  # reading it gives the better message
        return False


def _check_alike(name: str, file: DrawsFile, first_name: str, first: DrawsFile) -> None:
    if odd := sorted(file.variables.keys() ^ first.variables.keys()):
        raise InputError(
            f"{name}: its variables differ from those of {first_name}: only one has "
            f"{listed(odd)}. Pass chains of one model."
        )
    for variable, values in file.variables.items():
        shape, expected = values.shape, first.variables[variable].shape
        if shape[1] != expected[1]:
            raise InputError(
                f"{name}: the chains are ragged: it has {shape[1]} draws a chain and {first_name} "
                f"has {expected[1]}. Check that both are complete, or cut them to one length."
            )
        if shape[2:] != expected[2:]:
            raise InputError(
                f"{name}: {quoted(variable)} has shape {shape[2:]}, but {expected[2:]} in "
                f"{first_name}. Pass chains of one model."
            )
