"""One sheet of a workbook as a table of cells."""

import io
import zipfile
from collections.abc import Sequence

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from conjucheck.files.cells import Column, FileTable, to_cells
from conjucheck.files.header import HEAD_LINES, find_header, name_key
from conjucheck.files.numerals import is_number
from conjucheck.files.source import UserFile
from conjucheck.files.text import listed, quoted

MAX_UNPACKED_BYTES = 2**28


def read_sheet(source: UserFile, data: bytes, wanted: Sequence[str]) -> FileTable:
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist() if data.startswith(b"PK") else []
        source.check_size(sum(part.file_size for part in parts) or len(data), MAX_UNPACKED_BYTES)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        title = _choose_sheet(source, book, wanted)
        rows = _rows(book, title)
    except (CalamineError, zipfile.BadZipFile) as error:
        fix = "Save it again as xlsx or CSV, without a password."
        raise source.error(
            f"cannot be opened as a workbook ({quoted(str(error))}). {fix}"
        ) from None
    source.name, source.unit = f"{source.name}, sheet {quoted(title)}", "row"
    numbers = range(1, len(rows) + 1)
    texts = [
        [] if any(number in skipped for skipped in source.skip) else list(map(_shown, row))
        for number, row in zip(numbers, rows, strict=True)
    ]
    header, start = find_header(source, texts[: HEAD_LINES + (source.top or 0)], numbers, wanted)
    kept = [index for index in range(start, len(rows)) if any(texts[index])]
    columns = []
    for position, name in enumerate(header):
        cells = (rows[index][position] for index in kept)
        stored = np.array([c if isinstance(c, int | float) else np.nan for c in cells], np.float64)
        columns.append(Column(name, to_cells([texts[index][position] for index in kept]), stored))
    return FileTable(source, columns, np.array(kept, np.int64) + 1)


def _choose_sheet(source: UserFile, book: CalamineWorkbook, wanted: Sequence[str]) -> str:
    """The one that is named, or the one with numbers, or the one with the wanted columns."""
    found = titles = [s.name for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if source.sheet is not None:
        found = [title for title in titles if title == source.sheet]
        found = found or [title for title in titles if name_key(title) == name_key(source.sheet)]
    elif len(titles) > 1:
        heads = {t: {_shown(c) for row in _rows(book, t, HEAD_LINES) for c in row} for t in titles}
        found = [title for title in titles if any(map(is_number, heads[title]))]
        if len(found) != 1:
            keys = set(map(name_key, wanted))
            found = [t for t in found or titles if keys <= set(map(name_key, heads[t]))]
        source.notes.append(f"The data are from sheet {listed(found)}.")
    if len(found) != 1:
        cause = "several sheets hold data" if found else "no sheet is the one asked for"
        raise source.error(f"{cause}. Choose with --sheet, from {listed(found or titles)}.")
    return found[0]


def _rows(book: CalamineWorkbook, title: str, limit: int | None = None) -> list[Sequence[object]]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    blank_rows: list[Sequence[object]] = [[]] * (sheet.start[0] if sheet.start else 0)
    return [*blank_rows, *sheet.to_python(nrows=limit, preserve_errors=True)]


def _shown(cell: object) -> str:
    """A cell as a name, as a label or in a message."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.value if isinstance(cell, CellError) else " ".join(str(cell).split())
