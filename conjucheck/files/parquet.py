"""A Parquet file as a table of typed cells."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from conjucheck.files.cells import Column, FileTable, to_cells
from conjucheck.files.source import UserFile


def read_parquet(source: UserFile, data: bytes) -> FileTable:
    source.unit = "row"
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        source.check_size(8 * file.metadata.num_rows * len(file.schema))
        table = file.read()
    except (pa.ArrowException, OSError):
        raise source.error("is a truncated or damaged Parquet file. Save it again.") from None
    rows = np.arange(1, table.num_rows + 1, dtype=np.int64)
    for skipped in source.skip:
        keep = (rows < skipped.start) | (rows >= skipped.stop)
        table, rows = table.filter(keep), rows[keep]
    columns: list[Column] = []
    for label, cells in zip(table.column_names, table.columns, strict=True):
        is_index = label in ("__index_level_0__", "sample")  # pandas stores its row names last
        if is_index and pa.types.is_list(cells.type):
            cells = to_cells([str(tuple(pair or ())) for pair in cells.to_pylist()])
        if pa.types.is_nested(cells.type) or "binary" in str(cells.type):
            continue
        is_number = pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)
        stored = np.asarray(cells.to_numpy(), np.float64) if is_number else None
        column = Column(label.removeprefix("__index_level_0__"), cells, stored)
        columns.insert(0 if is_index else len(columns), column)
    return FileTable(source, columns, rows)
