"""One file's draws by name, with arrays gathered from labels such as ``b[0]`` or ``cov.1.2``."""

import math
import re
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from conjucheck.files.cells import Floats
from conjucheck.files.source import UserFile
from conjucheck.files.text import listed, quoted

#: For each name, what reads its draws, shaped (chain, draw, ...). None runs until it is asked for.
type Readers = dict[str, Callable[[], Floats]]


def entries_by_variable(labels: Iterable[str]) -> dict[str, dict[tuple[str, ...], str]]:
    """For ``r[308,a]`` and ``b.1``: ``{"r": {("308", "a"): "r[308,a]"}, "b": {("1",): "b.1"}}``."""
    entries: dict[str, dict[tuple[str, ...], str]] = {}
    for label in labels:
        if found := re.fullmatch(r"(.+?) ?\[(.+)\]", label):
            index = tuple(part.strip() for part in found[2].split(","))
        elif found := re.fullmatch(r"(.+?)((?:\.[0-9]+)+)\.?", label):
            index = tuple(found[2].split(".")[1:])
        else:
            continue
        entries.setdefault(found[1], {})[index] = label
    return entries


def with_arrays(source: UserFile, columns: Readers) -> Readers:
    """The columns and the arrays that they form. A column ``s`` wins over the array of ``s.2``."""
    entries = entries_by_variable(columns)
    return {v: partial(_stack, source, v, e, columns) for v, e in entries.items()} | columns


def _stack(
    source: UserFile, name: str, entries: dict[tuple[str, ...], str], read: Readers
) -> Floats:
    """Each entry goes where its label says, so the order of the columns does not matter."""
    axes = [_axis(labels) for labels in zip(*entries, strict=False)]
    shape = tuple(max(axis.values()) + 1 for axis in axes)
    if len(set(map(len, entries))) > 1 or math.prod(shape) != len(entries):
        raise source.error(
            f"the columns of {quoted(name)} do not fill an array. Export all of its entries, or "
            f"list the right ones in --variable, from {listed(list(entries.values()))}."
        )
    order = sorted(entries, key=lambda index: list(map(dict.__getitem__, axes, index)))
    stacked = np.stack([read[entries[index]]() for index in order], axis=-1)
    return stacked.reshape(*stacked.shape[:2], *shape)


def _axis(labels: tuple[str, ...]) -> dict[str, int]:
    """Positions of numbers counted from 0 or 1, or of coordinate names as they come."""
    if all(re.fullmatch("0|[1-9][0-9]{0,8}", label) for label in labels):
        base = 0 if "0" in labels else 1
        return {label: int(label) - base for label in labels}
    return {label: position for position, label in enumerate(dict.fromkeys(labels))}
