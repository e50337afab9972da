"""Draws as arrays, and their assembly from columns labelled ``theta[0]`` or ``cov.1.2``."""

import math
import re
from dataclasses import dataclass

import numpy as np

from conjucheck.files.cells import Floats
from conjucheck.files.text import listed, quoted
from conjugate.errors import InputError

DIVERGENCE_COLUMNS = ("divergent__", "diverging")


@dataclass(frozen=True)
class DrawsFile:
    variables: dict[str, Floats]  # each shaped (chain, draw, *event)
    divergences: int | None  # None if the files do not record them


def assemble(name: str, columns: list[tuple[str, Floats]]) -> DrawsFile:
    """Gather labelled (chain, draw) columns into variables, without the sampler's columns."""
    entries: dict[str, dict[tuple[str, ...], Floats]] = {}
    divergences = None
    for label, values in columns:
        if label in DIVERGENCE_COLUMNS:
            divergences = int((values > 0).sum())
        elif not label.endswith("__"):
            variable, index = split_label(label)
            if index in entries.setdefault(variable, {}):
                raise InputError(f"{name}: two columns are named {quoted(label)}. Rename one.")
            entries[variable][index] = values
    if not entries:
        raise InputError(f"{name}: no column holds draws. Give each variable a named column.")
    return DrawsFile({v: _stack(name, v, found) for v, found in entries.items()}, divergences)


def split_label(label: str) -> tuple[str, tuple[str, ...]]:
    if bracketed := re.fullmatch(r"(.+?) ?\[(.+)\]", label):
        return bracketed[1], tuple(part.strip() for part in bracketed[2].split(","))
    if dotted := re.fullmatch(r"(.+?)((?:\.[0-9]+)+)\.?", label):
        return dotted[1], tuple(dotted[2].split(".")[1:])
    return label, ()


def _stack(name: str, variable: str, entries: dict[tuple[str, ...], Floats]) -> Floats:
    """Each entry goes where its label says, so the order of the columns does not matter."""
    axes = [_axis(labels) for labels in zip(*entries, strict=False)]
    shape = tuple(max(axis.values()) + 1 for axis in axes)
    if len(set(map(len, entries))) > 1 or math.prod(shape) != len(entries):
        raise InputError(
            f"{name}: the columns of {quoted(variable)} do not fill an array: their indices are "
            f"{listed([','.join(index) for index in entries])}. Export all of its entries."
        )
    stacked = np.empty((*next(iter(entries.values())).shape, *shape))
    for index, values in entries.items():
        position = tuple(axis[label] for axis, label in zip(axes, index, strict=True))
        np.moveaxis(stacked, (0, 1), (-2, -1))[position] = values
    return stacked


def _axis(labels: tuple[str, ...]) -> dict[str, int]:
    """Positions of numbers counted from 0 or 1, or of coordinate names as they come."""
    if all(re.fullmatch("0|[1-9][0-9]{0,8}", label) for label in labels):
        base = 0 if "0" in labels else 1
        return {label: int(label) - base for label in labels}
    return {label: position for position, label in enumerate(dict.fromkeys(labels))}
