"""MCMC draws from ArviZ's formats, Stan CSV or plain tables, in one file or several."""

import os
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from conjucheck.files.cells import Floats
from conjucheck.files.chains import Readers
from conjucheck.files.delimited import read_text
from conjucheck.files.draw_table import CHAIN_NAMES, DRAW_NAMES, column_readers, row_order
from conjucheck.files.source import UserFile
from conjucheck.files.stan import is_stan, read_stan
from conjucheck.files.table import PARQUET, WORKBOOK, load_table
from conjucheck.files.text import quoted


class DrawFiles(Mapping[str, Floats]):
    """The chains of all the files in order, as arrays shaped (chain, draw, ...).

    The keys are whole variables, ``b``, and entries as the files label them, ``b[wrist]`` or
    ``b.1``. Each is read when it is looked up, so a fault in another does no harm.
    """

    def __init__(self, sources: Sequence[UserFile]) -> None:
        places = [os.path.realpath(source.path) for source in sources]
        for source, place in zip(sources, places, strict=True):
            if places.count(place) > 1:
                raise source.error("this file is given twice. Name it once.")
        self._files = [(source, _open(source)) for source in sources]
        names = dict.fromkeys(label for _, readers in self._files for label in readers)
        # Messages list the first names, so entries and the sampler's own columns go last.
        self._labels = dict.fromkeys(sorted(names, key=lambda name: name.endswith(("]", "__"))))

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)

    def __contains__(self, label: object) -> bool:
        return label in self._labels

    def __getitem__(self, label: str) -> Floats:
        if label not in self._labels:
            raise KeyError(label)
        parts: list[Floats] = []
        for source, readers in self._files:
            if label not in readers:
                raise source.error(f"lacks {quoted(label)}. Pass chains of one model.")
            parts.append(readers[label]())
            if parts[-1].shape[1:] != parts[0].shape[1:]:
                shapes = f"{parts[-1].shape[1:]} here and {parts[0].shape[1:]} in the first file"
                raise source.error(f"the chains are ragged: {quoted(label)} has shape {shapes}.")
        return np.concatenate(parts)


def _open(source: UserFile) -> Readers:
    data = None if os.path.isdir(source.path) else source.read()  # noqa: PTH112 (it never raises)
    if data is None or data.startswith((b"\x89HDF", b"CDF\x01", b"CDF\x02")):
        from conjucheck.files.datatree import read_datatree

        return read_datatree(source, data)
    if data.startswith((*WORKBOOK, PARQUET)):
        table = load_table(source, data, CHAIN_NAMES + DRAW_NAMES)
    elif is_stan(data := source.as_utf8(data)):
        return read_stan(source, data)
    else:
        table = read_text(source, data, CHAIN_NAMES + DRAW_NAMES)
    return column_readers(table, row_order(table))
