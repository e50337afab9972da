"""A table of cells, and the bridges between its Arrow columns and NumPy.

Arrow's own bridges (``to_numpy``, ``pa.array``, Python scalars as operands) import pandas, which
takes longer than the rest of a command. These use buffers instead.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from conjucheck.files.source import UserFile
from conjugate.errors import InputError

type Cells = Any  # a pyarrow.ChunkedArray of stripped strings
type Mask = NDArray[np.bool_]
type Floats = NDArray[np.float64]
type Integers = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    cells: Any  # a pyarrow.ChunkedArray
    #: The cells that a workbook or Parquet holds as numbers, and NaN for the others.
    stored: Floats | None = None

    @cached_property
    def text(self) -> Cells:
        text = self.cells.cast(pa.string())
        return text.fill_null("") if text.null_count else text


@dataclass(frozen=True)
class FileTable:
    """The rows below the header that are not wholly blank."""

    source: UserFile
    columns: list[Column]
    rows: Integers  # each one's line or sheet row, from 1
    separator: str = ""

    def error(self, index: int, message: str) -> InputError:
        return self.source.error(message, self.rows[index])


def to_numpy(values: Any, dtype: type[np.generic]) -> NDArray[Any]:
    chunks = values.cast(pa.from_numpy_dtype(dtype)).chunks
    return np.concatenate([np.empty(0, dtype), *(np.from_dlpack(c) for c in chunks if len(c))])


def to_cells(texts: list[str]) -> Cells:
    encoded = [text.encode() for text in texts]
    offsets = pa.py_buffer(np.cumsum([0, *map(len, encoded)], dtype=np.int32))
    array = pa.StringArray.from_buffers(len(texts), offsets, pa.py_buffer(b"".join(encoded)))
    return pa.chunked_array([array])


def matches(cells: Cells, pattern: str) -> Mask:
    """Which cells match the whole pattern, in any letter case."""
    found = pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$")
    return to_numpy(found, np.uint8).view(np.bool_)


def is_empty(cells: Cells) -> Mask:
    return ~to_numpy(pc.binary_length(cells), np.int32).astype(np.bool_)


def contains(cells: Cells, text: str) -> bool:
    # Scanning the raw buffers rules out the usual case far faster than a search cell by cell.
    buffers = (chunk.buffers()[2] for chunk in cells.chunks)
    if not any(buffer and text.encode() in buffer.to_pybytes() for buffer in buffers):
        return False
    return bool(pc.any(pc.match_substring(cells, text)).as_py())


def select(cells: Cells, keep: Mask) -> Cells:
    if keep.all():
        return cells
    bits = pa.py_buffer(np.packbits(keep, bitorder="little"))
    return cells.filter(pa.Array.from_buffers(pa.bool_(), len(keep), [None, bits]))


def distinct(cells: Cells) -> tuple[list[str], NDArray[np.int32]]:
    """The different texts in order of appearance, and each cell's index among them."""
    texts = pc.unique(cells)
    return texts.to_pylist(), to_numpy(pc.index_in(cells, value_set=texts), np.int32)
